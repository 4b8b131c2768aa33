#include "opencv/opencv.h"

namespace hmax {

const OpenCv& opencv() {
  static const void* loaded = load_module(
      "hmax_opencv",
      "OpenCV's image codecs (libopencv-imgcodecs-dev on Debian and Ubuntu, libopencv on "
      "conda-forge)");
  return *static_cast<const OpenCv*>(loaded);
}

}  // namespace hmax
