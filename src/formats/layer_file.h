#pragma once

#include <filesystem>
#include <string>

#include "engine/engine.h"

namespace hmax {

/// Writes every band of the exports of one image: to .npz as c1/band0, c1/band1 and so on, with the
/// provenance, or to CBCL text, one block a band. A band that the image is too small for is left
/// out.
void write_layers(const Engine& engine, const Outcome& outcome, const std::string& image_path,
                  const std::filesystem::path& path);

}  // namespace hmax
