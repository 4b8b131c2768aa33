#include "jobs/filters.h"

#include <algorithm>

#include "core/option_names.h"
#include "draw/filter_sheet.h"
#include "formats/filter_file.h"
#include "model/doubts.h"
#include "model/validate.h"

namespace hmax {

namespace {

/// Whether `output` holds these filters, and nothing about them that `bank` lacks.
bool loses_nothing(const std::string& output, const FilterBank& bank) {
  if (!holds_filters(output, bank)) return false;
  const FilterBank stored = read_filters(output, bank.shape(0).depth);
  const bool bare = stored.origins.empty() && !stored.is_whitened();
  return (bare || hash_of(stored) == hash_of(bank)) &&
         (stored.sources.empty() || stored.sources == bank.sources) &&
         (stored.provenance.empty() || stored.provenance == bank.provenance);
}

}  // namespace

FilterBank export_filters(const FiltersRequest& request, Observer& observer) {
  const FileFormat format = check_output_or_picture(request.output, Content::filters);
  const std::string& file = request.file;
  if (std::error_code ignored;
      std::ranges::count(preset_names(), file) > 0 && !std::filesystem::exists(file, ignored)) {
    throw UsageError(
        text("there is no file \"", file, "\"; for the preset, give ", option_name("model", file)));
  }
  Model model = read_model(request.model);
  const int stage = request.stage.empty() ? dictionary_stage(model) : model.find(request.stage);
  if (!request.depth) load_banks_for(model, model.inputs_of(stage), observer.warnings());
  const int depth = request.depth ? *request.depth : input_type(model, stage).depth;
  if (file.empty()) {
    for (const std::string& doubt : doubts_about(model.stages[stage]))
      observer.warn(text("stage ", model.stages[stage].name, ": ", doubt));
  }
  FilterBank bank =
      file.empty() ? *load_bank(model.stages[stage], depth) : read_filters(file, depth);

  const std::string& source = file.empty() ? model.stages[stage].filter()->filters : file;
  protect_inputs(request.output, files_read(request.model, model, model.inputs_of(stage)));
  if (!loses_nothing(request.output, bank)) {
    protect_inputs(request.output, {&source, 1});
    protect_costly_output(request.output, request.existing);
  }
  if (std::error_code missing; std::filesystem::equivalent(source, request.output, missing))
    return bank;
  observer.stop_if_cancelled();
  if (format == FileFormat::png) {
    const std::string own = text(model.stages[stage].name, " filters of ", request.model.model);
    draw_filter_sheet(bank, model, stage, file.empty() ? own : file, request.output);
  } else {
    write_filters(bank, request.output, observer.warnings());
  }
  return bank;
}

}  // namespace hmax
