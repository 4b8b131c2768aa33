#include "jobs/learn.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "formats/filter_file.h"
#include "formats/model_identity.h"
#include "formats/model_json.h"
#include "formats/provenance_json.h"
#include "image/image_file.h"

namespace hmax {
namespace {

namespace fs = std::filesystem;

constexpr int kDictionaryVersion = 1;

Json describe_settings(const DictionaryRequest& request) {
  Json json = start_provenance("hmax-filters", kDictionaryVersion);
  json.update({{"model", model_identity(request.model, request.stage)},
               {"stage", request.model.stages[request.stage].name},
               {"learn", model_to_json(request.model)["stages"][request.stage]["learn"]},
               {"seed", request.seed}});
  return json;
}

/// Whether the output can be seen to differ without learning anything.
bool surely_differs(const DictionaryRequest& request, const Json& settings) {
  FilterBank stored;
  try {
    stored = read_filters(request.output, input_type(request.model, request.stage).depth);
  } catch (const UsageError&) {
    return true;
  }
  if (stored.size() != settings["learn"]["count"]) return true;
  const Json earlier = parse_provenance(stored.provenance);
  if (format_of(earlier) != "hmax-filters") return false;
  return member(earlier, "seed") != settings["seed"] ||
         differing_model(member(earlier, "model"), settings["model"]);
}

}  // namespace

Learned learn_dictionary(const DictionaryRequest& request, std::span<const InputImage> inputs,
                         const ImageObserver& observer, const Notify& warn) {
  Json provenance = describe_settings(request);
  const auto is_in_the_way = [&] {
    std::error_code missing;
    return request.existing == Existing::keep && fs::file_size(request.output, missing) > 0 &&
           !missing;
  };
  const auto refuse = [&] { refuse_to_replace(request.output, "does not hold these prototypes"); };
  if (is_in_the_way() && surely_differs(request, provenance)) refuse();

  const ImageSet images{
      std::ssize(inputs), [&](std::int64_t i) { return probe_image(inputs[i].path); },
      [&](std::int64_t i) {
        LoadedImage loaded = load_image(inputs[i].path, request.model.input.background);
        if (loaded.more_frames) observer.first_frame_only(inputs[i].path);
        return std::move(loaded.image);
      }};
  std::vector<Refusal> refused;
  const LearnListener listener{[&](std::int64_t i, const std::string& cause) {
                                 refused.push_back({i, inputs[i].path, cause});
                                 observer.refused(inputs[i].path, cause);
                               },
                               [&](std::int64_t count) { observer.starting(count, 0); },
                               observer.image_done};
  Learned learned = learn_filters(request.model, request.stage, images, request.seed,
                                  request.device, listener, warn);

  for (const std::int64_t i : learned.sources) learned.bank.sources.push_back(inputs[i].path);
  for (const std::int64_t i : learned.images)
    provenance["images"].push_back(fs::absolute(inputs[i].path).lexically_normal().string());
  learned.bank.provenance = dump_json(provenance);
  if (is_in_the_way() && !holds_filters(request.output, learned.bank)) refuse();
  write_filters(learned.bank, request.output, warn);
  std::ranges::sort(refused, {}, &Refusal::index);
  write_failures(request.output, refused);
  return learned;
}

bool holds_filters(const fs::path& path, const FilterBank& bank) {
  try {
    return std::ranges::equal(read_filters(path, bank.shape(0).depth).groups(), bank.groups(),
                              [](const FilterGroup& a, const FilterGroup& b) {
                                return a.shape == b.shape && a.values == b.values;
                              });
  } catch (const UsageError&) {
    return false;
  }
}

}  // namespace hmax
