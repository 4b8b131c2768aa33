#include "extraction/layer_file.h"

#include <nlohmann/json.hpp>

#include "core/option_names.h"
#include "draw/layer_sheet.h"
#include "extraction/extraction.h"
#include "model_files/filter_text.h"
#include "system/memory.h"

namespace hmax {
namespace {

void write_bands(const Engine& engine, const Outcome& outcome, const std::string& image,
                 const Output& output) {
  const char* band = output.format() == FileFormat::mat ? "_band" : "/band";
  std::vector<Block> blocks;
  std::vector<ArraySource> arrays;
  for (int e = 0; e < std::ssize(outcome.plan->exports); ++e) {
    const Layer& layer = outcome.plan->exported(e);
    for (int b = 0; b < std::ssize(layer.bands); ++b) {
      const Extent3 shape = layer.bands[b].extent();
      if (shape.empty()) continue;
      blocks.push_back({shape, outcome.layer(e).subspan(layer.export_offset(b), shape.size())});
      arrays.push_back(array_of(text(layer.name, band, b), {shape.depth, shape.height, shape.width},
                                blocks.back().values));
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

}  // namespace

void write_layers(Engine& engine, ImageSource& source, const std::string& image_name,
                  const std::string& model_name, const Output& output, Observer& observer) try {
  const Image image = load_image(source, 0, engine.pixel_settings(), observer);
  engine.set_aside(static_cast<double>(size_bytes_of(image.view())));
  const bool is_picture = output.format() == FileFormat::png;
  if (const auto plan = engine.plan(image.extent()); is_picture) {
    require_memory(
        layer_sheet_bytes(*plan) + 4.0 * static_cast<double>(plan->arena_size + plan->row_size()),
        image_name + ": its sheet",
        text("draw fewer ", option_name("layers"), ", or give a smaller ", option_name("resize")));
  }
  const Outcome outcome = engine.run(image.view());
  observer.stop_if_cancelled();
  if (!is_picture) return write_bands(engine, outcome, image_name, output);
  output.write(marked_picture(draw_layer_sheet(
      {image.view(), engine.model(), *outcome.plan, outcome.row, outcome.matches},
      std::filesystem::path(image_name).filename().string(), "HMAX model: " + model_name)));
} catch (const ImageError& error) {
  throw Error(text(image_name, ": ", error.what()));
}

bool is_layer_band(const std::string& array) {
  return array.find("/band") != std::string::npos;
}

}  // namespace hmax
