#include <algorithm>

#include "arrays/hdf5_arrays.h"
#include "arrays/hdf5_file.h"
#include "arrays/hdf5_stored.h"
#include "hmax/error.h"

namespace hmax {
namespace {

using hdf5::Handle;

class Hdf5Array final : public ArrayReader {
 public:
  /// `file_bytes` bounds what the dataset can hold.
  Hdf5Array(const Handle& dataset, std::string name, double file_bytes)
      : ArrayReader(std::move(name)), dataset_(dataset), type_(H5Dget_type(*dataset)) {
    if (!type_) fail("the data are damaged");
    layout_ = hdf5::layout_of(dataset_);
    shape_ = layout_.sides;
    if (!hdf5::can_hold(file_bytes, shape_) || std::ranges::any_of(shape_, is_negative))
      fail("it declares more than the file holds");
    objects_ = "elements that are neither real numbers nor text";
    if (layout_.stored.is_known()) holds_ = Holds::numbers;
    if (H5Tget_class(*type_) == H5T_STRING) holds_ = Holds::text;
  }

  void read(std::span<float> values) override { read_numbers(values); }
  void read(std::span<double> values) override { read_numbers(values); }

  std::optional<std::vector<std::string>> as_text() override {
    if (holds_ != Holds::text) return std::nullopt;
    std::vector<std::string> values(element_count(shape_));
    if (H5Tis_variable_str(*type_) > 0) {
      std::vector<char*> starts(values.size());
      read_whole(static_cast<void*>(starts.data()));
      for (std::size_t i = 0; i < values.size(); ++i) {
        const std::unique_ptr<char, decltype(&H5free_memory)> owned(starts[i], H5free_memory);
        values[i] = owned ? owned.get() : "";
      }
      return values;
    }
    const std::size_t width = H5Tget_size(*type_);
    std::string all(values.size() * width, 0);
    read_whole(all.data());
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::string_view padded = std::string_view(all).substr(i * width, width);
      values[i] = padded.substr(0, padded.find('\0'));
    }
    return values;
  }

  std::unique_ptr<StoredArray> stored() override {
    if (holds_ != Holds::numbers) fail_for_lack_of("real numbers");
    return hdf5::stored_array(dataset_, layout_, name_);
  }

 private:
  static bool is_negative(std::int64_t side) { return side < 0; }

  void read_whole(void* values) const {
    if (element_count(shape_) > 0 &&
        H5Dread(*dataset_, *type_, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0) {
      fail("the data are damaged");
    }
  }

  void load_next_rows() {
    if (next_row_ == (shape_.empty() ? 1 : shape_[0])) fail("it ends early");
    used_bytes_ = 0;
    if (shape_.empty()) {
      rows_.resize(layout_.stored.size_bytes);
      ++next_row_;
      return read_whole(rows_.data());
    }
    if (!stored_) stored_ = stored();
    const std::int64_t count = std::min(stored_->slices_to_read(0), shape_[0] - next_row_);
    rows_.resize(count * stored_->slice_bytes(0));
    stored_->read(0, next_row_, count, rows_);
    next_row_ += count;
  }

  template <class Real>
  void read_numbers(std::span<Real> values) {
    if (holds_ != Holds::numbers) fail_for_lack_of("real numbers");
    const std::size_t size = layout_.stored.size_bytes;
    while (!values.empty()) {
      if (used_bytes_ == rows_.size()) load_next_rows();
      const std::size_t count = std::min(values.size(), (rows_.size() - used_bytes_) / size);
      layout_.stored.convert(std::span(rows_).subspan(used_bytes_, count * size),
                             values.first(count));
      used_bytes_ += count * size;
      values = values.subspan(count);
    }
  }

  Handle dataset_;
  Handle type_;
  StoredArray::Layout layout_;
  std::unique_ptr<StoredArray> stored_;
  std::int64_t next_row_ = 0;
  std::vector<std::byte> rows_;
  std::size_t used_bytes_ = 0;
};

std::optional<std::vector<std::string>> datasets_in(const Handle& file) {
  std::vector<std::string> names;
  const auto add = [](hid_t root, const char* name, const H5L_info_t* link, void* found) {
    if (link->type == H5L_TYPE_HARD &&
        H5Iget_type(*Handle(H5Oopen(root, name, H5P_DEFAULT))) == H5I_DATASET) {
      static_cast<decltype(names)*>(found)->emplace_back(name);
    }
    return herr_t{0};
  };
  if (H5Lvisit(*file, H5_INDEX_NAME, H5_ITER_INC, add, &names) < 0) return std::nullopt;
  return names;
}

}  // namespace

std::unique_ptr<ArrayFile> open_hdf5(const std::filesystem::path& path) {
  return std::make_unique<hdf5::Arrays<Hdf5Array>>(
      path, datasets_in, "this is not an HDF5 file, or it is damaged or cut short");
}

}  // namespace hmax
