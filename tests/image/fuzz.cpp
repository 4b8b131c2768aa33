// A libFuzzer target for image files and lists; docs/images.md gives the command. Beyond what the
// sanitisers catch, it stops at any exception of the wrong kind and at anything that OpenCV prints.
#include <cstdlib>
#include <iostream>
#include <sstream>

#include "image/image_file.h"
#include "sources/list_file.h"
#include "system/natural_order.h"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  std::ostringstream printed;
  std::streambuf* original = std::cerr.rdbuf(printed.rdbuf());
  try {
    hmax::ImageFile({bytes, size}).decode({});
  } catch (const hmax::ImageError& error) {
    if (*error.what() == '\0') std::abort();
  }
  try {
    for (const hmax::InputImage& image : hmax::parse_list({bytes, size}, "list")) {
      if (image.path.empty() || hmax::natural_less(image.path, image.path)) std::abort();
    }
  } catch (const hmax::UsageError& error) {
    if (*error.what() == '\0') std::abort();
  }
  std::cerr.rdbuf(original);
  std::cerr << printed.str();
  if (!printed.str().empty()) std::abort();
  return 0;
}
