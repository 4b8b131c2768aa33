#include <doctest/doctest.h>

#include <numeric>

#include "arrays/mat73.h"
#include "arrays/mat_reader.h"
#include "arrays/mat_writer.h"
#include "arrays/npz.h"
#include "scratch.h"

namespace hmax {
namespace {

TEST_CASE("a matrix of many tiles and blocks comes back from each kind of archive") {
  const Scratch scratch;
  const Shape shape{2101, 2003};
  std::vector<float> values(element_count(shape));
  std::iota(values.begin(), values.end(), 0.0F);
  const std::vector<std::string> names{"", "gr\xC3\xBCn", "\xF0\x9F\x98\x80"};
  const std::vector arrays{array_of("c2", shape, values), array_of("names", names),
                           text_array("note", "text")};
  for (const std::string kind : {"npz", "mat5", "mat7.3"}) {
    CAPTURE(kind);
    OutputFile file(scratch / kind);
    if (kind == "npz") write_npz(file, arrays, Compression::none);
    if (kind == "mat5") write_mat(file, arrays);
    if (kind == "mat7.3") write_mat73(file, arrays);
    file.commit();
    const std::unique_ptr<ArrayFile> archive =
        kind == "npz" ? open_npz(scratch / kind) : open_mat(scratch / kind);
    CHECK((archive->open("c2")->shape() == shape));
    CHECK((archive->open("c2")->floats() == values));
    CHECK((archive->open("names")->strings() == names));
    CHECK(archive->string("note") == "text");
  }
}

}  // namespace
}  // namespace hmax
