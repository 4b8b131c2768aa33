#include "arrays/mat_reader.h"

#include <algorithm>
#include <array>
#include <climits>
#include <set>

#include "arrays/mat_check.h"
#include "arrays/matio_handles.h"
#include "core/message.h"
#include "system/unicode.h"

namespace hmax {
namespace {

constexpr double kBestDeflateRatio = 1100;
constexpr std::int64_t kBlockElements = 1 << 22;

/// Calls `visit` with a value of the type of a numeric class. Returns false for other classes.
template <class Visit>
bool with_number_type(matio_classes kind, const Visit& visit) {
  const auto attempt = [&](matio_classes candidate, auto zero) {
    if (kind == candidate) visit(zero);
    return kind == candidate;
  };
  return attempt(MAT_C_DOUBLE, double{}) || attempt(MAT_C_SINGLE, float{}) ||
         attempt(MAT_C_INT8, std::int8_t{}) || attempt(MAT_C_UINT8, std::uint8_t{}) ||
         attempt(MAT_C_INT16, std::int16_t{}) || attempt(MAT_C_UINT16, std::uint16_t{}) ||
         attempt(MAT_C_INT32, std::int32_t{}) || attempt(MAT_C_UINT32, std::uint32_t{}) ||
         attempt(MAT_C_INT64, std::int64_t{}) || attempt(MAT_C_UINT64, std::uint64_t{});
}

double declared_elements(const matvar_t& variable) {
  double count = 1;
  for (int i = 0; i < variable.rank; ++i) count *= static_cast<double>(variable.dims[i]);
  return count;
}

/// Empty unless `variable` is a cell array. Cells that could not be read are null.
std::span<matvar_t* const> cells_of(const matvar_t& variable) {
  if (variable.class_type != MAT_C_CELL || !variable.data) return {};
  return {static_cast<matvar_t* const*>(variable.data), variable.nbytes / sizeof(matvar_t*)};
}

/// With those of its cells.
double all_declared_elements(const matvar_t& variable) {
  double count = declared_elements(variable);
  for (const matvar_t* cell : cells_of(variable)) count += cell ? all_declared_elements(*cell) : 0;
  return count;
}

class MatArray : public ArrayReader {
 public:
  /// `variable` may come without its data, which is then read from `file` when needed.
  MatArray(mat_t* file, std::shared_ptr<matvar_t> variable, std::string where)
      : file_(file), variable_(std::move(variable)), where_(std::move(where)) {
    if (variable_->rank != 2 || variable_->dims[0] > INT_MAX || variable_->dims[1] > INT_MAX) {
      fail("it should have two dimensions");
    }
    shape_.assign(variable_->dims, variable_->dims + 2);
  }

  const Shape& shape() const override { return shape_; }
  bool holds_text() const override {
    return variable_->class_type == MAT_C_CHAR || variable_->class_type == MAT_C_CELL;
  }
  void read(std::span<float> values) override { read_numbers(values); }
  void read(std::span<double> values) override { read_numbers(values); }

  std::vector<std::string> strings() override {
    if (variable_->class_type != MAT_C_CELL) return {string_of(variable_.get())};
    std::vector<std::string> values;
    for (const matvar_t* cell : cells_of(*variable_)) values.push_back(string_of(cell));
    return values;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw UsageError(where_ + ": " + cause);
  }

  std::string string_of(const matvar_t* row) const {
    if (row && declared_elements(*row) == 0) return "";
    if (!row || row->class_type != MAT_C_CHAR || row->rank != 2 || row->dims[0] != 1) {
      fail("it should hold rows of characters");
    }
    if (!row->data || row->nbytes == 0) fail("its text is damaged, or in UTF-32");
    switch (Mat_SizeOf(row->data_type)) {
      case 2: {
        const std::optional<std::string> converted =
            to_utf8({static_cast<const char16_t*>(row->data), row->nbytes / 2});
        if (!converted) fail("its text is not UTF-16");
        return *converted;
      }
      case 4:
        return to_utf8({static_cast<const char32_t*>(row->data), row->nbytes / 4});
      default:
        return {static_cast<const char*>(row->data), row->nbytes};
    }
  }

  /// Makes `block_` the rows from `row_` on, column after column.
  void load_block(std::size_t element_bytes) {
    block_begin_ = row_;
    if (variable_->data) {
      block_rows_ = shape_[0];
      block_ = variable_->data;
      if (variable_->nbytes < element_count(shape_) * element_bytes) fail("the data are damaged");
      return;
    }
    block_rows_ = std::min(shape_[0] - row_, divide_up(kBlockElements, shape_[1]));
    storage_.resize(block_rows_ * shape_[1] * element_bytes);
    block_ = storage_.data();
    if (!read_block(element_bytes)) fail("the data are damaged");
  }

