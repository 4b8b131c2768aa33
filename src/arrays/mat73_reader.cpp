#include <algorithm>
#include <array>

#include "arrays/hdf5_arrays.h"
#include "arrays/hdf5_stored.h"
#include "arrays/mat73.h"
#include "arrays/mat_array.h"
#include "hmax/error.h"

namespace hmax {
namespace {

using hdf5::Handle;

constexpr std::array kNumberClasses{"double", "single", "logical", "int8",  "uint8", "int16",
                                    "uint16", "int32",  "uint32",  "int64", "uint64"};

class Mat73Array final : public MatArray {
 public:
  Mat73Array(const Handle& object, const std::string& kind, std::string name)
      : MatArray(std::move(name)), object_(object), is_logical_(kind == "logical") {
    if (!object_) fail_as_damaged();
    if (H5Iget_type(*object_) == H5I_DATASET) {
      describe_dataset(kind);
    } else if (kind == "struct") {
      describe_struct();
    } else {
      declare_objects(H5Aexists(*object_, "MATLAB_sparse") > 0 ? "sparse" : kind);
    }
  }

  std::unique_ptr<StoredArray> stored() override {
    if (holds_ != Holds::numbers || count_ == 0) fail_for_lack_of("real numbers");
    StoredArray::Layout layout = hdf5::layout_of(object_);
    layout.column_major = true;
    if (is_logical_) layout.declared.kind = 'b';
    return hdf5::stored_array(object_, std::move(layout), name_);
  }

 private:
  Shape sides_of(const Handle& dataset) const {
    const std::vector<hsize_t> stored = hdf5::sides_of(dataset);
    if (!hdf5::is_plausible(dataset)) fail("it declares more than the file holds");
    Shape sides(stored.rbegin(), stored.rend());
    sides.resize(std::max<std::size_t>(sides.size(), 2), 1);
    return sides;
  }

  void describe_dataset(const std::string& kind) {
    const bool empty = H5Aexists(*object_, kEmptyAttribute) > 0;
    Shape sides = empty ? Shape{0, 0} : sides_of(object_);
    count_ = element_count(sides);
    if (kind == "char") return declare_characters(std::move(sides));
    if (kind == "cell") return declare_members(std::move(sides));
    if (!empty && std::ranges::count(kNumberClasses, kind) == 0) return declare_objects(kind);
    if (H5Tget_class(*Handle(H5Dget_type(*object_))) == H5T_COMPOUND)
      return declare_objects("complex");
    declare_numbers(std::move(sides));
  }

  /// Each field of several structs is an array of references, which has no class of its own.
  void describe_struct() {
    fields_ = hdf5::children_of(object_);
    const Handle first = fields_.empty() ? Handle() : child(fields_[0]);
    is_struct_array_ =
        first && H5Iget_type(*first) == H5I_DATASET && H5Aexists(*first, kClassAttribute) <= 0;
    declare_members(is_struct_array_ ? sides_of(first) : Shape{1, 1});
  }

  Handle child(const std::string& name) const {
    return Handle(H5Oopen(*object_, name.c_str(), H5P_DEFAULT));
  }

  template <class Values>
  void read_whole(const Handle& dataset, hid_t type, Values& values) const {
    if (element_count(sides_of(dataset)) != std::ssize(values) ||
        H5Dread(*dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()) < 0) {
      fail_as_damaged();
    }
  }

  void load_rows(std::int64_t first, std::int64_t count, std::span<double> values) override {
    if (count == shape_[0]) return read_whole(object_, H5T_NATIVE_DOUBLE, values);
    std::vector<hsize_t> sides = hdf5::sides_of(object_);
    std::vector<hsize_t> start(sides.size());
    start.back() = first;
    sides.back() = count;
    const Handle stored(H5Dget_space(*object_));
    const Handle block(H5Screate_simple(static_cast<int>(sides.size()), sides.data(), nullptr));
    H5Sselect_hyperslab(*stored, H5S_SELECT_SET, start.data(), nullptr, sides.data(), nullptr);
    if (H5Dread(*object_, H5T_NATIVE_DOUBLE, *block, *stored, H5P_DEFAULT, values.data()) < 0)
      fail_as_damaged();
  }

  Characters load_characters() override {
    if (count_ == 0) return {};
    std::u32string units(count_, 0);
    read_whole(object_, H5T_NATIVE_UINT32, units);
    const std::size_t unit_bytes = H5Tget_size(*Handle(H5Dget_type(*object_)));
    if (unit_bytes == 1) return {Encoding::utf8, std::move(units)};
    return {unit_bytes == 2 ? Encoding::utf16 : Encoding::utf32, std::move(units)};
  }

  void visit_members(const MemberVisitor& visit) override {
    const std::int64_t count = element_count(shape_);
    const bool is_cell = H5Iget_type(*object_) == H5I_DATASET;
    const std::vector<std::string> fields = is_cell ? std::vector<std::string>{""} : fields_;
    std::vector<std::vector<hobj_ref_t>> references;
    for (const std::string& field : fields) {
      if (count == 0 || (!is_cell && !is_struct_array_)) break;
      read_whole(is_cell ? object_ : child(field), H5T_STD_REF_OBJ, references.emplace_back(count));
    }
    for (std::int64_t index = 0; index < count; ++index) {
      for (std::size_t f = 0; f < fields.size(); ++f) {
        const Handle object =
            references.empty()
                ? child(fields[f])
                : Handle(H5Rdereference2(*object_, H5P_DEFAULT, H5R_OBJECT, &references[f][index]));
        Mat73Array member(object, hdf5::text_attribute(object, kClassAttribute),
                          member_name(index, fields[f]));
        if (!visit(index, fields[f], member)) return;
      }
    }
  }

  std::unique_ptr<ArrayReader> keep() override { return std::make_unique<Mat73Array>(*this); }

  Handle object_;
  bool is_logical_;
  std::int64_t count_ = 0;
  std::vector<std::string> fields_;
  bool is_struct_array_ = false;
};

class Mat73File final : public hdf5::OpenFile {
 public:
  explicit Mat73File(const std::filesystem::path& path)
      : OpenFile(path, "this MATLAB file is damaged or cut short") {
    names_ = hdf5::children_of(file_);
    std::erase_if(names_, [](const std::string& name) { return name.starts_with('#'); });
  }

 private:
  std::unique_ptr<ArrayReader> open_existing(const std::string& array) const override {
    const Handle object(H5Oopen(*file_, array.c_str(), H5P_DEFAULT));
    return hdf5::open_matlab_variable(object, hdf5::text_attribute(object, kClassAttribute),
                                      name_ + ": " + array);
  }
};

}  // namespace

std::unique_ptr<ArrayReader> hdf5::open_matlab_variable(const Handle& object,
                                                        const std::string& kind, std::string name) {
  return std::make_unique<Mat73Array>(object, kind, std::move(name));
}

std::unique_ptr<ArrayFile> open_mat73(const std::filesystem::path& path) {
  return std::make_unique<Mat73File>(path);
}

}  // namespace hmax
