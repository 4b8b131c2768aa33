#pragma once

#include "engine/engine.h"
#include "store/output.h"

namespace hmax {

/// Runs the one image of `source`, and writes the bands that are not empty: to .npz as c1/band0,
/// c1/band1 and so on, to .mat as c1_band0, to CBCL text as one block a band, or as a picture.
void write_layers(Engine& engine, ImageSource& source, const std::string& image_name,
                  const std::string& model_name, const Output& output, Observer& observer);

/// Whether an array's name is that of such a band in an .npz.
bool is_layer_band(const std::string& array);

}  // namespace hmax
