#include "jobs/layers.h"

#include <algorithm>

#include "core/option_names.h"
#include "draw/layer_sheet.h"
#include "extraction/layer_file.h"
#include "extraction/layout.h"
#include "extraction/open_engine.h"
#include "model_files/dictionary_check.h"
#include "sources/open_images.h"
#include "system/memory.h"

namespace hmax {
namespace {

std::vector<LayerBand> bands_of(const Outcome& outcome) {
  std::vector<LayerBand> bands;
  for (int e = 0; e < std::ssize(outcome.plan->exports); ++e) {
    const Layer& layer = outcome.plan->exported(e);
    for (int b = 0; b < std::ssize(layer.bands); ++b) {
      const Extent3 shape = layer.bands[b].extent();
      if (shape.empty()) continue;
      bands.push_back(
          {layer.name, b, {shape, outcome.layer(e).subspan(layer.export_offset(b), shape.size())}});
    }
  }
  return bands;
}

/// Text has no provenance, and the layers of a small image can look like a dictionary.
bool holds_layers_like(const std::filesystem::path& output, const Plan& plan) {
  if (format_of(output) != FileFormat::txt || !holds_dictionary(output)) return false;
  std::vector<Extent3> shapes;
  for (const LayerLayout& layer : layout_of(plan))
    shapes.insert(shapes.end(), layer.bands.begin(), layer.bands.end());
  return block_shapes(output) == shapes;
}

}  // namespace

LayersReport export_layers(const Model& model, const LayersRequest& request, Observer& observer) {
  check_output_or_picture(request.output, Content::layers);
  const auto source = open_one_image(request.image, request.dataset, observer);
  protect_inputs(request.output, source->containers());
  protect_inputs(request.output, {&request.image, 1});
  return export_layers(model, *source, request, observer);
}

LayersReport export_layers(const Model& model, ImageSource& source, const LayersRequest& request,
                           Observer& observer) {
  const bool picture = check_output_or_picture(request.output, Content::layers) == FileFormat::png;
  Exports exports{picture && request.layers.empty() ? default_sheet_stages(model)
                                                    : find_stages(model, request.layers)};
  const Stage& latest = model.stages[std::ranges::max(exports.stages)];
  exports.matches = picture && latest.finds_matches();
  protect_inputs(request.output, files_read(model, exports.stages));
  Engine engine = open_engine(model, exports, request.device, observer);
  const Image image = load_image(source, 0, model.input.pixel_settings(), observer);
  engine.set_aside(static_cast<double>(size_bytes_of(image.view())));
  Outcome outcome;
  try {
    const std::shared_ptr<const Plan> plan = engine.plan(image.extent());
    if (!holds_layers_like(request.output, *plan))
      protect_costly_output(request.output, request.existing);
    if (picture) {
      require_memory(
          layer_sheet_bytes(*plan) + 4.0 * static_cast<double>(plan->arena_size + plan->row_size()),
          request.image + ": its sheet",
          text("draw fewer ", option_name("layers"), ", or give a smaller ",
               option_name("resize")));
    }
    outcome = engine.run(image.view());
  } catch (const ImageError& error) {
    throw Error(text(request.image, ": ", error.what()));
  }
  observer.stop_if_cancelled();
  if (picture) {
    draw_layer_sheet({image.view(), engine.model(), *outcome.plan, outcome.row, outcome.matches},
                     std::filesystem::path(request.image).filename(),
                     "HMAX model: " + model.spec.name, request.output);
  } else {
    const Recipe recipe{record_of(engine.model()), layout_of(*outcome.plan)};
    write_layers(bands_of(outcome), {recipe, engine.backend().kind(), request.image},
                 request.output);
  }
  return {engine.device_description()};
}

}  // namespace hmax
