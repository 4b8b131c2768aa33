#include "video/module/timeline.h"

#include <algorithm>
#include <cmath>

#include "core/message.h"
#include "hmax/error.h"
#include "video/module/picture.h"

namespace hmax::video {
namespace {

/// Nine numbers, or null.
const std::int32_t* display_matrix(const AVStream& stream) {
#if LIBAVCODEC_VERSION_INT < AV_VERSION_INT(60, 31, 0)
  const void* data = av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, nullptr);
#else
  const AVPacketSideData* side =
      av_packet_side_data_get(stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data,
                              AV_PKT_DATA_DISPLAYMATRIX);
  const void* data = side != nullptr ? side->data : nullptr;
#endif
  return static_cast<const std::int32_t*>(data);
}

/// The matrix takes the point (x, y) to (a x + c y, b x + d y).
void set_orientation(VideoFacts& facts, const AVStream& stream) {
  const std::int32_t* matrix = display_matrix(stream);
  if (matrix == nullptr) return;
  const double a = matrix[0];
  const double b = matrix[1];
  const double c = matrix[3];
  const double d = matrix[4];
  facts.transpose = std::abs(b) > std::abs(a);
  facts.flip_columns = (facts.transpose ? b : a) < 0;
  facts.flip_rows = (facts.transpose ? c : d) < 0;
}

VideoFacts facts_of(const PacketReader& reader) {
  const AVCodecParameters& stored = *reader.stream().codecpar;
  const AVRational aspect =
      av_guess_sample_aspect_ratio(&reader.container(), &reader.stream(), nullptr);
  VideoFacts facts{.extent = in_square_pixels({stored.height, stored.width}, aspect)};
  set_orientation(facts, reader.stream());
  return facts;
}

/// Whether the header promises more than the packets gave.
bool ends_early(const PacketReader& reader, std::int64_t packets, double frame_seconds) {
  const AVFormatContext& container = reader.container();
  const AVStream& stream = reader.stream();
  const auto lacks = [&](double declared_seconds, double slack_seconds) {
    return declared_seconds - reader.end_seconds() > slack_seconds;
  };
  // FFmpeg shortens the duration of a cut AVI file. Its count of frames is one of ticks.
  if (std::string_view(container.iformat->name) == "avi")
    return lacks(1.0 * stream.nb_frames * av_q2d(stream.time_base), 0.75 * frame_seconds);
  if (container.duration_estimation_method != AVFMT_DURATION_FROM_STREAM) return false;
  const double declared = 1.0 * container.duration / AV_TIME_BASE;
  return lacks(declared, packets < stream.nb_frames ? frame_seconds / 2 : 0.5 + frame_seconds);
}

}  // namespace

Timeline::Timeline(const std::string& path) {
  PacketReader reader(path);
  AVStream& stream = reader.stream();
  codec_for(stream);
  track_ = stream.index;
  facts_ = facts_of(reader);
  tick_seconds_ = av_q2d(stream.time_base);
  read_packets(reader);
  const bool is_reordered = stream.codecpar->video_delay > 0;
  if (is_reordered) find_cut_off(path);
  // Each field of an interlaced frame may have a packet of its own.
  if (stream.codecpar->codec_id == AV_CODEC_ID_H264 &&
      stream.codecpar->field_order > AV_FIELD_PROGRESSIVE) {
    find_damage(path);
    for (Packet& packet : packets_) packet.gives_frame = packet.gives_frame && packet.is_damaged;
    for (const std::int64_t packet : shown_.value_or(frames_)) packets_[packet].gives_frame = true;
  }
  put_in_order(is_reordered);
  if (frames_.empty()) throw ImageError("it has no frames");

  const AVRational rate = av_guess_frame_rate(&reader.container(), &stream, nullptr);
  const AVRational mean = stream.avg_frame_rate;
  const double usual_seconds = std::max(rate.num > 0 ? 1 / av_q2d(rate) : tick_seconds_,
                                        mean.num > 0 ? 1 / av_q2d(mean) : 0);
  set_times(usual_seconds);
  const double longest = std::max(usual_seconds, facts_.end_time / std::ssize(frames_));
  if (reader.met_damage() || ends_early(reader, std::ssize(packets_), longest)) {
    // A frame that is decoded ahead of its time may follow lost ones, and so have a wrong number.
    const std::int64_t reached = packets_.back().decoded_at;
    while (has_stamps_ && reached != AV_NOPTS_VALUE && !frames_.empty() &&
           packets_[frames_.back()].shown_at > reached && is_reordered) {
      facts_.end_time = facts_.times.back();
      facts_.times.pop_back();
      frames_.pop_back();
    }
    facts_.shortfall = text("the video is cut short or damaged: frames are missing beside the ",
                            frames_.size(), " that were found");
  }
  spread_damage();
}

