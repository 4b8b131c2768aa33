#include "opencv/opencv.h"

#include <dlfcn.h>

#include "core/message.h"

namespace hmax {
namespace {

/// The program's run path leads to the module, from a build folder and from an installed copy.
const OpenCv& load_module() {
  const auto unusable = [](const std::string& cause) {
    return Error(text("this needs hmax's OpenCV module, which cannot be loaded (", cause,
                      "); install OpenCV's image codecs (libopencv-imgcodecs-dev on Debian and "
                      "Ubuntu, libopencv on conda-forge), and install hmax whole, with "
                      "lib/hmax/" HMAX_OPENCV_MODULE));
  };
  void* module = dlopen(HMAX_OPENCV_MODULE, RTLD_LAZY | RTLD_LOCAL);
  void* entry = module != nullptr ? dlsym(module, "hmax_opencv") : nullptr;
  if (entry == nullptr) throw unusable(dlerror());
  const OpenCv* loaded = reinterpret_cast<decltype(&hmax_opencv)>(entry)(HMAX_VERSION);
  if (loaded == nullptr) throw unusable("it belongs to another version of hmax");
  return *loaded;
}

}  // namespace

const OpenCv& opencv() {
  static const OpenCv& loaded = load_module();
  return loaded;
}

}  // namespace hmax
