// Every parser behind one function, for the seeded tests and for libFuzzer, which scripts/fuzz.sh
// runs with HMAX_FUZZ set to a name that `parse_as` takes.
#include "damage/parsers.h"

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "arrays/npy.h"
#include "extraction/journal.h"
#include "features/features.h"
#include "model_files/filter_file.h"
#include "similarity/rdm_file.h"
#include "store/provenance.h"
#include "system/json_file.h"

namespace hmax {

bool parse_as(const std::string& name, const std::string& contents, const Scratch& scratch) {
  const std::filesystem::path path = scratch / name;
  put_contents(path, contents);
  try {
    if (name.ends_with(".partial")) {
      const Journal journal(std::filesystem::path(path).replace_extension(),
                            Journal::Access::inspect);
      journal.scan([](std::int64_t, Hash, const std::string&) {});
      return journal.records() > 0;
    }
    if (name == "provenance.json") {
      const FeatureRecord record = feature_record(Provenance(contents), name);
      return !record.difference(feature_record(Provenance(to_text(record)), name));
    }
    if (name.ends_with(".json")) return !read_json(path).is_discarded();
    if (name.starts_with("filters")) return !read_dictionary({path}, 4).empty();
    if (name.starts_with("matrix")) return !read_rdms(path, {}, 10).matrices.empty();
    if (name == "array.npy") {
      const auto array = open_npy(path);
      return (array->holds() == Holds::text ? array->strings().size() : array->doubles().size()) >
             0;
    }
    const auto file = open_features(path);
    file->for_each_row(file->layers, [](std::int64_t, std::span<const float>) {});
    return true;
  } catch (const UsageError&) {
    return false;
  }
}

}  // namespace hmax

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const hmax::Scratch kScratch;
  const char* name = std::getenv("HMAX_FUZZ");
  hmax::parse_as(name ? name : "filters.txt", {data, size}, kScratch);
  return 0;
}
