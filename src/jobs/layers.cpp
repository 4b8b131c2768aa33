#include "jobs/layers.h"

#include <algorithm>

#include "core/option_names.h"
#include "draw/layer_sheet.h"
#include "extraction/layer_file.h"
#include "extraction/open_engine.h"
#include "sources/open_images.h"
#include "system/memory.h"

namespace hmax {

LayersReport export_layers(const Model& model, const LayersRequest& request, Observer& observer) {
  const auto source = open_one_image(request.image, request.dataset, observer);
  spare_inputs(request.output.path, source->containers());
  return export_layers(model, *source, request, observer);
}

LayersReport export_layers(const Model& model, ImageSource& source, const LayersRequest& request,
                           Observer& observer) {
  const bool picture = format_of(request.output.path) == FileFormat::png;
  Exports exports{picture && request.layers.empty() ? default_sheet_stages(model)
                                                    : find_stages(model, request.layers)};
  const Stage& latest = model.stages[std::ranges::max(exports.stages)];
  exports.matches = picture && latest.finds_matches();
  std::vector<std::string> inputs = files_read(model, exports.stages);
  inputs.push_back(request.image);
  const Output output(request.output, Content::layers, inputs);
  Engine engine = open_engine(model, exports, request.device, observer);
  const Image image = load_image(source, 0, model.input.pixel_settings(), observer);
  engine.set_aside(static_cast<double>(size_bytes_of(image.view())));
  Outcome outcome;
  try {
    const std::shared_ptr<const Plan> plan = engine.plan(image.extent());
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
    output.write(marked_picture(draw_layer_sheet(
        {image.view(), engine.model(), *outcome.plan, outcome.row, outcome.matches},
        std::filesystem::path(request.image).filename(), "HMAX model: " + model.spec.name)));
  } else {
    write_layers(engine, outcome, request.image, output);
  }
  return {engine.device_description()};
}

}  // namespace hmax
