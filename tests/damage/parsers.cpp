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
#include "system/environment.h"
#include "system/json_file.h"

namespace hmax {

namespace {

std::vector<double> numbers_in(const std::filesystem::path& path) {
  const std::string name = path.filename();
  std::vector<double> all;
  const auto add = [&](const auto& values) { all.insert(all.end(), values.begin(), values.end()); };
  if (name.ends_with(".partial")) {
    const Journal journal(std::filesystem::path(path).replace_extension(),
                          Journal::Access::inspect);
    journal.scan([&](std::int64_t record, Hash image, const std::string& /*device*/, auto) {
      std::vector<float> row(journal.width());
      Journal::Reader(journal).read(record, image, 0, row);
      add(row);
    });
  } else if (name == "provenance.json") {
    const FeatureRecord record = feature_record(Provenance(contents_of(path)), path);
    if (record.difference(feature_record(Provenance(to_text(record)), path)))
      throw Error("the record changed when it was written again");
  } else if (name.ends_with(".json")) {
    read_json(path);
  } else if (name.starts_with("filters")) {
    for (const auto& [stage, bank] : read_dictionary({path}, 4)) {
      for (int i = 0; i < bank->size(); ++i) add(bank->values(i));
    }
  } else if (name.starts_with("matrix")) {
    for (const Rdm& matrix : read_rdms(path, {}, 10).matrices) add(matrix.pairs);
  } else if (name == "array.npy") {
    const auto array = open_npy(path);
    add(array->holds() == Holds::text ? std::vector<double>(array->strings().size())
                                      : array->doubles());
  } else {
    const auto file = open_features(path);
    file->for_each_row(file->layers, [&](std::int64_t, std::span<const float> row) { add(row); });
  }
  return all;
}

}  // namespace

Parsed parse_as(const std::string& name, const std::string& contents, const Scratch& scratch) {
  put_contents(scratch / name, contents);
  try {
    return {.values = numbers_in(scratch / name)};
  } catch (const UsageError& error) {
    return {error.what()};
  }
}

}  // namespace hmax

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const hmax::Scratch kScratch;
  const std::string name = hmax::environment_variable("HMAX_FUZZ");
  hmax::parse_as(name.empty() ? "filters.txt" : name, {data, size}, kScratch);
  return 0;
}
