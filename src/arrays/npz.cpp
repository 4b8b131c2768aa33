#include "arrays/npz.h"

#include <zip.h>

#include <algorithm>
#include <deque>
#include <exception>
#include <limits>
#include <utility>

#include "arrays/npy.h"
#include "hmax/error.h"

namespace hmax {
namespace {

using Zip = std::unique_ptr<zip_t, decltype(&zip_discard)>;

constexpr std::string_view kSuffix = ".npy";
constexpr zip_uint16_t kDosEpoch = 1 << 5 | 1;  // 1 January 1980.

/// A libzip callback. Exceptions cannot cross C code, so they wait in `failure`.
class ZipSource {
 public:
  explicit ZipSource(std::exception_ptr& failure) : failure_(&failure) {}
  virtual ~ZipSource() = default;

  zip_source_t* create() { return zip_source_function_create(dispatch, this, nullptr); }

 protected:
  zip_int64_t report(int code) {
    code_ = code;
    return -1;
  }

 private:
  virtual zip_int64_t handle(zip_source_cmd_t command, void* data, zip_uint64_t size) = 0;

  static zip_int64_t dispatch(void* self, void* data, zip_uint64_t size, zip_source_cmd_t command) {
    auto& source = *static_cast<ZipSource*>(self);
    if (command == ZIP_SOURCE_ERROR) {
      const zip_error_t error{.zip_err = source.code_,
                              .sys_err = source.code_ == ZIP_ER_READ ? ENOENT : 0};
      return zip_error_to_data(&error, data, size);
    }
    try {
      return source.handle(command, data, size);
    } catch (...) {
      *source.failure_ = std::current_exception();
      return source.report(ZIP_ER_INTERNAL);
    }
  }

  std::exception_ptr* failure_;
  int code_ = ZIP_ER_OK;
};

/// Feeds one array to libzip. It asks nothing of the array until its turn comes.
class EntrySource : public ZipSource {
 public:
  EntrySource(const ArraySource& array, std::exception_ptr& failure)
      : ZipSource(failure), array_(&array) {}

 private:
  zip_int64_t handle(zip_source_cmd_t command, void* data, zip_uint64_t size) override {
    if (command == ZIP_SOURCE_SUPPORTS) return ZIP_SOURCE_SUPPORTS_READABLE;
    if (command != ZIP_SOURCE_STAT && command != ZIP_SOURCE_READ) return 0;
    NpyEncoder& encoder = encoder_ ? *encoder_ : encoder_.emplace(*array_);
    if (command == ZIP_SOURCE_STAT) {
      auto* status = static_cast<zip_stat_t*>(data);
      zip_stat_init(status);
      status->size = encoder.size_bytes();
      status->valid = ZIP_STAT_SIZE;
      return sizeof(zip_stat_t);
    }
    if (piece_.empty()) piece_ = encoder.next();
    const std::size_t count = std::min<std::size_t>(size, piece_.size());
    std::copy_n(piece_.begin(), count, static_cast<std::byte*>(data));
    piece_ = piece_.subspan(count);
    return static_cast<zip_int64_t>(count);
  }

  const ArraySource* array_;
  std::optional<NpyEncoder> encoder_;
  std::span<const std::byte> piece_;
};

/// An empty archive that libzip rewrites into an OutputFile.
class Destination : public ZipSource {
 public:
  Destination(OutputFile& file, std::exception_ptr& failure) : ZipSource(failure), file_(&file) {}

 private:
  zip_int64_t handle(zip_source_cmd_t command, void* data, zip_uint64_t size) override {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_WRITABLE;
      case ZIP_SOURCE_STAT:  // How a source tells libzip that there is no archive yet.
        return report(ZIP_ER_READ);
      case ZIP_SOURCE_WRITE:
        file_->write({static_cast<const std::byte*>(data), size});
        end_ = std::max(end_, file_->position());
        return static_cast<zip_int64_t>(size);
      case ZIP_SOURCE_TELL_WRITE:
        return file_->position();
      case ZIP_SOURCE_SEEK_WRITE: {
        const zip_int64_t to =
            zip_source_seek_compute_offset(file_->position(), end_, data, size, nullptr);
        if (to < 0) return report(ZIP_ER_INVAL);
        file_->seek(to);
        return 0;
      }
      default:
        return 0;
    }
  }

  OutputFile* file_;
  std::int64_t end_ = 0;
};

/// Takes over `source`. Null on failure.
Zip open_zip(zip_source_t* source, int flags) {
  Zip zip(source ? zip_open_from_source(source, flags, nullptr) : nullptr, zip_discard);
  if (!zip) zip_source_free(source);
  return zip;
}

/// The unpacked bytes of one entry.
class EntryReader {
 public:
  EntryReader(zip_t* zip, const zip_stat_t& status, std::string name)
      : zip_(zip), status_(status), name_(std::move(name)) {
    reopen();
  }

  void read(std::int64_t offset, std::span<std::byte> bytes) {
    if (offset != position_) seek(offset);
    position_ = kLost;
    const auto end = offset + std::ssize(bytes);
    std::byte beyond{};  // libzip compares the checksum only on reading past the end.
    check(zip_fread(file_.get(), bytes.data(), bytes.size()) == std::ssize(bytes) &&
          (std::cmp_less(end, status_.size) || zip_fread(file_.get(), &beyond, 1) == 0));
    if (std::cmp_less(end, status_.size)) position_ = end;
  }

