#include "similarity/pairing.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <numeric>
#include <set>

#include "core/option_names.h"
#include "system/natural_order.h"
#include "system/unicode.h"
#include "tables/name_matching.h"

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

/// Where `word` first stands with no letter or digit beside it.
std::size_t find_whole(const std::string& words, const std::string& word) {
  const auto joins = [&](std::size_t at) {
    return at < words.size() && std::isalnum(static_cast<unsigned char>(words[at])) != 0;
  };
  std::size_t at = words.find(word);
  while (at != std::string::npos && (joins(at - 1) || joins(at + word.size())))
    at = words.find(word, at + 1);
  return at;
}

std::string ask_for_match() {
  return text("; give ", option_name("match", "names"), " or ", option_name("match", "position"));
}

/// What one list of names makes of the images.
struct Attempt {
  const NameList* list = nullptr;
  std::vector<std::int64_t> rows;
  std::int64_t matched = 0;
  bool row_numbers = false;  ///< On either side, the names may be no more than that.

  bool keeps_order() const {
    std::int64_t image = 0;
    return std::ranges::all_of(rows, [&](std::int64_t row) { return row == image++; });
  }
  /// Real names count before numbers, however few of them match.
  auto rank() const { return std::tuple(matched > 0 && !row_numbers, matched, !row_numbers); }
};

class Pairer {
 public:
  Pairer(const Features& images, const RdmSet& matrices, const Notify& warn)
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
      if (!images_.has_paths) {
        fail(text(images_.name, " does not name its images, so ", best->list->source,
                  " may or may not give their row numbers", ask_for_match()));
      }
      fail(text(best->list->source,
                " may be mere numbers, or may name the images, which are in another order or fewer",
                ask_for_match()));
    }
    if (!set_.unreadable_names.empty())
      fail(text(set_.unreadable_names, ". If it names no rows, give ",
                option_name("match", "position")));
    if (best && !std::ranges::all_of(best->list->names, is_utf8)) fail_for_names(*best);
    Pairing pairing = by_position();
    check_other_text();
    if (best && !are_row_numbers(best->list->names)) {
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
    const std::optional<FeatureRecord>& record = images_.record;
    const std::string refused = !record || record->refused.empty()
                                    ? ""
                                    : text("; ", images_.name, " lacks ",
                                           counted(std::ssize(record->refused), "refused image"),
                                           ", such as ", record->refused[0].name);
    fail(text("it has ", set_.stored_shape, " values, but ", n, " images need ", n, " x ", n,
              ", or their ", n * (n - 1) / 2, " pairs", refused));
  }

  std::optional<Attempt> best_attempt() const {
    std::vector<Attempt> attempts;
    const bool labels_are_names =
        std::ssize(std::set(images_.labels.begin(), images_.labels.end())) == images_.rows();
    for (const NameList& list : set_.name_lists) {
      for (const std::vector<std::string>* ours : {&images_.paths, &images_.labels}) {
        if (ours == &images_.labels && !labels_are_names) continue;
        Attempt attempt{.list = &list,
                        .row_numbers = list.may_be_data || are_row_numbers(list.names) ||
                                       (ours == &images_.paths && !images_.has_paths)};
        for (const std::optional<std::int64_t> row : match_names(*ours, list.names)) {
          attempt.rows.push_back(row.value_or(kNoRow));
          attempt.matched += row ? 1 : 0;
        }
        if (!list.may_be_data || attempt.matched == images_.rows())
          attempts.push_back(std::move(attempt));
      }
    }
    if (attempts.empty()) return std::nullopt;
    const Attempt& best = *std::ranges::max_element(attempts, {}, &Attempt::rank);
    for (const Attempt& other : attempts) {
      if (best.row_numbers || other.rank() != best.rank() || other.rows == best.rows ||
          best.matched < images_.rows())
        continue;
      fail(other.list->source == best.list->source
               ? best.list->source +
                     " names the images in several orders; put the matrices in one order, or in "
                     "files of their own"
               : text(best.list->source, " and ", other.list->source,
                      " name the images in different orders; choose with a further ",
                      option_name("variable", "NAME")));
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

  /// A table may name the images in a way that is no header, such as in a title or pair by pair.
  void check_other_text() const {
    std::vector<std::size_t> mentions;
    for (const std::string& path : images_.paths) {
      const std::string stem = fs::path(path).stem();
      const bool is_word =
          stem.size() > 2 && stem.find_first_not_of("0123456789") != std::string::npos;
      const std::size_t at =
          find_whole(set_.other_text, is_word ? stem : fs::path(path).filename().string());
      if (at != std::string::npos) mentions.push_back(at);
    }
    if (!images_.has_paths || 2 * std::ssize(mentions) <= images_.rows() ||
        std::ranges::is_sorted(mentions))
      return;
    fail(
        text("it names the images in another order, but not as a header with one cell for each "
             "column; mend that, or give ",
             option_name("match", "position")));
  }

  /// A matrix without names is usually in the order of the stimuli's own.
  void warn_of_order() const {
    std::vector<std::string> names;
    names.reserve(images_.paths.size());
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

  const Features& images_;
  const RdmSet& set_;
  const Notify& warn_;
};

}  // namespace

Pairing pair_rows(const Features& images, const RdmSet& matrices, std::optional<MatchBy> wanted,
                  const Notify& warn) {
  const Pairer pairer(images, matrices, warn);
  if (!wanted) return pairer.automatically();
  return wanted == MatchBy::names ? pairer.by_names() : pairer.by_position();
}

}  // namespace hmax
