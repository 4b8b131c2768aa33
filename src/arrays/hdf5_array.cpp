#include "arrays/hdf5_array.h"

#include <algorithm>

#include "arrays/hdf5_arrays.h"
#include "arrays/hdf5_stored.h"
#include "hmax/error.h"

namespace hmax::hdf5 {
namespace {

class Hdf5Array final : public ArrayReader {
 public:
  Hdf5Array(const Handle& object, std::string name)
      : ArrayReader(std::move(name)), object_(object), type_(type_to_read(object)) {
    if (!type_) fail("the data are damaged");
    layout_ = layout_of(object_);
    shape_ = layout_.sides;
    if (!is_plausible(object_)) fail("it declares more than the file holds");
    objects_ = "elements that are neither real numbers nor text";
    if (H5Sget_simple_extent_type(*space_of(object_)) == H5S_NULL) shape_ = {0};
    if (layout_.stored.is_known()) holds_ = Holds::numbers;
    if (H5Tget_class(*type_) == H5T_STRING) holds_ = Holds::text;
    count_ = element_count(shape_);
    for (int f = 0; H5Tget_class(*type_) == H5T_COMPOUND && f < H5Tget_nmembers(*type_); ++f) {
      if (H5Tget_member_class(*type_, f) == H5T_STRING) text_fields_.push_back(f);
    }
    if (text_fields_.empty()) return;
    holds_ = Holds::text;
    shape_.push_back(std::ssize(text_fields_));
  }

  void read(std::span<float> values) override { read_numbers(values); }
  void read(std::span<double> values) override { read_numbers(values); }

  std::optional<std::vector<std::string>> as_text() override {
    if (holds_ != Holds::text) return std::nullopt;
    if (text_fields_.empty()) return read_strings(type_, type_);
    std::vector<std::string> values(element_count(shape_));
    for (std::size_t f = 0; f < text_fields_.size(); ++f) {
      const Handle field(H5Tget_member_type(*type_, text_fields_[f]));
      const Handle record(H5Tcreate(H5T_COMPOUND, H5Tget_size(*field)));
      H5Tinsert(*record, taken(H5Tget_member_name(*type_, text_fields_[f])).c_str(), 0, *field);
      for (std::size_t i = 0; std::string & value : read_strings(record, field))
        values[i++ * text_fields_.size() + f] = std::move(value);
    }
    return values;
  }

  std::unique_ptr<StoredArray> stored() override {
    if (holds_ != Holds::numbers) fail_for_lack_of("real numbers");
    return stored_array(object_, layout_, name_);
  }

 private:
  /// An `element` is a `string`, or a record of just one.
  std::vector<std::string> read_strings(const Handle& element, const Handle& string) const {
    std::vector<std::string> values(count_);
    if (H5Tis_variable_str(*string) > 0) {
      std::vector<char*> starts(values.size());
      read_whole(element, static_cast<void*>(starts.data()));
      std::ranges::transform(starts, values.begin(), taken);
      return values;
    }
    const std::size_t width = H5Tget_size(*string);
    std::string all(values.size() * width, 0);
    read_whole(element, all.data());
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::string_view padded = std::string_view(all).substr(i * width, width);
      values[i] = padded.substr(0, padded.find('\0'));
    }
    return values;
  }

  void read_whole(const Handle& type, void* values) const {
    if (count_ == 0) return;
    const herr_t status = is_attribute(object_)
                              ? H5Aread(*object_, *type, values)
                              : H5Dread(*object_, *type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    if (status < 0) fail("the data are damaged");
  }

  void load_next_rows() {
    if (next_row_ == (shape_.empty() ? 1 : shape_[0])) fail("it ends early");
    used_bytes_ = 0;
    if (shape_.empty() || is_attribute(object_)) {
      rows_.resize(count_ * layout_.stored.size_bytes);
      next_row_ = shape_.empty() ? 1 : shape_[0];
      return read_whole(type_, rows_.data());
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

  Handle object_;
  Handle type_;
  std::int64_t count_ = 0;  ///< Of numbers, strings or records.
  std::vector<int> text_fields_;
  StoredArray::Layout layout_;
  std::unique_ptr<StoredArray> stored_;
  std::int64_t next_row_ = 0;
  std::vector<std::byte> rows_;
  std::size_t used_bytes_ = 0;
};

}  // namespace

std::unique_ptr<ArrayReader> open_array(const Handle& object, std::string name) {
  return std::make_unique<Hdf5Array>(object, std::move(name));
}

}  // namespace hmax::hdf5
