#include <array>
#include <cerrno>

#include "arrays/hdf5_handle.h"
#include "arrays/mat73.h"
#include "system/unicode.h"

namespace hmax {
namespace {

using hdf5::Handle;
/// As HDF5 orders the axes of a matrix: columns, then rows.
using MatrixSides = std::array<hsize_t, 2>;

constexpr hsize_t kUserBlockBytes = 512;
constexpr int kMostChunkSide = 512;

MatrixSides sides_of(Extent2 extent) {
  return {static_cast<hsize_t>(extent.width), static_cast<hsize_t>(extent.height)};
}

class Mat73Writer {
 public:
  explicit Mat73Writer(const OutputFile& output) : name_(output.path().string()) {
    const Handle access = hdf5::file_access();
    const Handle creation(H5Pcreate(H5P_FILE_CREATE));
    H5Pset_userblock(*creation, kUserBlockBytes);
    errno = 0;
    file_ = Handle(
        H5Fcreate(output.temporary_path().string().c_str(), H5F_ACC_TRUNC, *creation, *access));
    cells_ = Handle(H5Gcreate2(*file_, "#refs#", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    check(*cells_);
  }

  void write(const ArraySource& array) {
    if (array.element != Element::text) return write_numbers(array);
    if (array.shape.empty()) return write_text(file_, array.name, array.text(0));
    std::vector<hobj_ref_t> references(array.shape[0]);
    for (std::int64_t i = 0; i < array.shape[0]; ++i) {
      const std::string name = std::to_string(next_cell_++);
      write_text(cells_, name, array.text(i));
      check(H5Rcreate(&references[i], *cells_, name.c_str(), H5R_OBJECT, -1));
    }
    write_whole(file_, array.name, "cell", H5T_STD_REF_OBJ, matrix_extent(array),
                references.data());
  }

  void finish() { check(H5Fflush(*file_, H5F_SCOPE_LOCAL)); }

 private:
  void check(std::int64_t status) const { hdf5::check_written(status, name_); }

  void add_attribute(const Handle& object, const char* name, hid_t type, const void* value) const {
    const Handle space(H5Screate(H5S_SCALAR));
    const Handle attribute(H5Acreate2(*object, name, type, *space, H5P_DEFAULT, H5P_DEFAULT));
    check(H5Awrite(*attribute, type, value));
  }

  /// With `tile`, it is stored in such pieces.
  Handle create(const Handle& group, const std::string& name, const std::string& kind, hid_t type,
                std::span<const hsize_t> sides, std::optional<MatrixSides> tile = {}) const {
    const Handle space(H5Screate_simple(static_cast<int>(sides.size()), sides.data(), nullptr));
    const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
    H5Pset_obj_track_times(*creation, false);
    if (tile) H5Pset_chunk(*creation, 2, tile->data());
    const Handle dataset(
        H5Dcreate2(*group, name.c_str(), type, *space, H5P_DEFAULT, *creation, H5P_DEFAULT));
    check(*dataset);
    const Handle word(H5Tcopy(H5T_C_S1));
    H5Tset_size(*word, kind.size());
    add_attribute(dataset, kClassAttribute, *word, kind.c_str());
    if (constexpr std::int32_t kUnitBytes = 2; kind == "char")
      add_attribute(dataset, "MATLAB_int_decode", H5T_NATIVE_INT32, &kUnitBytes);
    return dataset;
  }

  void write_whole(const Handle& group, const std::string& name, const std::string& kind,
                   hid_t type, Extent2 extent, const void* values) const {
    if (!extent.empty()) {
      const Handle dataset = create(group, name, kind, type, sides_of(extent));
      return check(H5Dwrite(*dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    }
    const MatrixSides sides{static_cast<hsize_t>(extent.height),
                            static_cast<hsize_t>(extent.width)};
    const Handle dataset = create(group, name, kind, H5T_NATIVE_HSIZE, std::array{hsize_t{2}});
    check(H5Dwrite(*dataset, H5T_NATIVE_HSIZE, H5S_ALL, H5S_ALL, H5P_DEFAULT, sides.data()));
    constexpr std::uint8_t kTrue = 1;
    add_attribute(dataset, kEmptyAttribute, H5T_NATIVE_UINT8, &kTrue);
  }

  void write_text(const Handle& group, const std::string& name, const std::string& value) const {
    const std::u16string units = to_utf16(value);
    write_whole(group, name, "char", H5T_NATIVE_UINT16,
                {units.empty() ? 0 : 1, static_cast<int>(units.size())}, units.data());
  }

  void write_numbers(const ArraySource& array) const {
    const auto [kind, type] =
        array.element == Element::float32   ? std::pair("single", H5T_NATIVE_FLOAT)
        : array.element == Element::float64 ? std::pair("double", H5T_NATIVE_DOUBLE)
                                            : std::pair("int32", H5T_NATIVE_INT32);
    const Extent2 extent = matrix_extent(array);
    if (extent.empty()) return write_whole(file_, array.name, kind, type, extent, nullptr);
    // Tiles at the edges are stored whole, so all are made as equal as can be.
    const auto even = [](int side) { return divide_up(side, divide_up(side, kMostChunkSide)); };
    const Extent2 tile{even(extent.height), even(extent.width)};
    const Handle dataset = create(file_, array.name, kind, type, sides_of(extent), sides_of(tile));
    const Handle stored(H5Dget_space(*dataset));
    for (int y = 0; y < extent.height; y += tile.height) {
      for (int x = 0; x < extent.width; x += tile.width) {
        const Window2 window = intersect(Window2::at({y, x}, tile), Window2::at({}, extent));
        const MatrixSides start = sides_of({y, x});
        const MatrixSides count = sides_of(window.extent());
        const Handle held(H5Screate_simple(2, count.data(), nullptr));
        H5Sselect_hyperslab(*stored, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
        check(H5Dwrite(*dataset, type, *held, *stored, H5P_DEFAULT,
                       column_major(array, window).data()));
      }
    }
    check(H5Dflush(*dataset));
  }

  std::string name_;
  Handle file_;
  Handle cells_;
  std::int64_t next_cell_ = 0;
};

}  // namespace

void write_mat73(OutputFile& file, std::span<const ArraySource> arrays) {
  {
    Mat73Writer writer(file);
    for (const ArraySource& array : arrays) writer.write(array);
    writer.finish();
  }
  std::string header = "MATLAB 7.3 MAT-file, written by hmax";
  header.resize(116, ' ');
  file.write(header.append(8, '\0').append("\0\2IM", 4));
}

}  // namespace hmax
