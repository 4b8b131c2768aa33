#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "model_files/filter_text.h"
#include "model_files/provenance.h"

namespace hmax {

struct LayerBand {
  std::string layer;
  int band = 0;
  Block block;
};

/// Writes bands of one image: to .npz as c1/band0, c1/band1 and so on, with the provenance, or to
/// CBCL text, one block a band.
void write_layers(std::span<const LayerBand> bands, const LayerRecord& record,
                  const std::filesystem::path& path);

/// Whether an array's name is that of such a band.
bool is_layer_band(const std::string& array);

}  // namespace hmax
