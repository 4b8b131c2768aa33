#include "extraction/layer_file.h"

#include "core/message.h"

namespace hmax {
namespace {

constexpr const char* kBand = "/band";

}  // namespace

void write_layers(std::span<const LayerBand> bands, const LayerRecord& record,
                  const std::filesystem::path& path) {
  std::vector<Block> blocks;
  std::vector<ArraySource> arrays;
  for (const auto& [layer, band, block] : bands) {
    blocks.push_back(block);
    arrays.push_back(array_of(text(layer, kBand, band),
                              {block.shape.depth, block.shape.height, block.shape.width},
                              block.values));
  }
  arrays.push_back(text_array("provenance", to_text(record)));
  OutputFile file(path);
  holds_named_arrays(path) ? write_array_file(file, arrays) : write_text_blocks(file, blocks);
  file.commit();
}

bool is_layer_band(const std::string& array) {
  return array.find(kBand) != std::string::npos;
}

}  // namespace hmax
