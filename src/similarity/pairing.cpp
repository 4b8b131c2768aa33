#include "similarity/pairing.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <numeric>
#include <set>

#include "core/option_names.h"
#include "core/prefer.h"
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

const char* encoding_of(const std::vector<std::string>& names) {
  return std::ranges::all_of(names, is_utf8) ? "" : "; save the file as UTF-8, which it is not";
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

/// Such as "; f.npz lacks 2 refused images, such as a.png", or nothing.
std::string refused_from(const Features& file) {
  if (!file.record || file.record->refused.empty()) return "";
  const std::vector<Refusal>& refused = file.record->refused;
  return text("; ", file.name, " lacks ", counted(std::ssize(refused), "refused image"),
              ", such as ", refused[0].name);
}

/// What one list of names makes of the images.
struct Attempt {
  const NameList* list = nullptr;
  bool are_numbers = false;  ///< On either side, the names may be no more than that.
  std::vector<std::int64_t> rows;
  std::vector<std::string> spare_images;
  std::vector<std::string> spare_names;

  Attempt(const NameList& names, const Features& images, const std::vector<std::string>& ours)
      : list(&names),
        are_numbers(names.may_be_data || are_row_numbers(names.names) ||
                    (&ours == &images.paths && !images.has_paths)) {
    for (const std::optional<std::int64_t> row : match_names(ours, names.names)) {
      if (!row) spare_images.push_back(images.paths[rows.size()]);
      rows.push_back(row.value_or(kNoRow));
    }
    const std::set used(rows.begin(), rows.end());
    for (std::int64_t row = 0; row < std::ssize(names.names); ++row) {
      if (!used.contains(row)) spare_names.push_back(names.names[row]);
    }
  }
};

class Pairer {
 public:
  Pairer(const Features& images, const RdmSet& matrices, const Notify& warn)
      : images_(images), set_(matrices), warn_(warn) {}

  Pairing pair(std::optional<MatchBy> wanted) const {
    if (set_.side == 0) fail_for_size();
    const std::optional<Attempt> best = wanted == MatchBy::position ? std::nullopt : best_attempt();
    if (best && (wanted || !best->are_numbers)) return by_names(*best, wanted.has_value());
    if (wanted != MatchBy::position && !set_.unreadable_names.empty())
      fail(set_.unreadable_names + remedy());
    if (wanted == MatchBy::names) fail("it has no names that are the images'");
    if (best && best->spare_images.empty() &&
        (!best->spare_names.empty() || !std::ranges::is_sorted(best->rows))) {
      fail(text(best->list->source,
                " may be mere numbers, or may name the images, which are in another ",
                "order or fewer; give ", option_name("match", "names"), " or ",
                option_name("match", "position")));
    }
    if (set_.side != images_.rows()) fail_for_size();
    if (!wanted) check_position();
    Pairing pairing{MatchBy::position, std::vector<std::int64_t>(images_.rows())};
    std::iota(pairing.rows.begin(), pairing.rows.end(), 0);
    return pairing;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw UsageError(set_.file + ": " + cause);
  }

  [[noreturn]] void fail_for_size() const {
    const std::int64_t n = images_.rows();
    const bool may_be_features = set_.stored_shape.starts_with(text(n, " x "));
    fail(text("it has ", set_.stored_shape, " values, but ", n, " images need ", n, " x ", n,
              ", or their ", n * (n - 1) / 2, " pairs", refused_from(images_),
              may_be_features
                  ? "; if they are features, give the distances that hmax compare writes for them"
                  : ""));
  }

  static std::string remedy() {
    return "; " + option_name("match", "position") + " pairs rows and images in their order";
  }

  /// Of those that find any image: real names before numbers, and then the one that finds most.
  std::optional<Attempt> best_attempt() const {
    std::vector<Attempt> attempts;
    const bool labels_are_names =
        std::ssize(std::set(images_.labels.begin(), images_.labels.end())) == images_.rows();
    for (const NameList& list : set_.name_lists) {
      attempts.emplace_back(list, images_, images_.paths);
      if (labels_are_names) attempts.emplace_back(list, images_, images_.labels);
    }
    std::erase_if(attempts, [](const Attempt& one) {
      return one.spare_images.size() >= (one.list->may_be_data ? 1 : one.rows.size());
    });
    if (attempts.empty()) return std::nullopt;
    prefer(attempts, [](const Attempt& one) { return !one.are_numbers; });
    const Attempt& best = *std::ranges::min_element(
        attempts, {}, [](const Attempt& one) { return one.spare_images.size(); });
    for (const Attempt& other : attempts) {
      if (best.are_numbers || !other.spare_images.empty() || other.rows == best.rows) continue;
      fail(text(best.list->source, " and ", other.list->source,
                " name the images in different orders; choose with a further ",
                option_name("variable", "NAME"), ", or give each matrix a file of its own"));
    }
    return best;
  }

  /// Images may lack a row only if the user has said to go by names, and none of those is misspelt.
  Pairing by_names(const Attempt& attempt, bool is_wanted) const {
    const auto& [list, are_numbers, rows, images, names] = attempt;
    if (!images.empty() && !(is_wanted && names.empty())) {
      fail(text(list->source, " has no name of its own for ", some_of(images),
                names.empty() ? text("; ", option_name("match", "names"), " leaves such images out")
                              : text(", and no image is called ", some_of(names),
                                     encoding_of(names), remedy())));
    }
    if (!images.empty())
      warn_(text(set_.file, ": left out the images that it has no row for: ", some_of(images)));
    if (!names.empty())
      warn_(text(set_.file, ": left out the rows that ", images_.name,
                 " has no image for: ", some_of(names)));
    return {MatchBy::names, rows};
  }

  /// A table may name the images in a way that is no header, such as in a title or pair by pair.
  bool names_images_out_of_order() const {
    std::vector<std::size_t> mentions;
    for (const std::string& path : images_.paths) {
      const std::string stem = fs::path(path).stem().string();
      const bool is_word =
          stem.size() > 2 && stem.find_first_not_of("0123456789") != std::string::npos;
      const std::size_t at =
          find_whole(set_.other_text, is_word ? stem : fs::path(path).filename().string());
      if (at != std::string::npos) mentions.push_back(at);
    }
    return images_.has_paths && 2 * std::ssize(mentions) > images_.rows() &&
           !std::ranges::is_sorted(mentions);
  }

  /// Nothing on either side may speak against pairing by position.
  void check_position() const {
    for (const auto& [source, names, may_be_data] : set_.name_lists) {
      if (names == images_.labels || are_row_numbers(names)) continue;
      // Categories repeat, and name no row. They may still show another order.
      const bool are_distinct = std::ssize(std::set(names.begin(), names.end())) == set_.side;
      if (may_be_data ? is_shuffled_numbering(names)
                      : are_distinct || std::ranges::is_permutation(names, images_.labels)) {
        fail(text(source, " calls its first row \"", names[0], "\", but that image is ",
                  images_.paths[0], encoding_of(names), remedy()));
      }
    }
    if (names_images_out_of_order()) {
      fail(
          "it names the images in another order, but not as a header with one cell for each "
          "column" +
          remedy());
    }
    if (const auto disorder = disorder_among(images_.paths)) {
      fail(text(
          "it does not name its rows, and the images are not in the order of their file names: ",
          *disorder, remedy()));
    }
  }

  const Features& images_;
  const RdmSet& set_;
  const Notify& warn_;
};

/// Whichever of the two has paths may speak against it.
Pairing pair_in_order(const Features& images, const Features& other, std::optional<MatchBy> wanted,
                      const Notify& warn) {
  if (images.rows() != other.rows()) {
    throw UsageError(text(other.name, ": it has ", counted(other.rows(), "row"), ", but ",
                          images.name, " has ", images.rows(), ", and they pair by position",
                          refused_from(images), refused_from(other)));
  }
  const bool swaps = other.has_paths && !images.has_paths;
  const RdmSet unnamed{.file = swaps ? images.name : other.name, .side = images.rows()};
  return Pairer(swaps ? other : images, unnamed, warn).pair(wanted);
}

/// Rows can have matching names and still not show the same thing.
void doubt_namesakes(const Features& images, const Features& other,
                     std::span<const std::int64_t> rows, const Notify& warn) {
  if (images.record && other.record &&
      images.record->video.average != other.record->video.average) {
    warn(text(other.name, ": its rows are not averaged over the same intervals as those of ",
              images.name, ", and are paired by their first frames"));
  }
  const auto folder_of = [](const fs::path& path) { return path.parent_path().filename(); };
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] == kNoRow) continue;
    const fs::path ours = folder_of(images.paths[i]);
    const fs::path theirs = folder_of(other.paths[rows[i]]);
    if (ours == theirs || ours.empty() || theirs.empty()) continue;
    return warn(text(other.name,
                     ": images of different folders are paired by their names, such as ",
                     other.paths[rows[i]], " with ", images.paths[i]));
  }
}

}  // namespace

