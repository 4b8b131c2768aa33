// Damaged files are accepted or refused with a UsageError. Nothing else may happen.
#include <doctest/doctest.h>

#include <array>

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

TEST_CASE("seeded damage to a file of every format") {
  const Scratch scratch;
  Random random(6);
  for (const std::string name :
       {"filters.txt", "filters.npz", "filters.mat", "features.npz", "features.npy", "features.mat",
        "features.csv", "features.libsvm", "model.json", "resumed.npz.partial"}) {
    CAPTURE(name);
    const std::string whole = contents_of("data/compat/" + name);
    REQUIRE(parse_as(name, whole, scratch));
    int refused = 0;
    for (int round = 0; round < 200; ++round) {
      CAPTURE(round);
      CHECK_NOTHROW(refused += parse_as(name, mutate(whole, random), scratch) ? 0 : 1);
    }
    CHECK(refused > 20);
  }
}

TEST_CASE("seeded damage to a matrix as text") {
  const Scratch scratch;
  Random random(7);
  for (const std::string whole :
       {"IT\n,a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0\n", "# a b c d\n1\n2 3\n4 5 6\n",
        ";1;2;3\n1;;1,5;2\n2;;;3\n3;;;\n"}) {
    CAPTURE(whole);
    REQUIRE(parse_as("matrix.csv", whole, scratch));
    for (int round = 0; round < 500; ++round) {
      CAPTURE(round);
      CHECK_NOTHROW(parse_as("matrix.csv", mutate(whole, random), scratch));
    }
  }
}

TEST_CASE("what fuzzing has found is refused") {
  const Scratch scratch;
  int files = 0;
  for (const auto& entry : std::filesystem::directory_iterator("data/hostile")) {
    const std::string name = entry.path().filename();  // WHAT_IS_WRONG-KIND
    CAPTURE(name);
    CHECK_FALSE(parse_as(name.substr(name.find('-') + 1), contents_of(entry.path()), scratch));
    ++files;
  }
  CHECK(files > 0);
}

}  // namespace
}  // namespace hmax
