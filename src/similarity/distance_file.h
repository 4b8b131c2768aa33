// What a comparison writes: a matrix of distances, its picture, or the nearest neighbours.
#pragma once

#include "similarity/comparison.h"

namespace hmax {

void write_distances(const CompareReport& report, const Output& output);

/// Gives `write` the lines of a CSV table.
void write_neighbours(const CompareReport& report,
                      const std::function<void(const std::string&)>& write);

}  // namespace hmax
