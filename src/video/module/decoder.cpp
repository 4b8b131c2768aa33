#include "video/module/decoder.h"

#include <algorithm>

#include "core/message.h"
#include "hmax/error.h"

namespace hmax::video {

const AVCodec& codec_for(const AVStream& track) {
  const AVCodecID id = track.codecpar->codec_id;
  // WebM keeps transparency beside the packets, where only libvpx looks for it.
  const AVDictionaryEntry* alpha = av_dict_get(track.metadata, "alpha_mode", nullptr, 0);
  const bool needs_libvpx = alpha != nullptr && std::string_view(alpha->value) == "1" &&
                            (id == AV_CODEC_ID_VP8 || id == AV_CODEC_ID_VP9);
  const AVCodec* codec =
      needs_libvpx ? avcodec_find_decoder_by_name(id == AV_CODEC_ID_VP8 ? "libvpx" : "libvpx-vp9")
                   : avcodec_find_decoder(id);
  if (codec == nullptr) {
    throw ImageError(text("FFmpeg has no decoder for its codec, ", avcodec_get_name(id),
                          needs_libvpx ? " with transparency" : ""));
  }
  return *codec;
}

Decoder::Decoder(const AVStream& track, int threads) {
  constexpr int kMostThreads = 16;  // As FFmpeg advises.
  const AVCodec& codec = codec_for(track);
  context_ = allocated(avcodec_alloc_context3(&codec));
  if (avcodec_parameters_to_context(context_.get(), track.codecpar) < 0) throw std::bad_alloc();
  context_->thread_count = std::min(threads, kMostThreads);
  context_->err_recognition = AV_EF_CRCCHECK;
  if (avcodec_open2(context_.get(), &codec, nullptr) < 0) throw ImageError("it cannot be decoded");
}

void Decoder::send(AVPacket* packet, std::int64_t number) {
  if (packet != nullptr) packet->pts = number;
  if (avcodec_send_packet(context_.get(), packet) < 0) ++failures_;
}

Owned<AVFrame> Decoder::receive() {
  constexpr int kMostFailures = 64;  // Each of its threads may have some to report.
  Owned<AVFrame> frame = allocated(av_frame_alloc());
  for (int tries = 0; tries < kMostFailures; ++tries, ++failures_) {
    const int status = avcodec_receive_frame(context_.get(), frame.get());
    if (status == 0) return frame;
    if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) break;
  }
  return nullptr;
}

void Decoder::forget() {
  avcodec_flush_buffers(context_.get());
}

bool is_marked_as_damaged(const AVFrame& frame) {
  return frame.decode_error_flags != 0 || (frame.flags & AV_FRAME_FLAG_CORRUPT) != 0;
}

Inspection inspect(PacketReader reader, std::int64_t packets) {
  Decoder decoder(reader.stream(), 1);
  Inspection found;
  for (std::int64_t number = 0;; ++number) {
    AVPacket* packet = number < packets ? reader.next() : nullptr;
    const std::int64_t faults = decoder.failures() + decoder_errors();
    decoder.send(packet, number);
    while (const Owned<AVFrame> frame = decoder.receive()) {
      if (frame->pts < 0 || frame->pts >= packets) continue;
      found.shown.push_back(frame->pts);
      if (is_marked_as_damaged(*frame)) found.damaged.push_back(frame->pts);
    }
    if (packet == nullptr) return found;
    if (decoder.failures() + decoder_errors() > faults) found.damaged.push_back(number);
  }
}

}  // namespace hmax::video
