// The CBCL text format: the number of arrays, then for each its depth, height, width and values.
#pragma once

#include <span>
#include <string>

#include "model/filter_bank.h"
#include "system/output_file.h"

namespace hmax {

/// Throws UsageError with `name`, the line and the filter.
FilterBank parse_filter_text(std::span<const std::byte> bytes, const std::string& name);

/// Filters and the bands of a layer are written alike.
struct Block {
  Extent3 shape;
  std::span<const float> values;
};

void write_text_blocks(OutputFile& file, std::span<const Block> blocks);

}  // namespace hmax
