#include "extraction/early_writer.h"

namespace hmax {
namespace {

constexpr double kLeastBytes = 4 << 20;
constexpr std::int64_t kStrideValues = 1 << 18;

}  // namespace

bool EarlyWriter::pays(FileFormat format, double size_bytes) {
  using enum FileFormat;
  return size_bytes >= kLeastBytes && format != mat && format != h5 && format != hdf5;
}

EarlyWriter::EarlyWriter(const Features& features, const Output& output)
    : rows_(features.rows()), stride_(kStrideValues / (total_width(features.fields()) + 1) + 1) {
  // Where no thread can be had, the work is done in `commit`.
  writing_ = std::async(std::launch::async | std::launch::deferred, [this, &features, &output] {
    write_features(features, output, [this](std::int64_t rows) { await(rows); });
  });
}

EarlyWriter::~EarlyWriter() {
  announce(kAbandoned);
}

void EarlyWriter::arrive(std::int64_t rows) {
  if (rows >= available_ + stride_) announce(rows);
}

bool EarlyWriter::commit() {
  announce(rows_ + 1);
  try {
    writing_.get();
    return true;
  } catch (const Error&) {
    return false;
  }
}

void EarlyWriter::announce(std::int64_t rows) {
  const std::scoped_lock lock(mutex_);
  available_ = rows;
  changed_.notify_one();
}

void EarlyWriter::await(std::int64_t rows) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return available_ >= rows || available_ == kAbandoned; });
  if (available_ == kAbandoned) throw Error("the file is no longer wanted");
}

}  // namespace hmax
