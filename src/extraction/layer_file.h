#pragma once

#include "engine/engine.h"
#include "store/output.h"

namespace hmax {

/// Writes the bands of one image that are not empty: to .npz as c1/band0, c1/band1 and so on, or to
/// CBCL text, one block a band.
void write_layers(const Engine& engine, const Outcome& outcome, const std::string& image,
                  const Output& output);

/// Whether an array's name is that of such a band.
bool is_layer_band(const std::string& array);

}  // namespace hmax
