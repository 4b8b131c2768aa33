#include "video/module/ffmpeg.h"

#include <atomic>
#include <mutex>
#include <string_view>

namespace hmax::video {
namespace {

std::mutex counters_mutex;
int counters = 0;
std::atomic<std::int64_t> complaints_of_decoders;
thread_local std::int64_t errors_of_containers;
thread_local std::int64_t errors_of_decoders;

void count(void* source, int level, const char* format, va_list /*arguments*/) {
  const std::string_view message = format;
  // H.264 was told to forget a frame that it never had, as one from before a cut.
  if (message.starts_with("mmco: unref short")) return;
  // The first member of whatever logs is its class.
  const bool is_decoder =
      source != nullptr && *static_cast<AVClass**>(source) == avcodec_get_class();
  const bool is_error = level <= AV_LOG_ERROR || message.starts_with("concealing");
  if (is_error) ++(is_decoder ? errors_of_decoders : errors_of_containers);
  if (is_decoder && (is_error || level <= AV_LOG_WARNING)) ++complaints_of_decoders;
}

}  // namespace

ErrorCounter::ErrorCounter() {
  const std::scoped_lock lock(counters_mutex);
  ++counters;
  av_log_set_callback(count);
}

ErrorCounter::~ErrorCounter() {
  const std::scoped_lock lock(counters_mutex);
  if (--counters == 0) av_log_set_callback(av_log_default_callback);
}

std::int64_t decoder_complaints() {
  return complaints_of_decoders;
}

std::int64_t decoder_errors() {
  return errors_of_decoders;
}

std::int64_t container_errors() {
  return errors_of_containers;
}

}  // namespace hmax::video
