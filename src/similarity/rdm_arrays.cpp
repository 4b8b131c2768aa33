// RDMs in .npy, .npz, .mat and HDF5, among whatever else those hold.
#include <algorithm>
#include <cmath>
#include <iomanip>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "arrays/npy.h"
#include "core/message.h"
#include "core/option_names.h"
#include "core/prefer.h"
#include "similarity/rdm_file.h"
#include "store/file_formats.h"
#include "system/json_file.h"
#include "system/memory.h"

namespace hmax {
namespace {

constexpr int kDeepestNesting = 4;
constexpr std::int64_t kMostMembers = 100'000;

/// How an array holds matrices.
struct Layout {
  std::int64_t side = 0;  ///< 0 if it holds none.
  std::int64_t count = 0;
  bool square = false;        ///< Else each is its vector of pairs.
  bool stacked_last = false;  ///< The axes that count them come last, as is usual in MATLAB.
  Shape stack;                ///< Those axes.
};

Layout layout_of(Shape shape, bool matlab) {
  std::erase(shape, 1);
  const std::int64_t elements = element_count(shape);
  if (shape.empty() || elements == 0) return {};
  const bool square_first = shape.size() > 1 && shape[0] == shape[1];
  const bool square_last = shape.size() > 1 && shape.back() == shape[shape.size() - 2];
  const bool square = square_first || square_last;
  // Vectors of pairs lie along the longer of the outer axes that have the length of one.
  const bool last = square ? square_first && (matlab || !square_last)
                           : side_with_pairs(shape[0]) > side_with_pairs(shape.back());
  const std::int64_t length = last ? shape[0] : shape.back();
  const int axes = square ? 2 : 1;
  shape.erase(last ? shape.begin() : shape.end() - axes, last ? shape.begin() + axes : shape.end());
  return {square ? length : side_with_pairs(length), element_count(shape), square, last, shape};
}

/// One array, or the arrays that a field or a cell array has in all its elements.
struct Variable {
  struct Part {
    std::string title;
    std::unique_ptr<ArrayReader> array;
  };
  std::string path;  ///< Such as "RDMs.RDM".
  std::vector<Part> parts;
  std::vector<std::vector<std::string>> lists;  ///< Each row or column of text.
  std::vector<std::string> words;               ///< Each that is a single string.
  bool is_attribute = false;                    ///< It may hold names, but no matrix.

  bool is_within(const std::string& name) const {
    return path == name || path.starts_with(name + '.');
  }
  bool is_called(std::string_view name) const {
    return path.substr(path.find_last_of("./") + 1) == name;
  }
  const ArrayReader& first() const { return *parts[0].array; }
  /// The struct that it is a field of, or nothing.
  std::string owner() const { return path.substr(0, path.rfind('.') + 1); }

  std::set<std::vector<std::string>> names(std::int64_t count) const {
    std::set<std::vector<std::string>> found(lists.begin(), lists.end());
    found.insert(words);
    std::erase_if(found, [&](const auto& list) { return std::ssize(list) != count; });
    return found;
  }
};

class RdmArrays {
 public:
  explicit RdmArrays(const std::filesystem::path& path)
      : name_(path.string()), matlab_(format_of(path) == FileFormat::mat) {
    if (holds_named_arrays(path)) {
      file_ = open_array_file(path);
      for (const std::string& name : file_->names()) collect(file_->open(name), name, name, 0);
      for (auto& [index, name, attribute] : file_->attributes()) {
        const std::size_t before = variables_.size();
        collect(std::move(attribute), name, name, 0);
        if (variables_.size() > before) variables_.back().is_attribute = true;
      }
    } else {
      collect(open_npy(path), "", "", 0);
      read_sidecar(path);
    }
  }

  RdmSet read(std::span<const std::string> wanted, std::int64_t images) {
    RdmSet set{.file = name_};
    std::vector<Variable*> chosen;
    for (const std::string& name : wanted) {
      if (file_ == nullptr ||
          std::ranges::none_of(variables_, [&](const Variable& v) { return v.is_within(name); }))
        continue;
      set.variables.push_back(name);
      const auto has_numbers = [&](const Variable& v) {
        return v.is_within(name) && !v.parts.empty() && !v.is_attribute;
      };
      if (std::ranges::any_of(variables_, has_numbers)) {
        chosen.push_back(&choose(images, name));
      } else {
        wanted_names_ = name;
      }
    }
    if (chosen.empty()) chosen.push_back(&choose(images, ""));
    for (Variable* variable : chosen) {
      for (Variable::Part& part : variable->parts) add_matrices(set, part);
    }
    if (set.side > 0) add_names(set, chosen);
    return set;
  }

 private:
  Variable& variable_at(const std::string& path) {
    const auto [place, added] = places_.emplace(path, variables_.size());
    if (added) variables_.push_back({path});
    return variables_[place->second];
  }

