#include "model_files/filter_text.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/message.h"
#include "system/number_text.h"
#include "system/unicode.h"

namespace hmax {
namespace {

bool is_space(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

class Parser {
 public:
  Parser(std::string_view source, std::string name)
      : source_(source),
        name_(std::move(name)),
        at_(source.data()),
        end_(at_ + source.size()),
        token_(at_) {}

  FilterBank parse() {
    const int count = whole("the number of filters");
    FilterBank bank;
    std::vector<float> values;
    for (filter_ = 1; filter_ <= count; ++filter_) {
      if (at_end())
        fail(text("the file declares ", count, " filters but ends after ", filter_ - 1));
      const Extent3 shape{whole("its depth"), whole("its height"), whole("its width")};
      // Each value takes a digit and a space at least.
      if (2.0 * shape.depth * shape.height * shape.width > static_cast<double>(end_ - at_)) {
        fail(text("it declares ", shape.depth, " x ", shape.height, " x ", shape.width,
                  " values, more than the rest of the file holds"));
      }
      values.resize(shape.size());
      for (float& value : values) value = number("a finite number");
      bank.add(shape, values);
    }
    filter_ = 0;
    if (!at_end()) fail(text("more follows the ", count, " filters that the file declares"));
    return bank;
  }

 private:
  bool at_end() {
    while (at_ != end_ && is_space(*at_)) ++at_;
    token_ = at_;
    return at_ == end_;
  }

  float number(const char* expected) {
    float value = 0;
    at_ = at_end() ? nullptr : parse_number(at_, end_, value);
    if (!at_ || (at_ != end_ && !is_space(*at_))) unexpected(expected);
    return value;
  }

  /// MATLAB's `save -ascii` writes even counts as 4.0000000e+00.
  int whole(const char* what) {
    const float value = number(what);
    if (value < 1 || value != std::floor(value)) unexpected(text(what, ", a whole number from 1"));
    if (value >= 1 << 24) fail(text(what, " is more than any file holds"));
    return static_cast<int>(value);
  }

  [[noreturn]] void unexpected(const std::string& expected) const {
    const std::string_view token(token_, std::find_if(token_, end_, is_space));
    const bool commas = token.find_first_of(",;") != std::string_view::npos;
    fail(text("expected ", expected, ", but found ",
              token.empty() ? "the end of the file" : excerpt(token),
              commas ? "; write decimal points, and only white space between numbers" : ""));
  }

  [[noreturn]] void fail(const std::string& cause) const {
    const auto line = std::count(source_.data(), token_, '\n') + 1;
    throw UsageError(
        text(name_, ": line ", line, filter_ > 0 ? text(", filter ", filter_) : "", ": ", cause));
  }

  std::string_view source_;
  std::string name_;
  const char* at_;
  const char* end_;
  const char* token_;  ///< The start of the last number read.
  int filter_ = 0;     ///< From 1.
};

}  // namespace

FilterBank parse_filter_text(std::span<const std::byte> bytes, const std::string& name) {
  std::string storage;
  const std::string_view source = decode_text(characters_of(bytes), name, storage);
  if (source.substr(0, 64).find('\0') != std::string_view::npos)
    throw UsageError(name + ": this is no filter file; expected .npz, .mat or CBCL text");
  return Parser(source, name).parse();
}

void write_text_blocks(OutputFile& file, std::span<const Block> blocks) {
  file.write(text(blocks.size(), '\n'));
  std::string lines;
  for (const auto& [shape, values] : blocks) {
    lines = text(shape.depth, ' ', shape.height, ' ', shape.width, '\n');
    for (std::size_t i = 0; i < values.size(); ++i) {
      append_number(lines, values[i]);
      lines += (i + 1) % shape.width == 0 ? '\n' : ' ';
    }
    file.write(lines);
  }
}

}  // namespace hmax
