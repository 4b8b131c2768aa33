#include "features/labels.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/option_names.h"
#include "core/prefer.h"
#include "core/suggest.h"
#include "image/format.h"
#include "sources/inputs.h"
#include "system/number_text.h"
#include "system/unicode.h"
#include "tables/label_table.h"
#include "tables/name_matching.h"

namespace hmax {
namespace {

using Column = LabelTable::Column;
using Names = std::vector<std::string>;
using Partners = std::vector<std::optional<std::int64_t>>;

constexpr std::optional<std::int64_t> kNoPartner;
constexpr std::array kNameHeadings{"path",  "file",       "filename", "file_name", "file name",
                                   "image", "image_name", "img",      "picture",   "stimulus",
                                   "video", "filepath",   "file_path"};
constexpr std::array kLabelHeadings{"label", "labels", "class", "category", "condition"};

bool is_called(const Column& column, std::span<const char* const> headings) {
  return std::ranges::count(headings, folded_name(column.heading)) > 0;
}

/// The members of an archive are named as the files of a folder are.
std::string as_path(std::string name) {
  std::replace(name.begin(), name.begin() + static_cast<std::ptrdiff_t>(number_mark(name)), '#',
               '/');
  return name;
}

/// As `match_names`, but a name may come several times on either side. It gives the first.
Partners match_repeated(const Names& paths, const Names& names) {
  const auto distinct = [](const Names& all, std::map<std::string, std::int64_t>& first) {
    Names kept;
    for (std::int64_t i = 0; i < std::ssize(all); ++i) first.emplace(all[i], i);
    for (const auto& [name, index] : first) kept.push_back(as_path(name));
    return kept;
  };
  std::map<std::string, std::int64_t> places;
  std::map<std::string, std::int64_t> rows;
  const Partners found = match_names(distinct(paths, places), distinct(names, rows));
  std::vector<std::int64_t> row_of;
  row_of.reserve(rows.size());
  for (const auto& [name, row] : rows) row_of.push_back(row);
  for (std::int64_t place = 0; auto& [path, index] : places) index = place++;
  Partners partners;
  for (const std::string& path : paths) {
    const std::optional<std::int64_t> name = found[places[path]];
    partners.push_back(name ? std::optional(row_of[*name]) : std::nullopt);
  }
  return partners;
}

/// For each path, the row that names it, or else the file that it is a frame of.
Partners rows_naming(const Names& paths, const Column& column) {
  Partners rows = match_repeated(paths, column.cells);
  Names files = paths;
  for (std::string& file : files) file.resize(number_mark(file));
  if (files == paths) return rows;
  const auto without_extension = [](const std::string& name) {
    return name.substr(0, name.rfind('.'));
  };
  for (int attempt = 0; attempt < 2 && std::ranges::count(rows, kNoPartner) > 0; ++attempt) {
    const Partners whole = match_repeated(files, column.cells);
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = rows[i] ? rows[i] : whole[i];
    std::ranges::transform(files, files.begin(), without_extension);
  }
  return rows;
}

/// Whether they lie in several folders, and those of each follow each other.
bool are_grouped_by_folder(Names paths) {
  for (std::string& path : paths)
    path = std::filesystem::path(as_path(path)).parent_path().string();
  paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
  return paths.size() > 1 && std::set(paths.begin(), paths.end()).size() == paths.size();
}

class TableJoin {
 public:
  TableJoin(const LabelRequest& request, const Names& paths)
      : table_(read_label_table(request.table)), paths_(paths) {
    find_names(request.column);
    const Column& column = find_labels(request.column);
    labels_ = column.cells;
    clear_missing_marks(labels_);
    if (std::ranges::all_of(labels_, &std::string::empty))
      fail("its column " + excerpt(column.heading) + " is empty");
    if (!is_by_name()) check_position(column);
  }

  bool is_by_name() const { return names_ != nullptr; }
  const Names& labels_in_order() const { return labels_; }

  [[noreturn]] void fail_by_position(std::int64_t images) const {
    fail_without_names(
        text("it has ", labels_.size(), " below its header, for ", counted(images, "image")));
  }

