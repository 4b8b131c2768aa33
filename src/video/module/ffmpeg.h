// FFmpeg's headers, the owners of its objects, and its log.
#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/imgutils.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

#include <cstdint>
#include <memory>

namespace hmax::video {

struct Release {
  void operator()(AVFormatContext* container) const { avformat_close_input(&container); }
  void operator()(AVCodecContext* decoder) const { avcodec_free_context(&decoder); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(SwsContext* scaler) const { sws_freeContext(scaler); }
};

template <class Object>
using Owned = std::unique_ptr<Object, Release>;

/// Takes over what FFmpeg has just allocated.
template <class Object>
Owned<Object> allocated(Object* object) {
  if (object == nullptr) throw std::bad_alloc();
  return Owned<Object>(object);
}

/// While one lives, FFmpeg prints nothing, and its errors are counted. Several decoders report
/// damage in no other way.
class ErrorCounter {
 public:
  ErrorCounter();
  ErrorCounter(const ErrorCounter&) = delete;
  ErrorCounter& operator=(const ErrorCounter&) = delete;
  ~ErrorCounter();
};

/// The errors and warnings of any decoder on any thread. One comes before a damaged frame does.
std::int64_t decoder_complaints();
/// The errors that decoders, and that FFmpeg's other parts, have logged on this thread.
std::int64_t decoder_errors();
std::int64_t container_errors();

}  // namespace hmax::video
