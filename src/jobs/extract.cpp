#include "jobs/extract.h"

#include "extraction/open_engine.h"
#include "sources/open_images.h"

namespace hmax {
namespace {

std::vector<std::string> describe(const Forecast& forecast, const ExtractRequest& request,
                                  const Engine& engine) {
  if (forecast.finished) {
    if (forecast.remaining == 0) return {};
    return {text(request.output, " is finished but for ",
                 counted(forecast.remaining, "refused image"), ", to be tried again")};
  }
  std::vector lines{text(counted(forecast.images, "image"),
                         request.shard.count > 1 ? " (shard " + request.shard.name() + ')' : "",
                         ", ", counted(forecast.features, "feature"), " each, on ",
                         engine.device_description(), "; ", request.output, " will be about ",
                         format_size(forecast.size_bytes))};
  if (forecast.remaining < forecast.images) {
    lines.push_back(text("resuming: ", forecast.images - forecast.remaining, " done, ",
                         forecast.remaining, " to go"));
  }
  if (forecast.outdated > 0 && forecast.unreadable > 0) {
    lines.push_back(text("keeping ", counted(forecast.outdated, "saved row"), " for now, as ",
                         counted(forecast.unreadable, "image"), " cannot be read"));
  } else if (forecast.outdated > 0) {
    lines.push_back(text("dropping ", counted(forecast.outdated, "saved row"),
                         " whose image has changed or left the input"));
  }
  return lines;
}

void give_labels(JoinedSource& images, const LabelRequest& request, Observer& observer) {
  if (request.table.empty()) {
    if (const auto doubt = doubt_about_labels(images.labels())) observer.warn(*doubt);
    return;
  }
  std::vector<std::string> names(images.count());
  for (std::int64_t i = 0; i < images.count(); ++i) names[i] = images.name(i);
  images.relabel(labels_from(request, names, observer.warnings()));
}

/// Makes the checks, the cheapest first, and calls `use` with the extraction and its description.
template <class Use>
auto with_extraction(const Model& model, const ExtractRequest& request, Journal::Access access,
                     Observer& observer, const Use& use) {
  check_output(request.output, type_of(Content::features).formats);
  const Exports exports{find_stages(model, request.layers), request.matches};
  protect_inputs(request.output, files_read(model, exports.stages));
  protect_inputs(request.output, request.inputs.lists);
  protect_inputs(request.output, request.inputs.inputs);
  check(request.labels);
  protect_inputs(request.output, {&request.labels.table, 1});
  const std::unique_ptr<JoinedSource> images = open_images(request.inputs, observer);
  protect_inputs(request.output, images->containers());
  give_labels(*images, request.labels, observer);
  Engine engine = open_engine(model, exports, request.device, observer);
  Extraction extraction(engine, *images, request.inputs,
                        {request.output, request.shard, request.existing, access}, observer);
  return use(extraction, describe(extraction.forecast(), request, engine));
}

}  // namespace

FeaturesWritten extract(const Model& model, const ExtractRequest& request, Observer& observer) {
  const auto run = [&](Extraction& extraction, const std::vector<std::string>& description) {
    for (const std::string& line : description) observer.note(line);
    try {
      return extraction.run(observer);
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      if (extraction.saved_rows() == 0) throw;
      throw Error(text(error.what(), "; the finished rows are kept, and running it again resumes"));
    }
  };
  return with_extraction(model, request, Journal::Access::write, observer, run);
}

std::vector<std::string> forecast_extract(const Model& model, const ExtractRequest& request,
                                          Observer& observer) {
  return with_extraction(model, request, Journal::Access::inspect, observer,
                         [&](const Extraction&, std::vector<std::string> description) {
                           if (description.empty())
                             description.push_back(request.output + " is up to date");
                           return description;
                         });
}

}  // namespace hmax
