#include "jobs/filters.h"

#include <algorithm>

#include "core/option_names.h"
#include "draw/filter_sheet.h"
#include "formats/filter_file.h"
#include "model/validate.h"

namespace hmax {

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
  FilterBank bank =
      file.empty() ? *load_bank(model.stages[stage], depth) : read_filters(file, depth);

  if (!holds_filters(request.output, bank)) protect_costly_output(request.output, request.existing);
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
