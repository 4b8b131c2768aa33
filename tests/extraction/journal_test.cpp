#include <doctest/doctest.h>

#include "extraction/journal.h"
#include "hmax/error.h"
#include "scratch.h"

namespace hmax {
namespace {

TEST_CASE("a row that changes in the journal is not read back") {
  const Scratch scratch;
  Journal journal(scratch / "out", Journal::Access::write);
  journal.start("settings", 2);
  for (std::uint64_t i = 0; i < 3; ++i) journal.append({1, i}, "cpu", std::vector{1.0F, 2.0F});
  std::fstream(scratch / "out.partial").seekp(-20, std::ios::end) << "hmax";
  std::vector<float> value(1);
  Journal::Reader(journal).read(0, {1, 0}, 1, value);
  CHECK(value[0] == 2);
  CHECK_THROWS_AS(Journal::Reader(journal).read(1, {1, 0}, 0, value), Error);
  CHECK_THROWS_AS(Journal::Reader(journal).read(2, {1, 2}, 0, value), Error);
}

TEST_CASE("a journal cut at any byte keeps its whole rows, and goes on after them") {
  const Scratch scratch;
  const auto row_of = [](std::int64_t i) { return std::vector{static_cast<float>(i), 0.5F}; };
  {
    Journal journal(scratch / "out", Journal::Access::write);
    journal.start("settings", 2);
    for (std::uint64_t i = 0; i < 3; ++i) journal.append({1, i}, "cpu", row_of(i));
  }
  const std::string whole = contents_of(scratch / "out.partial");
  const std::int64_t record = Journal::record_bytes(2);
  for (std::int64_t size = 0; size <= std::ssize(whole); ++size) {
    CAPTURE(size);
    put_contents(scratch / "out.partial", whole.substr(0, size));
    Journal journal(scratch / "out", Journal::Access::write);
    const std::int64_t kept =
        std::max<std::int64_t>(size - std::ssize(whole) + 3 * record, 0) / record;
    REQUIRE(!journal.is_foreign());
    REQUIRE(journal.records() == kept);
    if (kept == 0) continue;
    journal.append({1, static_cast<std::uint64_t>(kept)}, "cpu", row_of(kept));
    std::int64_t intact = 0;
    journal.scan([&](std::int64_t i, Hash image, const std::string& device, auto) {
      std::vector<float> row(2);
      Journal::Reader(journal).read(i, image, 0, row);
      intact +=
          row == row_of(i) && image.low == static_cast<std::uint64_t>(i) && device == "cpu" ? 1 : 0;
    });
    REQUIRE(intact == kept + 1);
  }
}

}  // namespace
}  // namespace hmax
