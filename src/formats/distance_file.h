// Files of distances between images.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "analysis/distances.h"
#include "formats/feature_file.h"

namespace hmax {

/// Writes a [rows, rows] matrix as .npz, .mat, .npy or .csv. The last two have no room for
/// `provenance`, so the caller adds a sidecar.
void write_distances(std::span<const float> matrix, const FeatureFile& images,
                     const std::string& provenance, const std::filesystem::path& path);

/// Gives `write` the CSV lines of a [rows, count] table of neighbours.
void write_neighbours(std::span<const Neighbour> neighbours, const FeatureFile& images,
                      const std::function<void(const std::string&)>& write);

/// The entries above the diagonal of a square matrix, row by row.
std::vector<double> pairs_of(std::span<const float> matrix, std::int64_t side);

}  // namespace hmax
