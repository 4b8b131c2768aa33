#include "jobs/pairing.h"

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <set>

#include "core/option_names.h"
#include "jobs/name_matching.h"
#include "system/natural_order.h"
#include "system/unicode.h"

namespace hmax {
namespace {

namespace fs = std::filesystem;

std::string some_of(const std::vector<std::string>& names) {
  constexpr std::size_t kMostListed = 5;
  std::vector<std::string> shown;
  for (const std::string& name : std::span(names).first(std::min(names.size(), kMostListed)))
    shown.push_back('"' + name + '"');
  return join(shown) +
         (names.size() > kMostListed ? text(" and ", names.size() - kMostListed, " more") : "");
}

/// As R and pandas number rows and columns that have no names: from 1 or 0, or from V1 or X1.
bool are_row_numbers(const std::vector<std::string>& names) {
  const auto count_up = [&](const char* prefix, std::size_t number) {
    return std::ranges::all_of(
        names, [&](const std::string& name) { return name == prefix + std::to_string(number++); });
  };
  return count_up("", 0) || count_up("", 1) || count_up("V", 1) || count_up("X", 1);
}

/// What one list of names makes of the images.
struct Attempt {
  const NameList* list = nullptr;
  std::vector<std::int64_t> rows;
  std::int64_t matched = 0;
  bool row_numbers = false;

  bool keeps_order() const {
    std::int64_t image = 0;
    return std::ranges::all_of(rows, [&](std::int64_t row) { return row == image++; });
  }
  /// Real names count before numbers, however few of them match.
  auto rank() const { return std::tuple(matched > 0 && !row_numbers, matched, !row_numbers); }
};

class Pairer {
 public:
  Pairer(const FeatureFile& images, const RdmSet& matrices, const Notify& warn)
      : images_(images), set_(matrices), warn_(warn) {}

  Pairing by_position() const {
    if (set_.side != images_.rows()) fail_for_size();
    Pairing pairing{MatchBy::position, std::vector<std::int64_t>(images_.rows())};
    std::iota(pairing.rows.begin(), pairing.rows.end(), 0);
    return pairing;
  }

  Pairing by_names() const {
    if (set_.side == 0) fail_for_size();
    const std::optional<Attempt> best = best_attempt();
    if (!best)
      fail(set_.unreadable_names.empty() ? "it does not name its rows" : set_.unreadable_names);
    // Every name has its image, so none is misspelt, and the user has said to go by them.
    if (best->matched == set_.side && best->matched < images_.rows()) {
      warn_(text(set_.file, ": left out the images that it has no row for: ",
                 some_of(unmatched_images(*best))));
      return {MatchBy::names, best->rows};
    }
    return accept(*best);
  }

  Pairing automatically() const {
    if (set_.side == 0) fail_for_size();
    const std::optional<Attempt> best = best_attempt();
    if (best && best->matched > 0 && !best->row_numbers) return accept(*best);
    if (best && best->matched == images_.rows()) {
      if (set_.side == images_.rows() && best->keeps_order()) return by_position();
      fail(text(best->list->source,
                " may only number its rows, or may name the images, which are in another order or "
                "fewer; give ",
                option_name("match", "names"), " or ", option_name("match", "position")));
    }
    if (!set_.unreadable_names.empty())
      fail(text(set_.unreadable_names, ". If it names no rows, give ",
                option_name("match", "position")));
    if (best && !std::ranges::all_of(best->list->names, is_utf8)) fail_for_names(*best);
    Pairing pairing = by_position();
    if (best && !best->row_numbers) {
      warn_(text(set_.file, ": the names in ", best->list->source,
                 " are not those of the images, so rows are paired by position: \"",
                 best->list->names[0], "\" is ", images_.paths[0]));
    } else {
      warn_of_order();
    }
    return pairing;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw UsageError(set_.file + ": " + cause);
  }

