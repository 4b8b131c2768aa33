#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

#include <array>
#include <mutex>

#include "core/message.h"
#include "hmax/error.h"
#include "sources/containers/archive_reader.h"
#include "system/plain_locale.h"

namespace hmax {
namespace {

constexpr std::int64_t kBlockBytes = 512;

/// One pass over a tar file, from a header on.
class TarCursor {
 public:
  TarCursor(const std::string& path, std::int64_t start)
      : file_(File::open(path)), size_(file_.size()), start_(start), position_(start) {
    // libarchive does not test gzip's checksum, so zlib unpacks that.
    std::array<unsigned char, 2> magic{};
    if (start == 0 && size_ >= 2) file_.read_at(0, std::as_writable_bytes(std::span(magic)));
    if (magic[0] == 0x1F && magic[1] == 0x8B) gzip_.reset(gzopen(path.c_str(), "rbe"));
    archive_read_support_format_tar(tar_.get());
    if (start == 0) {
      archive_read_support_filter_bzip2(tar_.get());
      archive_read_support_filter_xz(tar_.get());
      archive_read_support_filter_zstd(tar_.get());
    }
    if (archive_read_open2(tar_.get(), this, nullptr, fill, skip, nullptr) != ARCHIVE_OK)
      throw ImageError("it is not a tar archive, or it is damaged");
  }
  TarCursor(const TarCursor&) = delete;
  TarCursor& operator=(const TarCursor&) = delete;
  ~TarCursor() = default;

  bool is_compressed() const {
    return gzip_ || archive_filter_code(tar_.get(), 0) != ARCHIVE_FILTER_NONE;
  }
  bool ran_out() const { return ran_out_; }
  /// Of the latest header, among the unpacked bytes; -1 before the first.
  std::int64_t place() const { return place_; }

  /// Null at the end.
  archive_entry* next() {
    [[maybe_unused]] const PlainLocale locale;
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(tar_.get(), &entry);
    place_ = start_ + archive_read_header_position(tar_.get());
    if (status == ARCHIVE_EOF) return nullptr;
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) fail();
    return entry;
  }

  std::size_t read(std::span<std::byte> bytes) {
    const la_ssize_t count = archive_read_data(tar_.get(), bytes.data(), bytes.size());
    if (count < 0) fail();
    return count;
  }

  /// After the last member: looks for the empty block that marks the end, and gzip's checksum.
  void check_end() {
    if (start_ + archive_filter_bytes(tar_.get(), 0) < place_ + kBlockBytes) {
      ran_out_ = true;
      fail();
    }
    la_ssize_t count = 0;
    while (gzip_ && (count = unpack()) > 0) continue;
    if (count < 0) fail();
  }

 private:
  struct Close {
    void operator()(archive* tar) const { archive_read_free(tar); }
    void operator()(gzFile_s* gzip) const { gzclose(gzip); }
  };

  [[noreturn]] void fail() const {
    throw ImageError(ran_out_ ? "the archive is cut short" : "the archive is damaged");
  }

  la_ssize_t unpack() {
    const int count = gzread(gzip_.get(), buffer_.data(), buffer_.size());
    int error = Z_OK;
    gzerror(gzip_.get(), &error);
    ran_out_ = count <= 0 && (error == Z_OK || error == Z_BUF_ERROR);
    return count == 0 && error != Z_OK ? -1 : count;
  }

  static la_ssize_t fill(archive* /*tar*/, void* self, const void** bytes) {
    auto& cursor = *static_cast<TarCursor*>(self);
    *bytes = cursor.buffer_.data();
    if (cursor.gzip_) return cursor.unpack();
    const auto count =
        std::min<std::int64_t>(cursor.size_ - cursor.position_, std::ssize(cursor.buffer_));
    try {
      cursor.file_.read_at(cursor.position_, std::span(cursor.buffer_).first(count));
    } catch (const Error&) {
      return -1;
    }
    cursor.position_ += count;
    cursor.ran_out_ = count == 0;
    return count;
  }

  static la_int64_t skip(archive* /*tar*/, void* self, la_int64_t wanted) {
    auto& cursor = *static_cast<TarCursor*>(self);
    const std::int64_t count = cursor.gzip_ ? 0 : std::min(wanted, cursor.size_ - cursor.position_);
    cursor.position_ += count;
    return count;
  }

  File file_;
  std::int64_t size_;
  std::int64_t start_;
  std::int64_t position_;
  std::int64_t place_ = -1;
  bool ran_out_ = false;
  std::array<std::byte, 16 << 10> buffer_{};
  std::unique_ptr<gzFile_s, Close> gzip_;
  std::unique_ptr<archive, Close> tar_{archive_read_new()};
};

std::optional<ArchiveReader::Member> member_of(archive_entry* entry, std::int64_t place) {
  using enum ArchiveReader::Member::Link;
  const char* name = archive_entry_pathname(entry);
  ArchiveReader::Member member{name != nullptr ? name : "", archive_entry_size(entry), place};
  const char* hard = archive_entry_hardlink(entry);
  if (const char* target = hard != nullptr ? hard : archive_entry_symlink(entry)) {
    member.link = hard != nullptr ? from_the_root : from_its_folder;
    member.target = target;
  }
  if (member.link == none && archive_entry_filetype(entry) != AE_IFREG) return std::nullopt;
  return member;
}

class TarReader final : public ArchiveReader {
 public:
  explicit TarReader(std::string path) : path_(std::move(path)) {}

  std::string list(const std::function<void(Member, const Read&)>& visit) override {
    TarCursor cursor(path_, 0);
    can_seek_ = !cursor.is_compressed();
    std::int64_t members = 0;
    try {
      while (archive_entry* entry = cursor.next()) {
        if (std::optional<Member> member = member_of(entry, cursor.place())) {
          ++members;
          visit(std::move(*member), [&](auto bytes) { return cursor.read(bytes); });
        }
      }
      cursor.check_end();
    } catch (const ImageError& error) {
      if (!can_seek_ && !cursor.ran_out())
        throw ImageError("its compressed data are damaged, and any member may be affected");
      return text(error.what(), ", and holds no more than ", counted(members, "file"));
    }
    return {};
  }

  bool can_seek() const override { return can_seek_; }

  void read(std::int64_t place, const std::function<void(const Read&)>& use) override {
    if (can_seek_) return read_with(*std::make_unique<TarCursor>(path_, place), place, use);
    const std::scoped_lock lock(mutex_);
    std::unique_ptr<TarCursor> cursor = std::move(stream_);  // It is dropped if it fails.
    if (!cursor || cursor->place() >= place) cursor = std::make_unique<TarCursor>(path_, 0);
    read_with(*cursor, place, use);
    stream_ = std::move(cursor);
  }

  void rest() override {
    const std::scoped_lock lock(mutex_);
    stream_.reset();
  }

 private:
  static void read_with(TarCursor& cursor, std::int64_t place,
                        const std::function<void(const Read&)>& use) {
    while (cursor.place() != place) {
      if (cursor.next() == nullptr || cursor.place() > place)
        throw ImageError("the archive has changed");
    }
    use([&](auto bytes) { return cursor.read(bytes); });
  }

  std::string path_;
  bool can_seek_ = false;
  std::mutex mutex_;
  std::unique_ptr<TarCursor> stream_;
};

}  // namespace

std::unique_ptr<ArchiveReader> open_tar(const std::string& path) {
  return std::make_unique<TarReader>(path);
}

}  // namespace hmax
