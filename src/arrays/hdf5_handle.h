// The little that every use of the HDF5 library needs.
#pragma once

#include <hdf5.h>

#include <cstdint>
#include <string>
#include <vector>

namespace hmax::hdf5 {

/// Shares an identifier of any kind. That of a failed call is negative, and fails every later call.
class Handle {
 public:
  explicit Handle(hid_t id = H5I_INVALID_HID) : id_(id) {}
  Handle(const Handle& other) : id_(other.id_) {
    if (id_ >= 0) H5Iinc_ref(id_);
  }
  Handle& operator=(Handle other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  hid_t operator*() const { return id_; }
  explicit operator bool() const { return id_ >= 0; }

 private:
  hid_t id_;
};

/// HDF5 then prints nothing on this thread.
void keep_quiet();

/// For opening or creating a file: HDF5 then prints nothing, and takes no lock, which many cluster
/// file systems would refuse.
Handle file_access();

/// Throws Error, naming the file, if a call that writes has failed.
void check_written(std::int64_t status, const std::string& file);

/// Copies text that the library has allocated, and frees that. Null gives none.
std::string taken(char* start);

bool is_attribute(const Handle& object);
/// These three are of a dataset or an attribute. The sides come slowest first.
Handle space_of(const Handle& object);
std::vector<hsize_t> sides_of(const Handle& object);
/// Its own type, unless that is a number whose bits only the library knows how to convert.
Handle type_to_read(const Handle& object);

std::vector<std::string> attributes_of(const Handle& object);

/// Empty unless the object has this attribute, and it is one string.
std::string text_attribute(const Handle& object, const char* name);

/// The names of what a group holds, without links to other places.
std::vector<std::string> children_of(const Handle& group);

}  // namespace hmax::hdf5
