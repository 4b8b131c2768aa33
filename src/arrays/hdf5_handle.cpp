#include "arrays/hdf5_handle.h"

#include <algorithm>
#include <cerrno>
#include <memory>
#include <system_error>

#include "arrays/hdf5_lzf.h"
#include "hmax/error.h"

namespace hmax::hdf5 {

void keep_quiet() {
  H5dont_atexit();  // Its clean-up crashes on a file that could not be written.
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Handle file_access() {
  keep_quiet();
  register_lzf();
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_file_locking(*access, false, true);
  return access;
}

void check_written(std::int64_t status, const std::string& file) {
  if (status >= 0) return;
  throw Error("cannot write " + file + ": " +
              (errno == 0 ? "HDF5 failed" : std::generic_category().message(errno)));
}

std::string taken(char* start) {
  const std::unique_ptr<char, decltype(&H5free_memory)> owned(start, H5free_memory);
  return owned ? owned.get() : "";
}

bool is_attribute(const Handle& object) {
  return H5Iget_type(*object) == H5I_ATTR;
}

Handle space_of(const Handle& object) {
  return Handle(is_attribute(object) ? H5Aget_space(*object) : H5Dget_space(*object));
}

std::vector<hsize_t> sides_of(const Handle& object) {
  const Handle space = space_of(object);
  std::vector<hsize_t> sides(std::max(H5Sget_simple_extent_ndims(*space), 0));
  H5Sget_simple_extent_dims(*space, sides.data(), nullptr);
  return sides;
}

Handle type_to_read(const Handle& object) {
  Handle type(is_attribute(object) ? H5Aget_type(*object) : H5Dget_type(*object));
  const std::size_t size = H5Tget_size(*type);
  const bool fills_its_bytes = H5Tget_precision(*type) == 8 * size;
  if (H5Tget_class(*type) == H5T_INTEGER && !fills_its_bytes)
    return Handle(H5Tget_native_type(*type, H5T_DIR_ASCEND));
  if (H5Tget_class(*type) != H5T_FLOAT) return type;
  // An IEEE float is known by the bias of its exponent.
  const std::size_t bias = size == 2 ? 15 : size == 4 ? 127 : 1023;
  if (fills_its_bytes && H5Tget_ebias(*type) == bias) return type;
  return Handle(H5Tcopy(size <= 4 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE));
}

std::vector<std::string> attributes_of(const Handle& object) {
  std::vector<std::string> names;
  const auto add = [](hid_t, const char* name, const H5A_info_t*, void* found) -> herr_t {
    static_cast<decltype(names)*>(found)->emplace_back(name);
    return 0;
  };
  H5Aiterate2(*object, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names);
  return names;
}

std::string text_attribute(const Handle& object, const char* name) {
  if (H5Aexists(*object, name) <= 0) return {};
  const Handle attribute(H5Aopen(*object, name, H5P_DEFAULT));
  const Handle type(H5Aget_type(*attribute));
  const Handle space(H5Aget_space(*attribute));
  if (H5Tget_class(*type) != H5T_STRING || H5Sget_simple_extent_npoints(*space) != 1) return {};
  if (H5Tis_variable_str(*type) > 0) {
    char* start = nullptr;
    H5Aread(*attribute, *type, static_cast<void*>(&start));
    return taken(start);
  }
  std::string value(H5Tget_size(*type), 0);
  H5Aread(*attribute, *type, value.data());
  return value.substr(0, value.find('\0'));
}

std::vector<std::string> children_of(const Handle& group) {
  std::vector<std::string> names;
  const auto add = [](hid_t, const char* name, const H5L_info_t* link, void* found) -> herr_t {
    if (link->type == H5L_TYPE_HARD) static_cast<decltype(names)*>(found)->emplace_back(name);
    return 0;
  };
  H5Literate(*group, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names);
  return names;
}

}  // namespace hmax::hdf5
