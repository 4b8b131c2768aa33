#include "jobs/layers.h"

#include <algorithm>

#include "draw/layer_sheet.h"
#include "formats/layer_file.h"
#include "jobs/layout.h"
#include "jobs/open_engine.h"
#include "sources/file_source.h"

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

}  // namespace

LayersReport export_layers(const LayersRequest& request, Observer& observer) {
  const bool picture = check_output_or_picture(request.output, Content::layers) == FileFormat::png;
  FileSource source = FileSource::of_file(request.image);
  if (std::error_code missing; std::filesystem::equivalent(request.image, request.output, missing))
    throw UsageError(request.output + ": the output would replace the image");
  protect_costly_output(request.output, request.existing);

  const Model model = read_model(request.model);
  Exports exports{picture && request.layers.empty() ? default_sheet_stages(model)
                                                    : find_stages(model, request.layers)};
  const Stage& latest = model.stages[std::ranges::max(exports.stages)];
  exports.matches = picture && std::holds_alternative<GlobalPool>(latest.operation);
  Engine engine = open_engine(model, exports, request.device, observer);
  const Image image = load_image(source, 0, model.input.pixel_settings(), observer);
  Outcome outcome;
  try {
    outcome = engine.run(image.view());
  } catch (const ImageError& error) {
    throw Error(text(request.image, ": ", error.what()));
  }

  observer.stop_if_cancelled();
  if (picture) {
    draw_layer_sheet({image.view(), engine.model(), *outcome.plan, outcome.row, outcome.matches},
                     std::filesystem::path(request.image).filename(),
                     "HMAX model: " + request.model.model, request.output);
  } else {
    const Recipe recipe = Recipe::of(engine.model(), layout_of(*outcome.plan), false);
    write_layers(bands_of(outcome), {recipe, engine.backend().kind(), request.image},
                 request.output);
  }
  return {engine.device_description()};
}

}  // namespace hmax
