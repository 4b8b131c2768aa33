// Through libzip, which reads .npz files too: libarchive cannot go to a member, but only past
// all the others.
#include <zip.h>

#include <algorithm>
#include <mutex>

#include "core/message.h"
#include "hmax/error.h"
#include "sources/containers/archive_reader.h"

namespace hmax {
namespace {

class ZipReader final : public ArchiveReader {
 public:
  explicit ZipReader(std::string path) : path_(std::move(path)) {}

  std::string list(const std::function<void(Member, const Read&)>& visit) override {
    for (zip_int64_t i = 0, count = zip_get_num_entries(zip(), 0); i < count; ++i) {
      zip_stat_t status;
      if (zip_stat_index(zip(), i, 0, &status) != 0) throw ImageError(zip_strerror(zip()));
      std::string name = status.name;
      if (name.find('/') == std::string::npos) std::ranges::replace(name, '\\', '/');  // Windows.
      if (name.ends_with('/')) continue;
      Member member{name, static_cast<std::int64_t>(status.size & INT64_MAX), i};
      member.digest = hash_bytes(bytes_of(text(name, ' ', status.size)), status.crc);
      const Read read = reader_of(i);
      if (is_link(i)) {
        constexpr std::size_t kLongestPath = 4096;
        member.link = Member::Link::from_its_folder;
        member.target.resize(kLongestPath);
        member.target.resize(read(std::as_writable_bytes(std::span(member.target))));
      }
      visit(std::move(member), read);
    }
    return {};
  }

  bool can_seek() const override { return true; }

  void read(std::int64_t place, const std::function<void(const Read&)>& use) override {
    const std::scoped_lock lock(mutex_);
    use(reader_of(place));
  }

  void rest() override {
    const std::scoped_lock lock(mutex_);
    zip_.reset();
  }

 private:
  zip_t* zip() {
    if (zip_) return zip_.get();
    File::open(path_);
    zip_.reset(zip_open(path_.c_str(), ZIP_RDONLY, nullptr));
    if (!zip_) throw ImageError("it is not a zip archive, or it is cut short");
    return zip_.get();
  }

  bool is_link(std::int64_t index) {
    zip_uint8_t system = 0;
    zip_uint32_t attributes = 0;
    zip_file_get_external_attributes(zip(), index, 0, &system, &attributes);
    constexpr zip_uint32_t kUnixLink = 0xA;  // The top four bits of its mode.
    return system == ZIP_OPSYS_UNIX && attributes >> 28 == kUnixLink;
  }

  /// It opens the member only when it is first called.
  Read reader_of(std::int64_t index) {
    return [this, index, file = std::shared_ptr<zip_file_t>()](std::span<std::byte> bytes) mutable {
      if (!file) {
        zip_file_t* opened = zip_fopen_index(zip(), index, 0);
        if (opened == nullptr) throw ImageError(text("cannot unpack it: ", zip_strerror(zip())));
        file.reset(opened, zip_fclose);
      }
      std::size_t filled = 0;
      // libzip tests the checksum only in a call that finds nothing more.
      for (zip_int64_t count = 1; count > 0 && filled < bytes.size(); filled += count) {
        count = zip_fread(file.get(), bytes.data() + filled, bytes.size() - filled);
        if (count < 0) throw ImageError(text("it is damaged: ", zip_file_strerror(file.get())));
      }
      return filled;
    };
  }

  std::string path_;
  std::mutex mutex_;
  std::unique_ptr<zip_t, decltype(&zip_discard)> zip_{nullptr, zip_discard};
};

}  // namespace

std::unique_ptr<ArchiveReader> open_zip(const std::string& path) {
  return std::make_unique<ZipReader>(path);
}

}  // namespace hmax
