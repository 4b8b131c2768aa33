// What a player makes of a frame: square pixels, and RGB by the frame's own matrix and range.
#pragma once

#include "video/module/ffmpeg.h"
#include "video/video.h"

namespace hmax::video {

/// `aspect` is a pixel's width over its height, or 0 if that is not stated.
Extent2 in_square_pixels(Extent2 stored, AVRational aspect);

/// `window` is the size at which the video is shown.
std::shared_ptr<const VideoFrame> picture_of(Owned<AVFrame> frame, AVRational aspect,
                                             Extent2 window);

}  // namespace hmax::video
