#include "model_files/filter_record.h"

#include <nlohmann/json.hpp>

#include "store/provenance.h"

namespace hmax {

std::string to_text(const FilterRecord& record) {
  Json json = start_record(Content::filters);
  json.update({{"model", Json::parse(record.model.identity)},
               {"stage", record.stage},
               {"learn", Json::parse(record.learn)},
               {"seed", record.seed ? Json(*record.seed) : Json()},
               {"images", record.images}});
  return dump_json(json);
}

std::optional<FilterRecord> learned_record(const std::string& provenance) {
  const Provenance stored(provenance);
  if (stored.content() != Content::filters) return std::nullopt;
  const Json& json = stored.json();
  FilterRecord record{{.identity = dump_json(member(json, "model"))},
                      text_at(json, "stage"),
                      text_at(json, "learn")};
  if (member(json, "seed").is_number_unsigned()) record.seed = json["seed"].get<std::uint64_t>();
  record.images = strings_at(json, "images");
  return record;
}

}  // namespace hmax
