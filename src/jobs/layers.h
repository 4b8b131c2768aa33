// Every band of some layers of one image, as arrays or as a picture.
#pragma once

#include <string>
#include <vector>

#include "engine/device.h"
#include "model_files/model_file.h"
#include "sources/image_source.h"
#include "store/output.h"

namespace hmax {

struct LayersRequest {
  std::string image;                ///< A file, or FILE#ITEM.
  std::string dataset;              ///< As InputRequest has it.
  std::vector<std::string> layers;  ///< By default the last stage, or what a sheet usually shows.
  DeviceRequest device;
  OutputRequest output;
};

struct LayersReport {
  std::string device;  ///< As Engine::device_description gives it.
};

/// A band that the image is too small for is left out.
LayersReport export_layers(const Model& model, const LayersRequest& request, Observer& observer);
/// The same for the first image of `source`, of which the request gives only the name.
LayersReport export_layers(const Model& model, ImageSource& source, const LayersRequest& request,
                           Observer& observer);

}  // namespace hmax