  void add_text(Variable& variable, Shape shape, const std::vector<std::string>& strings) const {
    std::erase(shape, 1);
    if (strings.size() == 1) return variable.words.push_back(strings[0]);
    if (shape.size() != 2 || strings.empty()) return variable.lists.push_back(strings);
    // Such as a table of file names and categories. Its longer side counts the stimuli.
    const bool runs = (shape[0] > shape[1]) == matlab_;
    const auto [count, length] = std::minmax(shape[0], shape[1]);
    for (std::int64_t list = 0; list < count; ++list) {
      std::vector<std::string>& names = variable.lists.emplace_back();
      for (std::int64_t i = 0; i < length; ++i)
        names.push_back(strings.at(runs ? list * length + i : i * count + list));
    }
  }

  void collect(std::unique_ptr<ArrayReader> array, const std::string& path,
               const std::string& title, int depth) {
    if (const auto strings = array->as_text()) {
      add_text(variable_at(path), array->shape(), *strings);
    } else if (array->holds() != Holds::members) {
      if (array->holds() == Holds::objects || element_count(array->shape()) > 0)
        variable_at(path).parts.push_back({title, std::move(array)});
    } else if (depth < kDeepestNesting && element_count(array->shape()) <= kMostMembers) {
      collect_members(*array, path, title, depth);
    }
  }

  /// A struct's `name` goes into the title of its other fields, as rsatoolbox has it.
  void collect_members(ArrayReader& array, const std::string& path, const std::string& title,
                       int depth) {
    std::vector<ArrayReader::Member> members = array.members();
    members_ += std::ssize(members);
    if (members_ > 10 * kMostMembers)
      throw UsageError(name_ +
                       ": it has too many cells and fields; save the matrices by themselves");
    std::map<std::int64_t, std::string> names;
    for (const auto& [index, field, member] : members) {
      const auto name = field == "name" ? member->as_text() : std::nullopt;
      if (name && name->size() == 1 && !name->front().empty()) names[index] = ' ' + name->front();
    }
    const bool several = element_count(array.shape()) > 1;
    for (auto& [index, field, member] : members) {
      std::string own = field.empty() ? text(title, '{', index + 1, '}')
                        : several     ? text(title, '(', index + 1, ')')
                                      : title;
      if (!field.empty() && field != "RDM") own += '.' + field;
      collect(std::move(member), field.empty() ? path : text(path, '.', field), own + names[index],
              depth + 1);
    }
  }

  /// hmax puts the names for a .npy beside it.
  void read_sidecar(const std::filesystem::path& path) {
    if (std::error_code ignored; !std::filesystem::exists(sidecar_of(path), ignored)) return;
    const Json sidecar = read_json(sidecar_of(path));
    for (const Json& name : member(sidecar, "paths"))
      variable_at(sidecar_of(path).string()).words.push_back(plain_text(name));
  }

  Layout layout(const Variable& variable) const {
    return variable.first().holds() == Holds::numbers ? layout_of(variable.first().shape(), matlab_)
                                                      : Layout();
  }

  bool has_names(std::int64_t count) const {
    return std::ranges::any_of(variables_,
                               [&](const Variable& v) { return !v.names(count).empty(); });
  }

  /// Within the variable called `wanted`, unless that is empty.
  Variable& choose(std::int64_t images, const std::string& wanted) {
    std::vector<Variable*> found;
    for (Variable& variable : variables_) {
      if (!variable.parts.empty() && !variable.is_attribute &&
          (wanted.empty() || variable.is_within(wanted)))
        found.push_back(&variable);
    }
    if (found.empty())
      throw UsageError(text(name_, ": ", wanted.empty() ? "it" : wanted, " holds no numbers"));
    prefer(found, [&](const Variable* v) {
      return wanted.empty() ? v->path == "distances" || v->path == "dissimilarities"
                            : v->path == wanted;
    });
    prefer(found, [&](const Variable* v) {
      const std::int64_t side = layout(*v).side;
      return side == images || (side > images && layout(*v).square && has_names(side));
    });
    prefer(found, [&](const Variable* v) { return layout(*v).side >= images; });
    // Beside a matrix, a colour or a list of numbers can have the length of a vector of pairs.
    prefer(found, [&](const Variable* v) {
      return layout(*v).side > 0 && (layout(*v).square || layout(*v).side > 5);
    });
    if (found.size() == 1) return *found[0];
    std::vector<std::string> listed;
    listed.reserve(found.size());
    for (const Variable* variable : found)
      listed.push_back(text(variable->path, " (", join(variable->first().shape(), " x "), ')'));
    throw UsageError(text(name_, ": for ", images, " images it holds ", join(listed),
                          layout(*found[0]).side < images
                              ? ", of which none is their matrix"
                              : "; choose with " + option_name("variable", "NAME")));
  }

