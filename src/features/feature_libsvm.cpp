// Features in LIBSVM's text: a line holds a numeric label, and then INDEX:VALUE pairs.
#include <algorithm>
#include <map>

#include "core/message.h"
#include "features/feature_readers.h"
#include "system/number_text.h"
#include "system/unicode.h"
#include "tables/table.h"

namespace hmax {
namespace {

constexpr Dialect kDialect{TableReader::kBlanks, Comments::anywhere};

/// Calls `store` with each index and value. Returns the row's label, or nothing at the end.
template <class Store>
std::optional<std::string> read_row(TableReader& table, const Store& store) {
  const std::span<const Cell> cells = table.next_row();
  if (cells.empty()) return std::nullopt;
  float value = 0;
  if (!parse_number(cells[0].text, value))
    table.fail("expected a numeric label, but found " + excerpt(cells[0].text));
  for (const auto& [pair, quoted] : cells.subspan(1)) {
    const std::size_t colon = pair.find(':');
    const std::optional<int> index = parse_count(pair.substr(0, colon));
    if (!index || colon == std::string_view::npos || !parse_number(pair.substr(colon + 1), value))
      table.fail("expected INDEX:VALUE, but found " + excerpt(pair));
    store(*index, value);
  }
  return std::string(cells[0].text);
}

class LibsvmFile final : public MatrixFile {
 public:
  explicit LibsvmFile(const std::filesystem::path& path) : MatrixFile(path) {
    TableReader table(path, kDialect);
    std::vector<std::string> numbers;
    std::int64_t last_index = 0;
    const auto widen = [&](std::int64_t index, float) {
      first_index_ = std::min(first_index_, index);
      end_index_ = std::max(end_index_, index + 1);
      last_index = index;
    };
    while (const auto label = read_row(table, widen)) numbers.push_back(*label);
    if (is_ours() && table.lacks_line_end()) {  // hmax writes every value, and ends every line.
      if (last_index + 1 < end_index_ || std::ssize(numbers) < rows()) fail("it is cut short");
    }
    if (labels.empty()) labels = numbers;
    // Other programs leave zeros out, so a short file could otherwise claim any width.
    if (width() > std::max<std::int64_t>(1 << 20, File::open(path).size()))
      fail(text("index ", end_index_ - 1, " is too large"));
    complete(std::ssize(numbers), width());
    if (is_ours()) check_labels(numbers);
    if (table.lacks_line_end()) check_last_value();
  }

  void align_with(const Features& other) override {
    if (is_ours() || other.layers.size() != 1) return;
    if (const auto* sparse = dynamic_cast<const LibsvmFile*>(&other)) {
      first_index_ = std::min(first_index_, sparse->first_index_);
      end_index_ = std::max(end_index_, sparse->end_index_);
      layers[0].width = width();
    }
  }

 private:
  /// Lines that were shuffled or relabelled no longer belong to the names beside the file.
  void check_labels(const std::vector<std::string>& numbers) const {
    std::map<std::string_view, std::string_view> number_of;
    for (std::int64_t row = 0; row < rows(); ++row) {
      if (number_of.emplace(labels[row], numbers[row]).first->second == numbers[row]) continue;
      fail(text("row ", row + 1, " does not have the label that ", sidecar_of(name).string(),
                " lists; if the lines were reordered or relabelled, remove that file"));
    }
  }

  std::int64_t width() const { return end_index_ - first_index_; }

  NextRow start_rows() const override {
    auto table = std::make_shared<TableReader>(name, kDialect);
    return [this, table](std::span<float> values) {
      const auto store = [&](std::int64_t index, float value) {
        if (index < first_index_ || index >= end_index_) fail("it changed while it was read");
        values[index - first_index_] = value;
      };
      if (!read_row(*table, store)) fail("it changed while it was read");
    };
  }

  std::int64_t first_index_ = 1;  ///< scikit-learn counts from 0.
  std::int64_t end_index_ = 1;
};

}  // namespace

std::unique_ptr<Features> open_libsvm_features(const std::filesystem::path& path) {
  return std::make_unique<LibsvmFile>(path);
}

}  // namespace hmax
