#include <doctest/doctest.h>

#include <iostream>
#include <sstream>

#include "image/image_file.h"
#include "system/file.h"

namespace hmax {
namespace {

TEST_CASE("the fuzzer's finds are read or refused without a word") {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator("data/image_fuzz_finds")) {
    CAPTURE(entry.path());
    const FileContents file(entry);
    std::ostringstream printed;
    std::streambuf* original = std::cerr.rdbuf(printed.rdbuf());
    try {
      CHECK(ImageFile(file.characters()).decode({}).image.extent() ==
            ImageFile(file.characters()).extent());
    } catch (const ImageError& error) {
      CHECK(*error.what() != '\0');
    }
    std::cerr.rdbuf(original);
    CHECK(printed.str().empty());
    ++count;
  }
  CHECK(count > 0);
}

}  // namespace
}  // namespace hmax