void Timeline::read_packets(PacketReader& reader) {
  const bool is_vp8 = reader.stream().codecpar->codec_id == AV_CODEC_ID_VP8;
  constexpr int kVp8ShowsFrame = 0x10;
  while (const AVPacket* packet = reader.next()) {
    // A file that was trimmed keeps what its first frames need, with a mark.
    const bool is_hidden = (packet->flags & AV_PKT_FLAG_DISCARD) != 0 ||
                           (is_vp8 && (packet->data[0] & kVp8ShowsFrame) == 0);
    const bool is_key = (packet->flags & AV_PKT_FLAG_KEY) != 0;
    packets_.push_back({packet->pts, packet->dts, packet->duration, is_key, !is_hidden,
                        reader.latest_is_damaged()});
  }
  // What comes before the first key frame lacks what it builds on.
  const auto key = std::ranges::find(packets_, true, &Packet::is_key);
  if (key != packets_.begin() && key != packets_.end()) packets_.front().is_damaged = true;
}

/// Some codecs can show the frames that lead the first key frame, so the decoder is asked.
void Timeline::find_cut_off(const std::string& path) {
  constexpr std::int64_t kMostLeading = 32;
  const std::int64_t count = std::min<std::int64_t>(kMostLeading, std::ssize(packets_));
  const auto may_lead = [&](std::int64_t packet) {
    return packet < count && (packets_[packet].shown_at == AV_NOPTS_VALUE || leads(packet, 0));
  };
  if (!may_lead(1) || !packets_[0].is_key) return;
  const std::vector<std::int64_t> shown = inspect(PacketReader(path, track_), count).shown;
  for (std::int64_t i = 1; may_lead(i); ++i) {
    Packet& packet = packets_[i];
    packet.is_cut_off = std::ranges::count(shown, i) == 0;
    packet.gives_frame = packet.gives_frame && !packet.is_cut_off;
    if (!packet.is_cut_off && !leads(i, 0)) break;
  }
}

void Timeline::put_in_order(bool is_reordered) {
  std::int64_t latest = AV_NOPTS_VALUE;
  has_stamps_ = true;
  for (std::int64_t i = 0; i < std::ssize(packets_); ++i) {
    const Packet& packet = packets_[i];
    if (!packet.gives_frame) continue;
    frames_.push_back(i);
    const bool runs_back = packet.decoded_at != AV_NOPTS_VALUE && packet.decoded_at < latest;
    has_stamps_ = has_stamps_ && packet.shown_at != AV_NOPTS_VALUE && !runs_back;
    latest = std::max(latest, packet.decoded_at);
  }
  const auto shown_at = [&](std::int64_t packet) { return packets_[packet].shown_at; };
  std::vector<std::int64_t> sorted = frames_;
  std::ranges::sort(sorted, {}, shown_at);
  has_stamps_ = has_stamps_ && std::ranges::adjacent_find(sorted, {}, shown_at) == sorted.end();
  // What was copied out of an AVI file has stamps, but those of decoding.
  has_stamps_ = has_stamps_ && !(is_reordered && sorted == frames_);
  if (has_stamps_) frames_ = std::move(sorted);
  for (std::int64_t key = 0; const std::int64_t packet : frames_) {
    if (packets_[packet].is_key) key = packet;
    packets_[packet].key = key;
  }
}

