#include "extraction/early_writer.h"

#include <utility>

namespace hmax {
namespace {

constexpr double kLeastBytes = 4 << 20;
constexpr std::int64_t kStrideValues = 1 << 18;

}  // namespace

bool EarlyWriter::pays(const std::filesystem::path& path, double size_bytes) {
  using enum FileFormat;
  const std::optional<FileFormat> format = format_of(path);
  return size_bytes >= kLeastBytes && format != mat && format != h5 && format != hdf5;
}

EarlyWriter::EarlyWriter(FeatureTable table, const std::filesystem::path& path)
    : table_(std::move(table)), stride_(kStrideValues / (total_width(table_.fields) + 1) + 1) {
  table_.read = [this, read = std::move(table_.read)](std::int64_t row, std::int64_t column,
                                                      std::span<float> values) {
    await(row + 1);
    read(row, column, values);
  };
  table_.provenance = [this, provenance = std::move(table_.provenance)] {
    await(table_.rows + 1);
    return provenance();
  };
  // Where no thread can be had, the work is done in `commit`.
  writing_ = std::async(std::launch::async | std::launch::deferred,
                        [this, path] { return std::make_unique<FeatureWriter>(table_, path); });
}

EarlyWriter::~EarlyWriter() {
  announce(kAbandoned);
}

void EarlyWriter::arrive(std::int64_t rows) {
  if (rows >= available_ + stride_) announce(rows);
}

bool EarlyWriter::commit(Durability durability) {
  announce(table_.rows + 1);
  std::unique_ptr<FeatureWriter> writer;
  try {
    writer = writing_.get();
  } catch (const Error&) {
    return false;
  }
  writer->commit(durability);
  return true;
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
