// A libFuzzer target for image files and lists, which scripts/fuzz.sh runs. Beyond what the
// sanitisers catch, it stops at any exception of the wrong kind, and at anything that is printed
// about a format whose header hmax reads itself.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <iostream>
#include <sstream>

#include "image/image_file.h"
#include "sources/list_file.h"
#include "system/natural_order.h"

namespace {

/// OpenCV prints a line for some damaged files, which hmax cannot prevent if it does not parse
/// them.
bool is_left_to_opencv(std::string_view file) {
  using enum hmax::ImageFormat;
  const std::array formats{jpeg2000, heif, jpeg_xl, openexr, radiance, pfm, sun_raster};
  return std::count(formats.begin(), formats.end(), hmax::identify_format(file)) > 0;
}

}  // namespace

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
  if (printed.str().empty() || is_left_to_opencv({bytes, size})) return 0;
  std::cerr << printed.str();
  std::abort();
}
