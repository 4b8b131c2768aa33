#include "video/video.h"

namespace hmax {

const VideoModule& video_module() {
  static const void* loaded = load_module(
      "hmax_video",
      "FFmpeg's libraries (libavformat-dev and libswscale-dev on Debian and Ubuntu, ffmpeg on "
      "conda-forge)");
  return *static_cast<const VideoModule*>(loaded);
}

}  // namespace hmax
