#include "jobs/extract.h"

#include "extraction/file_extraction.h"
#include "sources/open_images.h"

namespace hmax {
namespace {

void give_labels(JoinedSource& images, const LabelRequest& request, Observer& observer) {
  if (request.table.empty()) {
    if (const auto doubt = doubt_about_labels(images.labels())) observer.warn(*doubt);
    return;
  }
  std::vector<std::string> names(images.count());
  for (std::int64_t i = 0; i < images.count(); ++i) names[i] = images.name(i);
  images.relabel(labels_from(request, names, observer.warnings()));
}

/// Makes the checks, the cheapest first, and calls `use` with the extraction.
template <class Use>
auto with_extraction(const Model& model, const ExtractRequest& request, Journal::Access access,
                     Observer& observer, const Use& use) {
  const Output output(request.output, Content::features,
                      files_read(model, find_stages(model, request.layers)));
  check(request.labels);
  output.spare({request.labels.table});
  output.spare(request.inputs.named_files());
  const auto images = open_images(request.inputs, observer);
  output.spare(images->containers());
  give_labels(*images, request.labels, observer);
  Extraction extraction(model, request.layers, request.matches, request.device, observer);
  extraction.start(request.inputs);
  FileExtraction to_file(extraction, *images, output, request.shard, access, observer);
  return use(to_file);
}

}  // namespace

FeaturesWritten extract(const Model& model, const ExtractRequest& request, Observer& observer) {
  return with_extraction(model, request, Journal::Access::write, observer,
                         [&](FileExtraction& to_file) {
                           for (const std::string& line : to_file.forecast()) observer.note(line);
                           return to_file.run(observer);
                         });
}

std::vector<std::string> forecast_extract(const Model& model, const ExtractRequest& request,
                                          Observer& observer) {
  return with_extraction(model, request, Journal::Access::inspect, observer,
                         [](const FileExtraction& to_file) { return to_file.forecast(); });
}

}  // namespace hmax