  [[noreturn]] void fail_for_size() const {
    const std::int64_t n = images_.rows();
    const auto* record = images_.provenance.record<FeatureRecord>();
    const std::string refused = record == nullptr || record->refused.empty()
                                    ? ""
                                    : text("; ", images_.name, " lacks ",
                                           counted(std::ssize(record->refused), "refused image"),
                                           ", such as ", record->refused[0].name);
    fail(text("it has ", set_.stored_shape, " values, but ", n, " images need ", n, " x ", n,
              ", or their ", n * (n - 1) / 2, " pairs", refused));
  }

  std::optional<Attempt> best_attempt() const {
    std::optional<Attempt> best;
    const bool labels_are_names =
        std::ssize(std::set(images_.labels.begin(), images_.labels.end())) == images_.rows();
    for (const NameList& list : set_.name_lists) {
      for (const std::vector<std::string>* ours : {&images_.paths, &images_.labels}) {
        if (ours == &images_.labels && !labels_are_names) continue;
        Attempt attempt{.list = &list, .row_numbers = are_row_numbers(list.names)};
        for (const std::optional<std::int64_t> row : match_names(*ours, list.names)) {
          attempt.rows.push_back(row.value_or(kNoRow));
          attempt.matched += row ? 1 : 0;
        }
        if (!best || attempt.rank() > best->rank()) best = std::move(attempt);
      }
    }
    return best;
  }

  std::vector<std::string> unmatched_images(const Attempt& attempt) const {
    std::vector<std::string> paths;
    for (std::int64_t i = 0; i < images_.rows(); ++i) {
      if (attempt.rows[i] == kNoRow) paths.push_back(images_.paths[i]);
    }
    return paths;
  }

  static std::vector<std::string> unmatched_names(const Attempt& attempt) {
    const std::set used(attempt.rows.begin(), attempt.rows.end());
    std::vector<std::string> names;
    for (std::int64_t row = 0; row < std::ssize(attempt.list->names); ++row) {
      if (!used.contains(row)) names.push_back(attempt.list->names[row]);
    }
    return names;
  }

  [[noreturn]] void fail_for_names(const Attempt& attempt) const {
    const std::vector<std::string> names = unmatched_names(attempt);
    std::string cause = text(attempt.list->source, " has no name of its own for ",
                             some_of(unmatched_images(attempt)));
    if (names.empty())
      fail(text(cause, "; ", option_name("match", "names"), " leaves such images out"));
    cause += ", and no image is called " + some_of(names);
    if (!std::ranges::all_of(names, is_utf8))
      cause += "; the names are not UTF-8, so save the file as UTF-8";
    fail(text(cause, "; ", option_name("match", "position"), " ignores the names"));
  }

  Pairing accept(const Attempt& attempt) const {
    if (attempt.matched < images_.rows()) fail_for_names(attempt);
    if (const std::vector<std::string> names = unmatched_names(attempt); !names.empty())
      warn_(text(set_.file, ": left out the rows that ", images_.name,
                 " has no image for: ", some_of(names)));
    return {MatchBy::names, attempt.rows};
  }

  /// A matrix without names is usually in the order of the stimuli's own.
  void warn_of_order() const {
    std::vector<std::string> names;
    for (const std::string& path : images_.paths) names.push_back(fs::path(path).filename());
    const auto late = std::ranges::is_sorted_until(names, natural_less);
    if (late == names.end() || std::set(names.begin(), names.end()).size() < names.size()) return;
    const auto row = late - names.begin();
    warn_(text(
        set_.file,
        ": rows are paired by position, but the images are not in the order of their file names: ",
        images_.paths[row - 1], " comes before ", images_.paths[row], "; if that is right, give ",
        option_name("match", "position")));
  }

  const FeatureFile& images_;
  const RdmSet& set_;
  const Notify& warn_;
};

}  // namespace

Pairing pair_rows(const FeatureFile& images, const RdmSet& matrices, std::optional<MatchBy> wanted,
                  const Notify& warn) {
  const Pairer pairer(images, matrices, warn);
  if (!wanted) return pairer.automatically();
  return wanted == MatchBy::names ? pairer.by_names() : pairer.by_position();
}

}  // namespace hmax
