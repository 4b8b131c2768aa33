#include "video/module/packets.h"

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "hmax/error.h"

namespace hmax::video {
namespace {

/// Of several tracks, one that moves, then one that is marked as the default, then the largest.
int choose_track(const std::string& path, const AVFormatContext& container) {
  std::vector<const AVStream*> tracks;
  for (const AVStream* stream : std::span(container.streams, container.nb_streams)) {
    const bool is_cover = (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0;
    if (stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO && !is_cover) tracks.push_back(stream);
  }
  if (tracks.empty()) throw ImageError("it holds no video");
  const auto merit = [&](const AVStream* track) {
    PacketReader reader(path, track->index);
    const bool moves = reader.next() != nullptr && reader.next() != nullptr;
    return std::tuple(moves, track->disposition & AV_DISPOSITION_DEFAULT,
                      std::int64_t{track->codecpar->width} * track->codecpar->height);
  };
  return std::ranges::max(tracks, {}, merit)->index;
}

}  // namespace

PacketReader::PacketReader(const std::string& path, std::optional<int> track) {
  AVDictionary* options = nullptr;
  av_dict_set(&options, "protocol_whitelist", "file", 0);
  AVFormatContext* opened = nullptr;
  avformat_open_input(&opened, path.c_str(), nullptr, &options);
  av_dict_free(&options);
  container_.reset(opened);
  const std::int64_t errors = container_errors();
  if (!container_ || avformat_find_stream_info(opened, nullptr) < 0 ||
      std::cmp_greater_equal(track.value_or(-1), opened->nb_streams)) {
    throw ImageError("it is not a video, or it is damaged or cut short");
  }
  met_damage_ = container_errors() > errors;  // That call has read ahead.
  stream_ = opened->streams[track ? *track : choose_track(path, *opened)];
}

AVPacket* PacketReader::next() {
  const std::int64_t errors = container_errors();
  for (AVPacket* packet = packet_.get();;) {
    av_packet_unref(packet);
    const int status = av_read_frame(container_.get(), packet);
    latest_is_damaged_ = container_errors() > errors;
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

}  // namespace hmax::video
