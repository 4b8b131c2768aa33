// Files of distances between the images of a feature file.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include "features/feature_file.h"
#include "similarity/neighbour.h"

namespace hmax {

/// Writes a [rows, rows] matrix. A format that has no room for `record` needs a sidecar too.
void write_distances(std::span<const float> matrix, const RowNames& images,
                     const DistanceRecord& record, const std::filesystem::path& path);
void write_distance_sidecar(const RowNames& images, const DistanceRecord& record,
                            const std::filesystem::path& path);

/// Gives `write` the CSV lines of a [rows, count] table of neighbours.
void write_neighbours(std::span<const Neighbour> neighbours, const RowNames& images,
                      const std::function<void(const std::string&)>& write);

}  // namespace hmax