  Names labels_by_name(const Notify& warn) const {
    std::map<std::string, std::int64_t> first_rows;
    std::set<std::string> used;
    for (const auto row : rows_) {
      if (row) used.insert(names_->cells[*row]);
    }
    std::vector<std::int64_t> unused;
    for (std::int64_t row = 0; row < std::ssize(table_.lines); ++row) {
      const std::string& name = names_->cells[row];
      const std::int64_t first = first_rows.emplace(name, row).first->second;
      if (!used.contains(name)) {
        unused.push_back(row);
      } else if (labels_[row] != labels_[first]) {
        fail(text("lines ", table_.lines[first], " and ", table_.lines[row], " give ",
                  excerpt(name), " different labels"));
      }
    }
    if (!unused.empty()) {
      warn(text(table_.name, ": no image was found for ", counted(std::ssize(unused), "row"),
                ", such as ", excerpt(names_->cells[unused[0]]), " on line ",
                table_.lines[unused[0]]));
    }
    if (const auto lacking = std::ranges::find(rows_, kNoPartner); lacking != rows_.end()) {
      warn(text(table_.name, ": no row was found for ",
                counted(std::ranges::count(rows_, kNoPartner), "image"), ", such as ",
                paths_[lacking - rows_.begin()], "; those get no label"));
    }
    Names labels;
    for (const auto row : rows_) labels.push_back(row ? labels_[*row] : "");
    return labels;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw UsageError(table_.name + ": " + cause);
  }

  [[noreturn]] void fail_without_names(const std::string& cause) const {
    fail(text("no column names the images, such as ", excerpt(paths_.front()),
              ", so its rows would be taken in order; but ", cause));
  }

  /// Numbers count only under such a heading as "file": a rating of 3 is not the image 3.png.
  void find_names(const std::string& label_column) {
    const auto is_word = [](const std::string& cell) {
      return !cell.empty() && !parse_double(cell);
    };
    std::pair<std::int64_t, bool> best;  // How many images it finds, and whether it is so headed.
    const Column* rival = nullptr;
    for (const Column& column : table_.columns) {
      if (is_image_name(column.heading))
        fail("its first row should be a header, but it names the image " + excerpt(column.heading));
      const bool has_files = std::ranges::any_of(column.cells, is_image_name);
      if (table_.columns.size() == 1 && has_files)
        fail("it names files, but has no column of labels");
      const bool is_headed = is_called(column, kNameHeadings);
      const bool is_label = table_.columns.size() == 1 || is_called(column, kLabelHeadings) ||
                            (column.heading == label_column && !label_column.empty());
      const bool claims = table_.columns.size() > 1 && (has_files || is_headed);
      if (!claims && (is_label || std::ranges::none_of(column.cells, is_word))) continue;
      Partners rows = rows_naming(paths_, column);
      const std::pair merit(std::ssize(rows) - std::ranges::count(rows, kNoPartner), is_headed);
      // A word among the labels may be the name of one image by chance.
      const auto needed = claims ? 1 : std::min(std::ssize(rows), std::ssize(column.cells)) / 2 + 1;
      if (merit.first < needed || merit < best) continue;
      if (merit == best && rows != rows_) rival = &column;
      if (merit == best) continue;
      std::tie(best, names_, rival, rows_) = std::tuple(merit, &column, nullptr, std::move(rows));
    }
    if (rival != nullptr) {
      fail(text("its columns ", excerpt(names_->heading), " and ", excerpt(rival->heading),
                " both name the images; call the right one \"file\""));
    }
  }

  /// Nothing on either side may speak against pairing by position.
  void check_position(const Column& labels) const {
    const bool are_files = has_image_extension(paths_.front());
    for (const Column& column : table_.columns) {
      const Names& cells = column.cells;
      const auto is_number = [](const std::string& cell) { return parse_double(cell).has_value(); };
      const bool are_distinct = std::set(cells.begin(), cells.end()).size() == cells.size();
      const bool are_words = std::ranges::none_of(cells, is_number);
      const Partners rows = are_distinct ? rows_naming(paths_, column) : Partners{kNoPartner};
      const bool reorders =
          std::ranges::count(rows, kNoPartner) == 0 && !std::ranges::is_sorted(rows);
      const bool are_names =
          std::ranges::any_of(cells, is_image_name) ||
          (are_words && (is_called(column, kNameHeadings) || (are_files && are_distinct)));
      if (&column == &labels || !(are_names || reorders || is_shuffled_numbering(cells))) continue;
      fail_without_names(text("its column ", excerpt(column.heading),
                              " may name others, or another order, as it begins with ",
                              excerpt(cells[0]),
                              "; give the images' names in a column \"file\", or remove that one"));
    }
    // A list has the user's own order, and a search of folders or a wildcard has not.
    if (!std::ranges::is_sorted(paths_) && !are_grouped_by_folder(paths_)) return;
    if (const auto disorder = disorder_among(paths_))
      fail_without_names(*disorder + "; add a column \"file\" with their names");
  }

