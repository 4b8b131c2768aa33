// The commands that run a model, or that write or show its parts.
#include <algorithm>

#include "draw/filter_sheet.h"
#include "draw/layer_sheet.h"
#include "extraction/file_extraction.h"
#include "extraction/layer_file.h"
#include "extraction/shards.h"
#include "info/facts.h"
#include "jobs/jobs.h"
#include "sources/open_images.h"
#include "store/refusals.h"

namespace hmax {

FeaturesWritten extract(const Model& model, const ExtractRequest& request, Observer& observer) {
  const InputRequest& inputs = request.inputs;
  const Output output(request.output, Content::features,
                      {files_read(model, find_stages(model, request.layers)),
                       inputs.inputs,
                       inputs.lists,
                       {request.labels.table}});
  const std::unique_ptr<JoinedSource> images = open_images(inputs, observer);
  output.spare(images->containers());
  relabel(request.labels, *images, observer.warnings());
  Extraction extraction(model, request.layers, request.matches, request.device, observer);
  extraction.start(inputs);
  const auto access = request.dry_run ? Journal::Access::inspect : Journal::Access::write;
  FileExtraction to_file(extraction, *images, output, request.shard, access, observer);
  for (const std::string& line : to_file.forecast())
    request.dry_run ? request.dry_run(line) : observer.note(line);
  return request.dry_run ? FeaturesWritten{extraction.record, !to_file.forecast().empty()}
                         : to_file.run(observer);
}

FeaturesWritten merge(const std::vector<std::string>& shard_files, const OutputRequest& request,
                      Observer& observer) {
  Output output(request, Content::features);
  const Shards shards(shard_files);
  const FeatureRecord& whole = shards.whole;
  check_format(output, whole.recipe, shards.has_times);
  const Journal lock(output.path(), Journal::Access::write);
  std::unique_ptr<Features> finished = find_finished(output, whole);
  const bool changed = !finished || shards.mend_refusals_of(*finished->record);
  if (changed) output.spare(shard_files);
  if (!changed && finished->record->content_hash != whole.content_hash)
    output.refuse("was made from other versions of the image files");
  require_usable_image(whole.rows(), whole.refused, &output);
  list_refusals(output, whole.refused);
  finished.reset();  // Windows cannot replace a file that is open.
  if (changed) shards.write(output, observer);
  return {whole, changed};
}

std::string export_layers(const Model& model, const LayersRequest& request, ImageSource* source,
                          Observer& observer) {
  const auto opened = source ? nullptr : open_one_image(request.image, request.stack, observer);
  const bool picture = format_of(request.output.path) == FileFormat::png;
  Exports exports{picture && request.layers.empty() ? default_sheet_stages(model)
                                                    : find_stages(model, request.layers)};
  exports.matches = picture && model.stages[std::ranges::max(exports.stages)].finds_matches();
  const Output output(request.output, Content::layers,
                      {files_read(model, exports.stages), {request.image}});
  if (opened) output.spare(opened->containers());
  Engine engine = open_engine(model, exports, request.device, observer);
  write_layers(engine, source ? *source : *opened, request.image, model.spec.name, output,
               observer);
  return engine.device_description();
}

BenchReport bench(Model model, const BenchRequest& request, Observer& observer) {
  if (request.prototypes) learn_from_scenes(model, request, observer);
  Engine engine = open_engine(model, {find_stages(model, {})}, request.device, observer);
  return measure(engine, hold_images(request, model, observer), request.seconds, observer);
}

Written<LearnReport> learn(const Model& model, const LearnRequest& request, Observer& observer) {
  check_output(request.output.path, type_of(Content::filters).formats);
  const Unlearned unlearned(model, request, observer);
  const Output output(
      request.output, Content::filters,
      {files_read(unlearned.model, unlearned.stages), request.inputs.inputs, request.inputs.lists});
  const std::unique_ptr<JoinedSource> images = open_images(request.inputs, observer);
  output.spare(images->containers());
  if (output.is_taken() && unlearned.surely_differs(output.path(), request.seed))
    output.refuse("does not hold these prototypes");
  LearnReport report = learn_stages(unlearned, *images, request, observer);
  const bool changed = write_dictionary(report.dictionary, output, observer.warnings());
  list_refusals(output, report.refused);
  return {std::move(report), changed};
}

Written<Dictionary> export_filters(Model model, const FiltersRequest& request, Observer& observer) {
  const auto [dictionary, stage, source] = choose_filters(model, request, observer);
  if (std::error_code missing; std::filesystem::equivalent(source, request.output.path, missing) &&
                               is_stored_in(source, dictionary))
    return {dictionary, false};
  const Output output(request.output, Content::filters,
                      {files_read(model, model.inputs_of(stage)), {source}});
  observer.stop_if_cancelled();
  if (output.format() != FileFormat::png)
    return {dictionary, write_dictionary(dictionary, output, observer.warnings())};
  const std::string own = text(model.stages[stage].name, " filters of ", model.spec.name);
  output.write(marked_picture(draw_filter_sheet(*dictionary.front().bank, model, stage,
                                                request.file.empty() ? own : source)));
  return {dictionary};
}

Facts describe(const InfoRequest& request, Observer& observer) {
  ModelSpec spec = request.model;
  if (!request.file.empty()) {
    if (std::optional<Facts> facts = about_file(request, observer)) return *facts;
    spec.name = request.file;
  } else if (spec.name.empty()) {
    if (spec.settings.empty() && spec.dictionaries.empty()) return about_program();
    spec.name = ModelSpec().name;
  }
  return about_model(spec);
}

}  // namespace hmax
