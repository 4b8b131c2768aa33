#include <algorithm>
#include <cerrno>

#include "arrays/hdf5_file.h"
#include "arrays/hdf5_handle.h"
#include "system/unicode.h"

namespace hmax {
namespace {

using hdf5::Handle;
using Sides = std::vector<hsize_t>;

constexpr std::int64_t kPieceNumbers = 1 << 18;
constexpr std::int64_t kPieceStrings = 1 << 10;

Handle type_of(Element element) {
  if (element == Element::float32) return Handle(H5Tcopy(H5T_IEEE_F32LE));
  if (element == Element::float64) return Handle(H5Tcopy(H5T_IEEE_F64LE));
  if (element == Element::int32) return Handle(H5Tcopy(H5T_STD_I32LE));
  const Handle type(H5Tcopy(H5T_C_S1));
  H5Tset_size(*type, H5T_VARIABLE);
  H5Tset_cset(*type, H5T_CSET_UTF8);
  return type;
}

/// With no sides, that of a scalar.
Handle space_of(const Sides& sides) {
  return Handle(H5Screate_simple(static_cast<int>(sides.size()), sides.data(), nullptr));
}

/// Some elements of an array of text, as HDF5 takes them.
class Strings {
 public:
  Strings(const ArraySource& array, std::int64_t first, std::int64_t count)
      : values_(count), starts_(count) {
    for (std::int64_t i = 0; i < count; ++i) {
      values_[i] = valid_utf8(array.text(first + i));
      starts_[i] = values_[i].c_str();
    }
  }
  const void* data() const { return static_cast<const void*>(starts_.data()); }

 private:
  std::vector<std::string> values_;
  std::vector<const char*> starts_;
};

void write_attribute(const Handle& file, const ArraySource& array, const std::string& file_name) {
  const std::size_t slash = array.name.find('/');
  const std::string group = slash == std::string::npos ? "/" : array.name.substr(0, slash);
  if (H5Lexists(*file, group.c_str(), H5P_DEFAULT) == 0) {
    const Handle creation(H5Pcreate(H5P_GROUP_CREATE));
    H5Pset_obj_track_times(*creation, false);
    const Handle created(H5Gcreate2(*file, group.c_str(), H5P_DEFAULT, *creation, H5P_DEFAULT));
  }
  const Handle type = type_of(Element::text);
  const Handle attribute(H5Acreate_by_name(
      *file, group.c_str(), array.name.substr(slash + 1).c_str(), *type,
      *space_of({array.shape.begin(), array.shape.end()}), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  hdf5::check_written(
      H5Awrite(*attribute, *type, Strings(array, 0, element_count(array.shape)).data()), file_name);
}

class DatasetWriter {
 public:
  DatasetWriter(const Handle& file, const ArraySource& array, std::string file_name)
      : array_(&array),
        file_name_(std::move(file_name)),
        type_(type_of(array.element)),
        sides_(array.shape.begin(), array.shape.end()) {
    const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
    H5Pset_obj_track_times(*creation, false);
    dataset_ = Handle(H5Dcreate2(*file, array.name.c_str(), *type_, *space_of(sides_), H5P_DEFAULT,
                                 *creation, H5P_DEFAULT));
    hdf5::check_written(*dataset_, file_name_);
  }

  void write() const {
    const std::int64_t total = element_count(array_->shape);
    if (total == 0) return;
    const std::int64_t rows = sides_.empty() ? 1 : array_->shape[0];
    const std::int64_t width = total / rows;
    const bool is_text = array_->element == Element::text;
    const std::int64_t step = divide_up(is_text ? kPieceStrings : kPieceNumbers, width);
    for (std::int64_t row = 0; row < rows; row += step) {
      const std::int64_t count = std::min(step, rows - row);
      is_text ? write_text(row, count, width) : write_numbers(row, count, width);
    }
    hdf5::check_written(H5Dflush(*dataset_), file_name_);
  }

 private:
  void write_numbers(std::int64_t row, std::int64_t count, std::int64_t width) const {
    std::vector<std::byte> bytes(count * width * array_->element_bytes());
    array_->numbers(row * width, bytes);
    write_rows(row, count, bytes.data());
  }

  void write_text(std::int64_t row, std::int64_t count, std::int64_t width) const {
    write_rows(row, count, Strings(*array_, row * width, count * width).data());
  }

  void write_rows(std::int64_t row, std::int64_t count, const void* values) const {
    const Handle whole = space_of(sides_);
    Sides sides = sides_;
    if (!sides.empty()) {
      Sides start(sides.size());
      start[0] = row;
      sides[0] = count;
      H5Sselect_hyperslab(*whole, H5S_SELECT_SET, start.data(), nullptr, sides.data(), nullptr);
    }
    errno = 0;
    hdf5::check_written(H5Dwrite(*dataset_, *type_, *space_of(sides), *whole, H5P_DEFAULT, values),
                        file_name_);
  }

  const ArraySource* array_;
  std::string file_name_;
  Handle type_;
  Sides sides_;
  Handle dataset_;
};

}  // namespace

void write_hdf5(OutputFile& file, std::span<const ArraySource> arrays,
                std::span<const ArraySource> attributes) {
  const std::string name = file.path().string();
  const Handle access = hdf5::file_access();
  // The oldest format limits an attribute to 64 kB.
  if (!attributes.empty()) H5Pset_libver_bounds(*access, H5F_LIBVER_V18, H5F_LIBVER_V18);
  const Handle creation(H5Pcreate(H5P_FILE_CREATE));
  H5Pset_obj_track_times(*creation, false);
  errno = 0;
  const Handle created(
      H5Fcreate(file.temporary_path().string().c_str(), H5F_ACC_TRUNC, *creation, *access));
  hdf5::check_written(*created, name);
  for (const ArraySource& array : arrays) DatasetWriter(created, array, name).write();
  for (const ArraySource& attribute : attributes) write_attribute(created, attribute, name);
  hdf5::check_written(H5Fflush(*created, H5F_SCOPE_LOCAL), name);
}

}  // namespace hmax
