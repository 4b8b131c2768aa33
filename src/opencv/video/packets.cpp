#include "opencv/video/packets.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <span>

#include "hmax/error.h"

namespace hmax::video {
namespace {

std::mutex counters_mutex;
int counters = 0;
std::atomic<std::int64_t> complaints_of_decoders;
thread_local std::int64_t errors_of_containers;
thread_local std::int64_t errors_of_decoders;

void count(void* source, int level, const char* format, va_list /*arguments*/) {
  // The first member of whatever logs is its class.
  const bool is_decoder =
      source != nullptr && *static_cast<AVClass**>(source) == avcodec_get_class();
  const bool is_error = level <= AV_LOG_ERROR || std::string_view(format).starts_with("concealing");
  if (is_error) ++(is_decoder ? errors_of_decoders : errors_of_containers);
  if (is_decoder && (is_error || level <= AV_LOG_WARNING)) ++complaints_of_decoders;
}

struct Release {
  void operator()(AVCodecContext* decoder) const { avcodec_free_context(&decoder); }
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
};

std::unique_ptr<AVCodecContext, Release> open_decoder(const AVCodecParameters& parameters) {
  const AVCodec* codec = avcodec_find_decoder(parameters.codec_id);
  std::unique_ptr<AVCodecContext, Release> decoder(avcodec_alloc_context3(codec));
  if (!decoder || avcodec_parameters_to_context(decoder.get(), &parameters) < 0)
    throw std::bad_alloc();
  decoder->thread_count = 1;
  if (avcodec_open2(decoder.get(), codec, nullptr) < 0) throw ImageError("it cannot be decoded");
  return decoder;
}

}  // namespace

ComplaintCounter::ComplaintCounter() {
  const std::scoped_lock lock(counters_mutex);
  ++counters;
  av_log_set_callback(count);
}

ComplaintCounter::~ComplaintCounter() {
  const std::scoped_lock lock(counters_mutex);
  if (--counters == 0) av_log_set_callback(av_log_default_callback);
}

std::int64_t decoder_complaints() {
  return complaints_of_decoders;
}

std::int64_t errors_beside_decoders() {
  return errors_of_containers;
}

PacketReader::PacketReader(const std::string& path) {
  AVDictionary* options = nullptr;
  av_dict_set(&options, "protocol_whitelist", "file", 0);
  AVFormatContext* opened = nullptr;
  avformat_open_input(&opened, path.c_str(), nullptr, &options);
  av_dict_free(&options);
  container_.reset(opened);
  const std::int64_t errors = errors_of_containers;
  if (!container_ || !packet_ || avformat_find_stream_info(opened, nullptr) < 0)
    throw ImageError("it is not a video, or it is damaged or cut short");
  met_damage_ = errors_of_containers > errors;  // That call has read ahead.
  for (AVStream* stream : std::span(opened->streams, opened->nb_streams)) {
    if (stream_ == nullptr && stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO) stream_ = stream;
  }
  if (stream_ == nullptr || (stream_->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0)
    throw ImageError("it holds no video");
  if (const AVCodecID codec = stream_->codecpar->codec_id; avcodec_find_decoder(codec) == nullptr)
    throw ImageError(std::string("FFmpeg has no decoder for its codec, ") +
                     avcodec_get_name(codec));
}

AVPacket* PacketReader::next() {
  const std::int64_t errors = errors_of_containers;
  for (AVPacket* packet = packet_.get();;) {
    av_packet_unref(packet);
    const int status = av_read_frame(container_.get(), packet);
    latest_is_damaged_ = errors_of_containers > errors;
    met_damage_ = met_damage_ || latest_is_damaged_ || (status < 0 && status != AVERROR_EOF);
    if (status < 0) return nullptr;
    if (const std::int64_t start = std::max(packet->pts, packet->dts); start != AV_NOPTS_VALUE) {
      const double tick = av_q2d(container_->streams[packet->stream_index]->time_base);
      end_seconds_ = std::max(end_seconds_, (1.0 * start + packet->duration) * tick);
    }
    if (packet->stream_index != stream_->index || packet->size == 0) continue;
    latest_is_damaged_ = latest_is_damaged_ || (packet->flags & AV_PKT_FLAG_CORRUPT) != 0;
    return packet;
  }
}

Inspection inspect(const std::string& path) {
  PacketReader reader(path);
  const auto decoder = open_decoder(*reader.stream().codecpar);
  const std::unique_ptr<AVFrame, Release> frame(av_frame_alloc());
  Inspection found;
  for (std::int64_t number = 0;; ++number) {
    AVPacket* packet = reader.next();
    if (packet != nullptr) packet->pts = number;  // It comes out again with the frame.
    const std::int64_t errors = errors_of_decoders;
    const int sent = avcodec_send_packet(decoder.get(), packet);
    int status = 0;
    while ((status = avcodec_receive_frame(decoder.get(), frame.get())) == 0) {
      if (frame->pts < 0 || frame->pts > number) continue;
      found.shown.push_back(frame->pts);
      if (frame->decode_error_flags != 0 || (frame->flags & AV_FRAME_FLAG_CORRUPT) != 0)
        found.damaged.push_back(frame->pts);
    }
    if (packet == nullptr) return found;
    if (sent < 0 || status != AVERROR(EAGAIN) || errors_of_decoders > errors)
      found.damaged.push_back(number);
  }
}

}  // namespace hmax::video
