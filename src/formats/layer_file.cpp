#include "formats/layer_file.h"

#include <nlohmann/json.hpp>

#include "arrays/npz.h"
#include "formats/filter_text.h"
#include "formats/provenance_json.h"
#include "jobs/layout.h"

namespace hmax {
namespace {

constexpr int kLayerFormatVersion = 1;

std::string describe(const Engine& engine, const Plan& plan, const std::string& image_path) {
  const Provenance as_features{.recipe = Recipe::of(engine.model(), layout_of(plan), false),
                               .devices = {engine.backend().kind()}};
  Json json = parse_provenance(as_features.to_json());
  json.update(start_provenance("hmax-layers", kLayerFormatVersion));
  json["image"] = image_path;
  json.erase("inputs");
  json.erase("matches");
  return dump_json(json);
}

}  // namespace

void write_layers(const Engine& engine, const Outcome& outcome, const std::string& image_path,
                  const std::filesystem::path& path) {
  std::vector<Block> blocks;
  std::vector<ArraySource> arrays;
  std::span<const float> rest = outcome.row;
  for (const int index : outcome.plan->exports) {
    const Layer& layer = outcome.plan->layers[index];
    for (std::size_t band = 0; band < layer.bands.size(); ++band) {
      const Extent3 shape = layer.bands[band].extent();
      if (shape.empty()) continue;
      blocks.push_back({shape, rest.first(shape.size())});
      arrays.push_back(array_of(text(layer.name, "/band", band),
                                {shape.depth, shape.height, shape.width}, blocks.back().values));
      rest = rest.subspan(shape.size());
    }
  }
  OutputFile file(path);
  if (extension_of(path) == ".txt") {
    write_text_blocks(file, blocks);
  } else {
    arrays.push_back(text_array("provenance", describe(engine, *outcome.plan, image_path)));
    write_npz(file, arrays, Compression::none);
  }
  file.commit();
}

}  // namespace hmax