Pairing pair_rows(const Features& images, const RdmSet& matrices, std::optional<MatchBy> wanted,
                  const Notify& warn) {
  return Pairer(images, matrices, warn).pair(wanted);
}

Pairing pair_rows(const Features& images, const Features& other, std::optional<MatchBy> wanted,
                  const Notify& warn) {
  if (!images.has_paths || !other.has_paths) return pair_in_order(images, other, wanted, warn);
  const NameList names{"its paths", other.paths};
  const Attempt found(names, images, images.paths);
  const std::int64_t shared = images.rows() - std::ssize(found.spare_images);
  if (wanted == MatchBy::position) {
    if (2 * shared <= std::min(images.rows(), other.rows()))
      return pair_in_order(images, other, wanted, warn);
    if (!std::ranges::is_sorted(found.rows)) {
      warn(text(other.name, ": it has the images of ", images.name,
                ", so they pair by path in spite of ", option_name("match", "position")));
    }
  }
  if (shared == 0) {
    throw UsageError(text(other.name, ": it has none of the images of ", images.name, ", such as ",
                          images.paths[0], "; ", option_name("match", "position"),
                          " pairs them in their order"));
  }
  if (!found.spare_images.empty())
    warn(text(other.name, ": left out the images that it lacks: ", some_of(found.spare_images)));
  if (!found.spare_names.empty())
    warn(text(images.name, ": left out the images that it lacks: ", some_of(found.spare_names)));
  doubt_namesakes(images, other, found.rows, warn);
  return {MatchBy::names, found.rows};
}

}  // namespace hmax
