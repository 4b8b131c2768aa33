#include <doctest/doctest.h>

#include "hmax/error.h"
#include "scratch.h"
#include "system/output_file.h"

namespace hmax {
namespace {

TEST_CASE("an output appears whole or not at all") {
  const Scratch scratch;
  put_contents(scratch / "target", "old");
  std::filesystem::create_symlink("target", scratch / "link");
  {
    OutputFile abandoned(scratch / "link");
    abandoned.write("half");
    abandoned.finish();
    CHECK_THROWS_AS(OutputFile(scratch / "target"), Error);
  }
  CHECK(contents_of(scratch / "target") == "old");
  CHECK(std::distance(std::filesystem::directory_iterator(scratch / ""), {}) == 2);
  OutputFile file(scratch / "link");
  file.write("new");
  file.commit();
  CHECK(contents_of(scratch / "target") == "new");
}

}  // namespace
}  // namespace hmax