/// Without stamps, the times of decoding have the same steps; failing those, all steps are usual.
void Timeline::set_times(double usual_seconds) {
  std::vector<std::int64_t> ticks;
  ticks.reserve(frames_.size());
  for (const std::int64_t packet : frames_)
    ticks.push_back(has_stamps_ ? packets_[packet].shown_at : packets_[packet].decoded_at);
  const bool rise = ticks[0] != AV_NOPTS_VALUE &&
                    std::ranges::adjacent_find(ticks, std::greater_equal()) == ticks.end();
  std::vector<double>& times = facts_.times;
  for (std::size_t i = 0; i < ticks.size(); ++i)
    times.push_back(rise ? (1.0 * ticks[i] - ticks[0]) * tick_seconds_ : i * usual_seconds);
  const double stated = 1.0 * packets_[frames_.back()].duration * tick_seconds_;
  const double step = times.size() > 1 ? times.back() - times.end()[-2] : usual_seconds;
  facts_.end_time = times.back() + (has_stamps_ && stated > 0 ? stated : step);
  // Coarse ticks are the frames themselves, and exact.
  facts_.time_error = tick_seconds_ <= 1e-3 ? tick_seconds_ / 2 : 0;
}

std::int64_t Timeline::frame_of(std::int64_t packet) const {
  if (packet < 0 || packet >= std::ssize(packets_)) return -1;
  const auto shown_at = [&](std::int64_t other) { return packets_[other].shown_at; };
  const auto found = std::ranges::lower_bound(frames_, shown_at(packet), {}, shown_at);
  return found != frames_.end() && *found == packet ? found - frames_.begin() : -1;
}

std::int64_t Timeline::key_packet_of(std::int64_t frame) const {
  return has_stamps_ ? packet_of(frame).key : 0;
}

bool Timeline::leads(std::int64_t packet, std::int64_t key) const {
  return packet < std::ssize(packets_) && packets_[packet].shown_at != AV_NOPTS_VALUE &&
         packets_[packet].shown_at < packets_[key].shown_at;
}

void Timeline::find_damage(const std::string& path) {
  if (shown_) return;
  Inspection found = inspect(PacketReader(path, track_), std::ssize(packets_));
  for (const std::int64_t packet : found.damaged)
    packets_[packet].is_damaged = !packets_[packet].is_cut_off;
  shown_ = std::move(found.shown);
  spread_damage();
}

/// Damage lasts until a sound key frame, and reaches the frames that follow it but show before it.
void Timeline::spread_damage() {
  bool lasts = false;
  std::int64_t healed_at = AV_NOPTS_VALUE;
  for (Packet& packet : packets_) {
    if (packet.is_key) {
      healed_at = lasts ? packet.shown_at : AV_NOPTS_VALUE;
      lasts = false;
    }
    const bool leads = packet.shown_at < healed_at;
    lasts = lasts || (packet.is_damaged && !leads);
    packet.is_damaged = packet.is_damaged || lasts || leads;
  }
  const auto first = std::ranges::find(packets_, true, &Packet::is_damaged) - packets_.begin();
  const std::vector<std::int64_t>& order = shown_ ? *shown_ : frames_;
  const auto is_late = [&](std::int64_t packet) { return packet >= first; };
  sound_frames_ = std::ranges::find_if(order, is_late) - order.begin();
}

bool Timeline::is_damaged(std::int64_t frame) const {
  return has_stamps_ ? packet_of(frame).is_damaged : frame >= sound_frames_;
}

}  // namespace hmax::video
