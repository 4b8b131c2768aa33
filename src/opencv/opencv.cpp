#include "opencv/opencv.h"

#include <dlfcn.h>

#include "core/message.h"
#include "opencv/video.h"

namespace hmax {
namespace {

/// `name` is that of the module's one symbol. The program's run path leads to the module, from a
/// build folder and from an installed copy.
template <class Module>
const Module& load_module(const char* name, const char* title, const char* needs) {
  const std::string file = text("lib", name, ".so");
  const auto unusable = [&](const std::string& cause) {
    return Error(text("this needs hmax's ", title, " module, which cannot be loaded (", cause,
                      "); install OpenCV's ", needs, " on Debian and Ubuntu, libopencv on ",
                      "conda-forge), and install hmax whole, with lib/hmax/", file));
  };
  void* module = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* entry = module != nullptr ? dlsym(module, name) : nullptr;
  if (entry == nullptr) throw unusable(dlerror());  // NOLINT(concurrency-mt-unsafe): per thread.
  using Entry = const Module* (*)(const char*, Tenancy);
  const Module* loaded = reinterpret_cast<Entry>(entry)(HMAX_VERSION, process_tenancy);
  if (loaded == nullptr) throw unusable("it belongs to another version of hmax");
  return *loaded;
}

}  // namespace

const OpenCv& opencv() {
  static const auto& loaded =
      load_module<OpenCv>("hmax_opencv", "OpenCV", "image codecs (libopencv-imgcodecs-dev");
  return loaded;
}

const VideoModule& video_module() {
  static const auto& loaded =
      load_module<VideoModule>("hmax_video", "video", "video reader (libopencv-videoio-dev");
  return loaded;
}

}  // namespace hmax
