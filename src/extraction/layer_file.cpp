#include "extraction/layer_file.h"

#include <nlohmann/json.hpp>

#include "extraction/extraction.h"
#include "model_files/filter_text.h"

namespace hmax {
namespace {

constexpr const char* kBand = "/band";

}  // namespace

void write_layers(const Engine& engine, const Outcome& outcome, const std::string& image,
                  const Output& output) {
  std::vector<Block> blocks;
  std::vector<ArraySource> arrays;
  for (int e = 0; e < std::ssize(outcome.plan->exports); ++e) {
    const Layer& layer = outcome.plan->exported(e);
    for (int b = 0; b < std::ssize(layer.bands); ++b) {
      const Extent3 shape = layer.bands[b].extent();
      if (shape.empty()) continue;
      blocks.push_back({shape, outcome.layer(e).subspan(layer.export_offset(b), shape.size())});
      arrays.push_back(array_of(text(layer.name, kBand, b),
                                {shape.depth, shape.height, shape.width}, blocks.back().values));
    }
  }
  Json record = start_record(Content::layers, engine.backend().kind(),
                             {record_of(engine.model()), layout_of(*outcome.plan)});
  record["image"] = image;
  arrays.push_back(text_array("provenance", dump_json(record)));
  const auto write = [&](OutputFile& file) {
    holds_named_arrays(file.path()) ? write_array_file(file, arrays)
                                    : write_text_blocks(file, blocks);
  };
  output.write_with_notes(write, {{"provenance", record}});
}

bool is_layer_band(const std::string& array) {
  return array.find(kBand) != std::string::npos;
}

}  // namespace hmax
