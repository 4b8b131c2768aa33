#include "extraction/journal.h"

#include <array>
#include <cassert>
#include <cstring>

#include "hmax/error.h"
#include "system/output_file.h"

namespace hmax {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view kMagic = "hmax-partial-v1\n";

/// Between the magic and the description.
struct Header {
  std::int64_t width = 0;
  std::int64_t description_bytes = 0;
  Hash checksum;  ///< Of the description, seeded with the width.
};

/// Before the values of a record. A Hash of both follows them.
struct RecordHead {
  Hash image;
  std::array<char, 16> device{};
};

constexpr std::int64_t kMostWaitingBytes = 1 << 20;
constexpr std::int64_t kHeaderBytes = kMagic.size() + sizeof(Header);

template <class T>
std::string_view raw(const T& value) {
  return characters_of(std::as_bytes(std::span(&value, 1)));
}

}  // namespace

fs::path Journal::path_for(const fs::path& output) {
  fs::path beside_link = output.string() + ".partial";  // Where version 1.0 put it.
  if (std::error_code ignored; fs::exists(beside_link, ignored)) return beside_link;
  return target_of(output).string() + ".partial";
}

Journal::Journal(const fs::path& output, Access access) : path_(path_for(output)), access_(access) {
  if (access == Access::write) {
    file_.emplace(File::lock(path_, output)).share_like(output, File::Owner::keeps_access);
  } else if (std::error_code ignored; fs::exists(path_, ignored)) {
    file_.emplace(File::open(path_));
  }
  if (file_) read_header();
}

Journal::~Journal() {
  if (std::error_code ignored; access_ == Access::write && records_ == 0 && !foreign_)
    fs::remove(path_, ignored);
}

void Journal::read_header() {
  const std::int64_t size = file_->size();
  std::string start(std::min(size, kHeaderBytes), 0);
  file_->read_at(0, std::as_writable_bytes(std::span(start)));
  // A power cut can leave zeros where nothing had reached the disk.
  if (start.find_first_not_of('\0') == std::string::npos) return;
  foreign_ = !kMagic.starts_with(start.substr(0, kMagic.size()));
  if (foreign_ || size < kHeaderBytes) return;
  Header header;
  std::memcpy(&header, start.data() + kMagic.size(), sizeof header);
  if (header.description_bytes < 0 || header.description_bytes > size - kHeaderBytes ||
      header.width < 0 || header.width > size) {
    return;
  }
  std::string description(header.description_bytes, 0);
  file_->read_at(kHeaderBytes, std::as_writable_bytes(std::span(description)));
  if (hash_bytes(bytes_of(description), header.width) != header.checksum) return;
  description_ = std::move(description);
  width_ = header.width;
  first_record_bytes_ = kHeaderBytes + header.description_bytes;
  records_ = (size - first_record_bytes_) / record_bytes();
}

std::int64_t Journal::record_bytes(std::int64_t width) {
  return static_cast<std::int64_t>(sizeof(RecordHead) + width * sizeof(float) + sizeof(Hash));
}

std::optional<Journal::Intact> Journal::load(std::int64_t record, std::string& bytes) const {
  bytes.resize(record_bytes());
  file_->read_at(first_record_bytes_ + record * record_bytes(),
                 std::as_writable_bytes(std::span(bytes)));
  const Hash checksum = hash_bytes(bytes_of(bytes).first(bytes.size() - sizeof(Hash)));
  if (!bytes.ends_with(raw(checksum))) return std::nullopt;
  RecordHead head;
  std::memcpy(&head, bytes.data(), sizeof head);
  head.device.back() = 0;
  return Intact{head.image, head.device.data()};
}

void Journal::scan(const Visitor& visit) const {
  std::string bytes;
  std::vector<float> row(records_ > 0 ? width_ : 0);
  for (std::int64_t record = 0; record < records_; ++record) {
    const std::optional<Intact> intact = load(record, bytes);
    if (!intact) continue;
    std::copy_n(bytes_of(bytes).begin() + sizeof(RecordHead), row.size() * sizeof(float),
                std::as_writable_bytes(std::span(row)).begin());
    visit(record, intact->image, intact->device, row);
  }
}

void Journal::Reader::read(std::int64_t record, Hash image, std::int64_t column,
                           std::span<float> values) {
  assert(column + std::ssize(values) <= journal_->width_);
  if (record >= std::ssize(checked_)) checked_.resize(2 * record + 1);
  if (!checked_[record]) {
    loaded_ = record;
    if (const auto intact = journal_->load(record, buffer_); !intact || intact->image != image)
      throw Error("a row in " + journal_->path_.string() + " was damaged after it was saved");
    checked_[record] = true;
  }
  const auto within = static_cast<std::int64_t>(sizeof(RecordHead) + column * sizeof(float));
  if (record == loaded_) {
    std::memcpy(values.data(), buffer_.data() + within, values.size_bytes());
  } else {
    journal_->file_->read_at(
        journal_->first_record_bytes_ + record * journal_->record_bytes() + within,
        std::as_writable_bytes(values));
  }
}

void Journal::start(const std::string& description, std::int64_t width) {
  file_->truncate(0);
  foreign_ = false;
  description_ = description;
  width_ = width;
  first_record_bytes_ = kHeaderBytes + std::ssize(description);
  records_ = 0;
  const Header header{width, std::ssize(description), hash_bytes(bytes_of(description), width)};
  file_->write_at(0, bytes_of(std::string(kMagic).append(raw(header)).append(description)));
}

std::int64_t Journal::append(Hash image, const std::string& device, std::span<const float> row,
                             bool more_at_hand) {
  assert(std::ssize(row) == width_);
  RecordHead head{image};
  device.copy(head.device.data(), head.device.size() - 1);
  const std::int64_t start = std::ssize(buffer_);
  const std::int64_t record = records_ + start / record_bytes();
  buffer_.append(raw(head)).append(characters_of(std::as_bytes(row)));
  buffer_.append(raw(hash_bytes(bytes_of(buffer_).subspan(start))));
  if (!more_at_hand || std::ssize(buffer_) >= kMostWaitingBytes) flush();
  return record;
}

void Journal::flush() {
  try {
    file_->write_at(first_record_bytes_ + records_ * record_bytes(), bytes_of(buffer_));
  } catch (const Error&) {
    buffer_.clear();
    records_ = (file_->size() - first_record_bytes_) / record_bytes();  // Some may have fitted.
    throw;
  }
  records_ += std::ssize(buffer_) / record_bytes();
  buffer_.clear();
  if (since_sync_.seconds() > kSyncSeconds) start_sync();
}

void Journal::start_sync() {
  if (syncing_.valid()) {
    if (syncing_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
    syncing_.get();  // Throws if the last one failed.
  }
  syncing_ = std::async(std::launch::async, [this] { file_->sync(); });
  since_sync_ = {};
}

}  // namespace hmax