 private:
  static constexpr std::int64_t kLost = std::numeric_limits<std::int64_t>::max();

  void check(bool succeeded) const {
    if (!succeeded) throw UsageError(name_ + ": the data are damaged");
  }

  void reopen() {
    file_.reset(zip_fopen_index(zip_, status_.index, 0));
    if (!file_) throw UsageError(name_ + ": " + zip_strerror(zip_));
    position_ = 0;
  }

  void seek(std::int64_t offset) {
    constexpr std::int64_t kPieceBytes = 1 << 16;
    if (offset < position_) reopen();
    if (status_.comp_method == ZIP_CM_STORE && offset - position_ > kPieceBytes)
      return check(zip_fseek(file_.get(), offset, SEEK_SET) == 0);
    std::vector<std::byte> passed(std::min(offset - position_, kPieceBytes));
    while (position_ < offset)
      read(position_, std::span(passed).first(std::min(offset - position_, kPieceBytes)));
  }

  zip_t* zip_;
  zip_stat_t status_;
  std::string name_;
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file_{nullptr, zip_fclose};
  std::int64_t position_ = 0;  ///< kLost at the end, or after a failure.
};

class NpzArchive : public ArrayFile {
 public:
  NpzArchive(zip_source_t* source, zip_uint64_t size_bytes, std::string name)
      : zip_(open_zip(source, ZIP_RDONLY)), size_bytes_(size_bytes), name_(std::move(name)) {
    if (!zip_) throw UsageError(name_ + ": this is not an .npz file, or it is cut short");
    for (zip_int64_t i = 0; i < zip_get_num_entries(zip_.get(), 0); ++i) {
      const char* found = zip_get_name(zip_.get(), i, 0);
      const std::string_view entry = found ? found : "";
      if (entry.ends_with(kSuffix))
        names_.emplace_back(entry.substr(0, entry.size() - kSuffix.size()));
    }
  }

  const std::string& name() const override { return name_; }
  const std::vector<std::string>& names() const override { return names_; }

 private:
  std::unique_ptr<ArrayReader> open_existing(const std::string& array) const override {
    const std::string where = name_ + ": " + array;
    const std::string entry = array + std::string(kSuffix);
    zip_stat_t status;
    if (zip_stat(zip_.get(), entry.c_str(), 0, &status) != 0)
      throw UsageError(where + ": " + zip_strerror(zip_.get()));
    const bool stored = status.comp_method == ZIP_CM_STORE;
    const zip_uint64_t ratio = stored ? 1 : kBestDeflateRatio;
    if (status.comp_size > size_bytes_ || status.size > status.comp_size * ratio) {
      throw UsageError(where + ": it declares more than the file holds");
    }
    const auto reader = std::make_shared<EntryReader>(zip_.get(), status, where);
    return open_npy({[reader](std::int64_t offset, auto bytes) { reader->read(offset, bytes); },
                     stored ? NumberBytes::Kind::checksummed : NumberBytes::Kind::compressed},
                    static_cast<std::int64_t>(status.size), where);
  }

  Zip zip_;
  zip_uint64_t size_bytes_;
  std::string name_;
  std::vector<std::string> names_;
};

}  // namespace

void write_npz(OutputFile& file, std::span<const ArraySource> arrays, Compression compression) {
  std::exception_ptr failure;
  Destination destination(file, failure);
  std::deque<EntrySource> entries;
  Zip zip = open_zip(destination.create(), ZIP_CREATE | ZIP_TRUNCATE);
  const auto check = [&](bool succeeded) {
    if (failure) std::rethrow_exception(failure);
    if (succeeded) return;
    throw Error("cannot write " + file.path().string() + ": " +
                (zip ? zip_strerror(zip.get()) : "libzip cannot start an archive"));
  };
  check(zip != nullptr);
  for (const ArraySource& array : arrays) {
    zip_source_t* source = entries.emplace_back(array, failure).create();
    const std::string entry = array.name + std::string(kSuffix);
    const zip_int64_t index = zip_file_add(zip.get(), entry.c_str(), source, ZIP_FL_ENC_UTF_8);
    if (index < 0) zip_source_free(source);
    check(index >= 0);
    const bool stored = compression == Compression::none;
    check(zip_set_file_compression(zip.get(), index, stored ? ZIP_CM_STORE : ZIP_CM_DEFLATE,
                                   stored ? 0 : 6) == 0);
    check(zip_file_set_dostime(zip.get(), index, 0, kDosEpoch, 0) == 0);
  }
  check(zip_close(zip.get()) == 0);
  std::ignore = zip.release();  // Closing has freed it.
}

std::unique_ptr<ArrayFile> open_npz(const std::filesystem::path& path) {
  const std::int64_t size = File::open(path).size();
  return std::make_unique<NpzArchive>(zip_source_file_create(path.string().c_str(), 0, -1, nullptr),
                                      size, path.string());
}

std::unique_ptr<ArrayFile> open_npz(std::span<const std::byte> bytes, const std::string& name) {
  return std::make_unique<NpzArchive>(
      zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr), bytes.size(), name);
}

}  // namespace hmax
