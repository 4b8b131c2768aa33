// What the variables of MAT 5 and MAT 7.3 have in common.
#pragma once

#include <functional>

#include "arrays/array.h"

namespace hmax {

/// Turns MATLAB's column-major values into rows, and its characters and cells into strings.
class MatArray : public ArrayReader {
 public:
  void read(std::span<float> values) final { read_numbers(values); }
  void read(std::span<double> values) final { read_numbers(values); }
  std::optional<std::vector<std::string>> as_text() final;
  std::vector<Member> members(std::size_t most) final;
  bool is_from_matlab() const final { return true; }

 protected:
  enum class Encoding { utf8, utf16, utf32 };
  struct Characters {
    Encoding encoding = Encoding::utf16;
    std::u32string units;  ///< As stored, column after column.
  };
  /// Returns whether to go on.
  using MemberVisitor =
      std::function<bool(std::int64_t index, const std::string& field, MatArray& member)>;

  using ArrayReader::ArrayReader;
  /// One of these four says what the variable is. `sides` are as MATLAB's size() gives them.
  void declare_numbers(Shape sides);
  void declare_characters(Shape sides);
  void declare_members(Shape sides);
  /// `kind` is a class of MATLAB's, or "sparse" or "complex".
  void declare_objects(const std::string& kind);

  /// Of the member at `index`, such as "f.mat: RDMs(2).RDM".
  std::string member_name(std::int64_t index, const std::string& field) const;
  [[noreturn]] void fail_as_damaged() const { fail("the data are damaged"); }

 private:
  /// Fills `values` with some rows of the array, column after column.
  virtual void load_rows(std::int64_t first, std::int64_t count, std::span<double> values) = 0;
  virtual Characters load_characters() = 0;
  virtual void visit_members(const MemberVisitor& visit) = 0;
  /// Moves the variable to the heap.
  virtual std::unique_ptr<ArrayReader> keep() = 0;

  template <class Real>
  void read_numbers(std::span<Real> values);
  std::int64_t stored_column(std::int64_t column) const;
  std::vector<std::string> rows_of_characters();

  std::int64_t row_ = 0;
  std::int64_t column_ = 0;  ///< Counts through all axes but the first, the last fastest.
  std::int64_t block_begin_ = 0;
  std::int64_t block_rows_ = 0;
  std::vector<double> block_;
};

}  // namespace hmax
