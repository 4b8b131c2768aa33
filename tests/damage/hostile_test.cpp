// A damaged file is refused by name and with a cause, or gives numbers that can be accounted for.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "core/random.h"
#include "damage/parsers.h"

namespace hmax {
namespace {

std::string mutate(std::string bytes, Random& random) {
  constexpr std::array kSplices{"99999999999", "-1", "1e39", "\"", "[", "\n", "\xFF\xFF\xFF\x7F"};
  for (int edits = random.between(1, 3); edits > 0 && !bytes.empty(); --edits) {
    const std::size_t at = random.below(bytes.size());
    const std::string splice = kSplices[random.below(kSplices.size())];
    const int kind = random.below(5);
    if (kind == 0) bytes[at] = static_cast<char>(random.below(256));
    if (kind == 1) bytes.resize(at);
    if (kind == 2) bytes.erase(at, random.between(1, 8));
    if (kind == 3) bytes.insert(at, splice);
    if (kind == 4) bytes.replace(at, splice.size(), splice);
  }
  return bytes;
}

bool names_file_and_cause(const std::string& refusal, const std::filesystem::path& file) {
  return refusal.find(file.string()) != std::string::npos &&
         refusal.size() > file.string().size() + 8;
}

/// Those that the sound file does not have.
std::int64_t new_values(const Parsed& damaged, const Parsed& sound) {
  const std::set known(sound.values.begin(), sound.values.end());
  return std::ranges::count_if(damaged.values,
                               [&](double value) { return !known.contains(value); });
}

TEST_CASE("seeded damage to a file of every format") {
  const Scratch scratch;
  Random random(6);
  for (const std::string name :
       {"filters.txt", "filters.npz", "filters.mat", "features.npz", "features.npy", "features.mat",
        "features.csv", "features.libsvm", "model.json", "resumed.npz.partial"}) {
    CAPTURE(name);
    const std::string whole = contents_of("data/compat/" + name);
    const Parsed sound = parse_as(name, whole, scratch);
    REQUIRE(sound.refusal.empty());
    const bool has_checksums = name.find(".npz") != std::string::npos;
    int noticed = 0;
    for (int round = 0; round < 200; ++round) {
      CAPTURE(round);
      const Parsed damaged = parse_as(name, mutate(whole, random), scratch);
      CAPTURE(damaged.refusal);
      CHECK((damaged.refusal.empty() || names_file_and_cause(damaged.refusal, scratch / name)));
      CHECK(std::ranges::all_of(damaged.values, [](double value) { return std::isfinite(value); }));
      if (has_checksums) CHECK(new_values(damaged, sound) == 0);
      if (name.ends_with(".npz") && damaged.refusal.empty())
        CHECK((damaged.values == sound.values));
      noticed += !damaged.refusal.empty() || damaged.values.size() < sound.values.size() ? 1 : 0;
    }
    CHECK(noticed > 20);
  }
}

TEST_CASE("seeded damage to a matrix as text") {
  const Scratch scratch;
  Random random(7);
  for (const std::string whole :
       {"IT\n,a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0\n", "# a b c d\n1\n2 3\n4 5 6\n",
        ";1;2;3\n1;;1,5;2\n2;;;3\n3;;;\n"}) {
    CAPTURE(whole);
    REQUIRE(parse_as("matrix.csv", whole, scratch).values.size() >= 3);
    for (int round = 0; round < 500; ++round) {
      const std::string text = mutate(whole, random);
      const Parsed damaged = parse_as("matrix.csv", text, scratch);
      CAPTURE(text);
      CAPTURE(damaged.refusal);
      CHECK((damaged.refusal.empty() ||
             names_file_and_cause(damaged.refusal, scratch / "matrix.csv")));
      CHECK(std::ranges::none_of(damaged.values, [](double value) { return std::isinf(value); }));
    }
  }
}

TEST_CASE("what fuzzing has found is refused with its cause") {
  const std::map<std::string, std::string> causes{
      {"huge_name-filters.mat", "this is no filter file"}};
  const Scratch scratch;
  for (const auto& entry : std::filesystem::directory_iterator("data/hostile")) {
    const std::string name = entry.path().filename();  // WHAT_IS_WRONG-KIND
    const Parsed parsed =
        parse_as(name.substr(name.find('-') + 1), contents_of(entry.path()), scratch);
    CAPTURE(name);
    CAPTURE(parsed.refusal);
    CHECK(parsed.refusal.find(causes.contains(name) ? causes.at(name) : "no cause is listed") !=
          std::string::npos);
  }
}

}  // namespace
}  // namespace hmax