  /// Such as "(:,:,2)" or "[1]".
  std::string subscript(const Layout& layout, std::int64_t matrix) const {
    if (layout.count == 1) return "";
    std::vector<std::string> indices;
    for (std::size_t axis = layout.stack.size(); axis-- > 0; matrix /= layout.stack[axis])
      indices.insert(indices.begin(), text(matrix % layout.stack[axis] + (matlab_ ? 1 : 0)));
    indices.insert(layout.stacked_last ? indices.begin() : indices.end(),
                   layout.square ? ":,:" : ":");
    return text(matlab_ ? '(' : '[', join(indices, ","), matlab_ ? ')' : ']');
  }

  void add_matrices(RdmSet& set, Variable::Part& part) const {
    ArrayReader& array = *part.array;
    if (array.holds() != Holds::numbers) array.doubles();  // It throws, and says what it holds.
    Layout layout = layout_of(array.shape(), matlab_);
    const std::string shape = array.shape().empty() ? "1" : join(array.shape(), " x ");
    if (!set.stored_shape.empty() && layout.side != set.side)
      throw UsageError(
          text(array.name(), ": it is ", shape, ", unlike the ", set.stored_shape, " before it"));
    set.stored_shape = shape;
    set.side = layout.side;
    if (layout.side == 0) return;

    require_memory(32.0 * element_count(array.shape()), array.name(),
                   "save fewer matrices in a file");
    const std::vector<double> values = array.doubles();
    // A cube can be stacked along either end, and its matrices are symmetric.
    if (const std::int64_t n = layout.side; layout.square && layout.count == n) {
      const auto is_symmetric = [&](std::int64_t step) {
        for (std::int64_t i = 0; i < n * n; ++i) {
          if (std::abs(values[i * step] - values[(i % n * n + i / n) * step]) > 1e-6) return false;
        }
        return true;
      };
      if (is_symmetric(1) != is_symmetric(n)) layout.stacked_last = is_symmetric(n);
    }
    std::vector<double> one(values.size() / layout.count);
    for (std::int64_t m = 0; m < layout.count; ++m) {
      for (std::int64_t i = 0; i < std::ssize(one); ++i)
        one[i] = values[layout.stacked_last ? i * layout.count + m : m * std::ssize(one) + i];
      const std::string title = part.title + subscript(layout, m);
      layout.square ? set.add_square(title, one) : set.add_pairs(title, one);
    }
  }

  /// Those that the user chose, or else those in the same structs as the matrices, or else all.
  std::vector<Variable*> name_candidates(const std::vector<Variable*>& chosen, std::int64_t side) {
    std::vector<Variable*> all;
    std::vector<Variable*> near;
    for (Variable& variable : variables_) {
      if (std::ranges::count(chosen, &variable) > 0) continue;
      if (wanted_names_.empty() || variable.is_within(wanted_names_)) all.push_back(&variable);
    }
    std::ranges::copy_if(all, std::back_inserter(near), [&](const Variable* variable) {
      return !variable->owner().empty() && !variable->names(side).empty() &&
             !variable->is_called("name") &&
             std::ranges::count(chosen, variable->owner(), &Variable::owner) > 0;
    });
    return near.empty() ? all : near;
  }

  void add_names(RdmSet& set, const std::vector<Variable*>& chosen) {
    for (Variable* variable : name_candidates(chosen, set.side)) {
      for (const auto& names : variable->names(set.side))
        set.name_lists.push_back({variable->path, names});
      for (const Variable::Part& part : variable->parts) {
        ArrayReader& array = *part.array;
        const bool fits = element_count(array.shape()) == set.side;
        if (array.holds() == Holds::objects && array.may_be_text() && (fits || matlab_))
          set.unreadable_names = text(variable->path, " holds ", array.contents());
        if (array.holds() != Holds::numbers || !fits) continue;
        const bool named = variable->is_called("paths") || variable->is_called("stimuli") ||
                           variable->is_called("names");
        NameList& list = set.name_lists.emplace_back(NameList{variable->path, {}, !named});
        for (const double number : array.doubles())
          list.names.push_back(text(std::setprecision(15), number));
      }
    }
  }

  std::string name_;
  bool matlab_;
  std::unique_ptr<ArrayFile> file_;
  std::vector<Variable> variables_;
  std::map<std::string, std::size_t> places_;
  std::int64_t members_ = 0;
  std::string wanted_names_;
};

}  // namespace

RdmSet read_rdm_arrays(const std::filesystem::path& path, std::span<const std::string> variables,
                       std::int64_t images) {
  return RdmArrays(path).read(variables, images);
}

}  // namespace hmax
