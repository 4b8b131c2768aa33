#include <doctest/doctest.h>

#include <iostream>
#include <map>
#include <sstream>

#include "core/message.h"
#include "image/image_file.h"
#include "system/file.h"

namespace hmax {
namespace {

/// Such as "26x19", or the cause of its refusal.
std::string outcome_of(const FileContents& file) {
  try {
    const Extent2 extent = ImageFile(file.characters()).decode({}).image.extent();
    CHECK(extent == ImageFile(file.characters()).extent());
    return text(extent);
  } catch (const ImageError& error) {
    return error.what();
  }
}

TEST_CASE("the fuzzer's finds give the size in their headers, or their refusal, without a word") {
  // Each new find needs a line.
  const std::map<std::string, std::string> expected{{"rle4_early_end_1.bmp", "26x19"},
                                                    {"rle4_early_end_2.bmp", "16410x19"},
                                                    {"rle4_early_end_3.bmp", "2074x19"}};
  std::map<std::string, std::string> found;
  std::ostringstream printed;
  std::streambuf* original = std::cerr.rdbuf(printed.rdbuf());
  for (const auto& entry : std::filesystem::directory_iterator("data/image_fuzz_finds"))
    found[entry.path().filename()] = outcome_of(FileContents(entry));
  std::cerr.rdbuf(original);
  CHECK((found == expected));
  CHECK(printed.str().empty());
}

}  // namespace
}  // namespace hmax