  bool read_block(std::size_t element_bytes) {
    std::array start{static_cast<int>(row_), 0};
    std::array stride{1, 1};
    std::array edge{static_cast<int>(block_rows_), static_cast<int>(shape_[1])};
    if (Mat_GetVersion(file_) != MAT_FT_MAT5) {
      return Mat_VarReadData(file_, variable_.get(), storage_.data(), start.data(), stride.data(),
                             edge.data()) == 0;
    }
    // In MAT 5, matio seeks once for every element of a window, but only once for a run.
    for (std::int64_t x = 0; x < shape_[1]; ++x) {
      std::byte* column = &storage_[x * block_rows_ * element_bytes];
      const auto first = static_cast<int>(x * shape_[0] + row_);
      if (Mat_VarReadDataLinear(file_, variable_.get(), column, first, 1, edge[0]) != 0)
        return false;
    }
    return true;
  }

  template <class T>
  void read_numbers(std::span<T> values) {
    const auto convert = [&]<class Stored>(Stored) {
      for (T& value : values) {
        if (row_ == shape_[0] || shape_[1] == 0) fail("it ends early");
        if (row_ == block_begin_ + block_rows_) load_block(sizeof(Stored));
        value = static_cast<T>(
            static_cast<const Stored*>(block_)[column_ * block_rows_ + row_ - block_begin_]);
        if (++column_ == shape_[1]) {
          column_ = 0;
          ++row_;
        }
      }
    };
    if (variable_->isComplex ||
        (!with_number_type(variable_->class_type, convert) && !values.empty())) {
      fail("it should hold real numbers");
    }
  }

  mat_t* file_;
  std::shared_ptr<matvar_t> variable_;
  std::string where_;
  Shape shape_;
  std::int64_t row_ = 0;
  std::int64_t column_ = 0;
  std::int64_t block_begin_ = 0;
  std::int64_t block_rows_ = 0;
  const void* block_ = nullptr;
  std::vector<std::byte> storage_;
};

class MatioArchive : public MatFile {
 public:
  explicit MatioArchive(const std::filesystem::path& path) : name_(path.string()) {
    const File raw = File::open(path);
    check_mat_file(raw, name_);
    silence_matio();
    file_.reset(Mat_Open(path.c_str(), MAT_ACC_RDONLY));
    if (!file_) throw UsageError(name_ + ": this MATLAB file is damaged or cut short");
    while (MatVariable variable{Mat_VarReadNextInfo(file_.get())}) {
      if (!variable->name) continue;
      if (all_declared_elements(*variable) > kBestDeflateRatio * static_cast<double>(raw.size())) {
        throw UsageError(
            text(name_, ": ", excerpt(variable->name), " declares more than the file holds"));
      }
      names_.emplace_back(variable->name);
      variables_.push_back(std::move(variable));
    }
  }

  const std::string& name() const override { return name_; }
  const std::vector<std::string>& names() const override { return names_; }

  std::vector<std::unique_ptr<ArrayReader>> open_cells(const std::string& array) const override {
    const std::shared_ptr<matvar_t> whole = load(array);
    if (whole->class_type != MAT_C_CELL)
      throw UsageError(text(name_, ": ", array, " should be a cell array"));
    std::vector<std::unique_ptr<ArrayReader>> cells;
    for (matvar_t* cell : cells_of(*whole)) {
      const std::string where = text(name_, ": ", array, '{', cells.size() + 1, '}');
      if (!cell || (!cell->data && declared_elements(*cell) > 0))
        throw UsageError(where + ": the data are damaged");
      cells.push_back(
          std::make_unique<MatArray>(file_.get(), std::shared_ptr<matvar_t>(whole, cell), where));
    }
    return cells;
  }

 private:
  const std::shared_ptr<matvar_t>& described(const std::string& array) const {
    return variables_.at(std::ranges::find(names_, array) - names_.begin());
  }

  std::shared_ptr<matvar_t> load(const std::string& array) const {
    const std::shared_ptr<matvar_t>& variable = described(array);
    if (loaded_.insert(array).second && Mat_VarReadDataAll(file_.get(), variable.get()) != 0) {
      throw UsageError(text(name_, ": ", array, ": the data are damaged"));
    }
    return variable;
  }

  std::unique_ptr<ArrayReader> open_existing(const std::string& array) const override {
    const std::shared_ptr<matvar_t>& variable = described(array);
    // Each block of a compressed matrix would inflate all of it again.
    const bool in_blocks = declared_elements(*variable) > kBlockElements &&
                           variable->compression == MAT_COMPRESSION_NONE &&
                           with_number_type(variable->class_type, [](auto) {});
    return std::make_unique<MatArray>(file_.get(), in_blocks ? variable : load(array),
                                      name_ + ": " + array);
  }

  std::string name_;
  MatHandle file_;
  std::vector<std::string> names_;
  std::vector<std::shared_ptr<matvar_t>> variables_;
  mutable std::set<std::string> loaded_;
};

}  // namespace

std::unique_ptr<MatFile> open_mat(const std::filesystem::path& path) {
  return std::make_unique<MatioArchive>(path);
}

}  // namespace hmax
