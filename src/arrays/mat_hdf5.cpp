#include "arrays/mat_hdf5.h"

#include <algorithm>
#include <array>

#include "arrays/matio_handles.h"
#include "system/unicode.h"

namespace hmax {
namespace {

constexpr std::int64_t kBlockBytes = 1 << 23;

MatVariable make_variable(const char* name, matio_classes kind, matio_types type, Extent2 extent,
                          void* data, int flags = 0) {
  std::array<std::size_t, 2> sides{static_cast<std::size_t>(extent.height),
                                   static_cast<std::size_t>(extent.width)};
  MatVariable variable(Mat_VarCreate(name, kind, type, 2, sides.data(), data, flags));
  if (!variable) throw std::bad_alloc();
  return variable;
}

MatVariable make_text(const char* name, const std::string& value) {
  std::u16string units = to_utf16(value);
  return make_variable(name, MAT_C_CHAR, MAT_T_UINT16, {1, static_cast<int>(units.size())},
                       units.data());
}

bool write_text(mat_t* file, const ArraySource& array) {
  const Extent2 extent = matrix_extent(array);
  const char* name = array.name.c_str();
  const MatVariable variable = array.shape.empty()
                                   ? make_text(name, array.text(0))
                                   : make_variable(name, MAT_C_CELL, MAT_T_CELL, extent, nullptr);
  for (int i = 0; !array.shape.empty() && i < extent.height; ++i) {
    Mat_VarSetCell(variable.get(), i, make_text(nullptr, array.text(i)).release());
  }
  return Mat_VarWrite(file, variable.get(), MAT_COMPRESSION_NONE) == 0;
}

bool write_numbers(mat_t* file, const ArraySource& array) {
  const auto [kind, type] =
      array.element == Element::float32   ? std::pair(MAT_C_SINGLE, MAT_T_SINGLE)
      : array.element == Element::float64 ? std::pair(MAT_C_DOUBLE, MAT_T_DOUBLE)
                                          : std::pair(MAT_C_INT32, MAT_T_INT32);
  const auto [height, width] = matrix_extent(array);
  const int step =
      static_cast<int>(divide_up(kBlockBytes, std::max(width, 1) * array.element_bytes()));
  for (int y = 0; y < height; y += step) {
    const Window2 window{{y, std::min(y + step, height)}, {0, width}};
    std::vector<std::byte> block = column_major(array, window);
    const MatVariable variable = make_variable(array.name.c_str(), kind, type, window.extent(),
                                               block.data(), MAT_F_DONT_COPY_DATA);
    if (Mat_VarWriteAppend(file, variable.get(), MAT_COMPRESSION_NONE, 1) != 0) return false;
  }
  return true;
}

}  // namespace

void write_mat_hdf5(OutputFile& file, std::span<const ArraySource> arrays) {
  // HDF5 locks what it writes, so it cannot share the OutputFile's own locked file.
  const std::filesystem::path scratch = file.temporary_path().string() + "5";
  silence_matio();
  try {
    MatHandle mat(
        Mat_CreateVer(scratch.c_str(), "MATLAB 7.3 MAT-file, written by hmax", MAT_FT_MAT73));
    const auto write = [&](const ArraySource& array) {
      return array.element == Element::text ? write_text(mat.get(), array)
                                            : write_numbers(mat.get(), array);
    };
    if (!mat || !std::ranges::all_of(arrays, write) || Mat_Close(mat.release()) != 0) {
      throw Error("cannot write " + file.path().string() +
                  " as MAT 7.3: the disk is full, or matio was built without HDF5");
    }
    File::open(scratch).sync();
    std::filesystem::rename(scratch, file.temporary_path());
  } catch (...) {
    std::error_code ignored;
    std::filesystem::remove(scratch, ignored);
    throw;
  }
}

}  // namespace hmax
