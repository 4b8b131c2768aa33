#include "arrays/mat5_bytes.h"

#include <algorithm>

#include "arrays/array.h"

namespace hmax::mat5 {
namespace {

constexpr std::int64_t kPageBytes = 1 << 16;

}  // namespace

VariableBytes::VariableBytes(const File& file, Place place)
    : file_(&file), place_(place), next_input_(place.begin) {
  if (place.compressed && inflateInit(&zlib_) != Z_OK) throw std::bad_alloc();
}

VariableBytes::~VariableBytes() {
  if (place_.compressed) inflateEnd(&zlib_);
}

std::int64_t VariableBytes::limit() const {
  return (place_.end - place_.begin) * (place_.compressed ? kBestDeflateRatio : 1);
}

void VariableBytes::start_again() {
  status_ = inflateReset(&zlib_);
  zlib_.avail_in = 0;
  next_input_ = place_.begin;
  pages_.clear();
  dropped_pages_ = 0;
}

void VariableBytes::inflate_page() {
  if (!keeps_pages_) {
    dropped_pages_ += std::ssize(pages_);
    pages_.clear();
  }
  std::vector<std::byte>& page = pages_.emplace_back(kPageBytes);
  zlib_.next_out = reinterpret_cast<Bytef*>(page.data());
  zlib_.avail_out = page.size();
  while (zlib_.avail_out > 0 && status_ == Z_OK) {
    if (zlib_.avail_in == 0) {
      input_.resize(std::min(place_.end - next_input_, kPageBytes));
      file_->read_at(next_input_, input_);
      next_input_ += std::ssize(input_);
      zlib_.next_in = reinterpret_cast<Bytef*>(input_.data());
      zlib_.avail_in = input_.size();
    }
    status_ = inflate(&zlib_, Z_NO_FLUSH);
  }
  page.resize(page.size() - zlib_.avail_out);
}

std::span<const std::byte> VariableBytes::page(std::int64_t number) {
  if (place_.compressed) {
    if (number < dropped_pages_) start_again();
    while (dropped_pages_ + std::ssize(pages_) <= number && status_ == Z_OK) inflate_page();
    number -= dropped_pages_;
    return number < std::ssize(pages_) ? pages_[number] : std::span<const std::byte>();
  }
  if (number != latest_page_) {
    pages_.resize(1);
    pages_[0].resize(std::min(limit() - number * kPageBytes, kPageBytes));
    file_->read_at(place_.begin + number * kPageBytes, pages_[0]);
    latest_page_ = number;
  }
  return pages_[0];
}

bool VariableBytes::read(std::int64_t offset, std::span<std::byte> bytes) {
  if (offset + std::ssize(bytes) > limit()) return false;
  if (!place_.compressed && std::ssize(bytes) > kPageBytes / 16) {
    file_->read_at(place_.begin + offset, bytes);
    return true;
  }
  while (!bytes.empty()) {
    const std::span<const std::byte> held = page(offset / kPageBytes);
    const std::int64_t count =
        std::min<std::int64_t>(std::ssize(held) - offset % kPageBytes, std::ssize(bytes));
    if (count <= 0) return false;
    std::copy_n(held.begin() + offset % kPageBytes, count, bytes.begin());
    bytes = bytes.subspan(count);
    offset += count;
  }
  return true;
}

bool VariableBytes::verify() {
  while (place_.compressed && status_ == Z_OK) inflate_page();
  return !place_.compressed || status_ == Z_STREAM_END;
}

}  // namespace hmax::mat5