  const Column& find_labels(const std::string& wanted) const {
    std::vector<const Column*> found;
    Names headings;
    for (const Column& column : table_.columns) {
      const bool is_index = column.heading.empty() && &column == table_.columns.data();
      if (is_index || (wanted.empty() && &column == names_)) continue;
      if (column.heading.empty() && std::ranges::all_of(column.cells, &std::string::empty))
        continue;
      headings.push_back(column.heading);
      if (wanted.empty() || folded_name(column.heading) == folded_name(wanted))
        found.push_back(&column);
    }
    prefer(found, [&](const Column* column) { return column->heading == wanted; });
    prefer(found, [](const Column* column) { return is_called(*column, kLabelHeadings); });
    if (found.size() == 1) return *found[0];
    if (wanted.empty() && found.empty()) fail("it has no column of labels");
    if (wanted.empty())
      fail(text("choose among its columns ", join(headings), " with ",
                option_name("label-column", "NAME")));
    if (!found.empty()) fail(text(found.size(), " of its columns are called ", excerpt(wanted)));
    fail(text("it has no column ", excerpt(wanted), "; ", suggest(wanted, headings)));
  }

  LabelTable table_;
  const Names& paths_;
  const Column* names_ = nullptr;
  Names labels_;
  Partners rows_;
};

/// The labels of the whole input of a run, but for the images that this file has no row for.
std::optional<Names> labels_of_rows(const Features& file, const Names& labels) {
  if (std::ssize(labels) == file.rows()) return labels;
  const std::optional<FeatureRecord>& record = file.record;
  if (!record || record->images != std::ssize(labels) || record->rows() != file.rows())
    return std::nullopt;
  Names kept;
  for (const std::int64_t index : record->row_indices()) kept.push_back(labels[index]);
  return kept;
}

void check(const LabelRequest& request) {
  if (request.table.empty() && !request.column.empty())
    throw UsageError(text(option_name("label-column"), " needs ", option_name("labels", "TABLE")));
}

}  // namespace

Names labels_from(const LabelRequest& request, const Names& paths, const Notify& warn) {
  const TableJoin join(request, paths);
  if (join.is_by_name()) return join.labels_by_name(warn);
  if (join.labels_in_order().size() != paths.size()) join.fail_by_position(std::ssize(paths));
  return join.labels_in_order();
}

void relabel(const LabelRequest& request, JoinedSource& images, const Notify& warn) {
  check(request);
  if (request.table.empty()) {
    if (const auto doubt = doubt_about_labels(images.labels())) warn(*doubt);
    return;
  }
  std::vector<std::string> names(images.count());
  for (std::int64_t i = 0; i < images.count(); ++i) names[i] = images.name(i);
  images.relabel(labels_from(request, names, warn));
}

void relabel(const LabelRequest& request, std::span<Features* const> files, const Notify& warn) {
  check(request);
  Names paths;
  for (const Features* file : files)
    paths.insert(paths.end(), file->paths.begin(), file->paths.end());
  if (request.table.empty() || paths.empty()) return;
  const TableJoin join(request, paths);
  if (join.is_by_name()) {
    const Names labels = join.labels_by_name(warn);
    for (auto next = labels.begin(); Features * file : files) {
      file->labels.assign(next, next + file->rows());
      next += file->rows();
    }
    return;
  }
  if (files.size() > 1) {
    throw UsageError(text(request.table,
                          ": it names no images, so it cannot label two feature files; ",
                          "give each its table when it is extracted"));
  }
  std::optional<Names> labels = labels_of_rows(*files[0], join.labels_in_order());
  if (!labels) join.fail_by_position(files[0]->rows());
  files[0]->labels = std::move(*labels);
}

}  // namespace hmax
