// Files of distances between the images of a feature file.
#pragma once

#include "features/features.h"
#include "similarity/neighbour.h"
#include "store/output.h"

namespace hmax {

/// Writes a [rows, rows] matrix. `record` is its provenance.
void write_distances(std::span<const float> matrix, const Features& images, const Json& record,
                     const Output& output);
/// The sidecar of such a matrix, of its picture, or of neighbours.
Json distance_notes(const Features& images, const Json& record);

/// Gives `write` the CSV lines of a [rows, count] table of neighbours.
void write_neighbours(std::span<const Neighbour> neighbours, const Features& images,
                      const std::function<void(const std::string&)>& write);

}  // namespace hmax
