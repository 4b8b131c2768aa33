// Options as plain data, which the command line and --config both fill and the help describes.
#pragma once

#include <charconv>
#include <deque>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "core/limits.h"
#include "core/message.h"
#include "hmax/error.h"
#include "system/number_text.h"

namespace hmax::cli {

enum class Arity { flag, one, many };

struct Option {
  std::string name;   ///< "--name", "-o,--output", or "name" for a positional argument.
  std::string value;  ///< What the help calls the value, such as FILE.
  std::string help;
  Arity arity = Arity::one;
  /// Called with each value. A UsageError gets the option's name put before it.
  std::function<void(const std::string&)> set;
  bool is_required = false;
  bool adds_to_config = false;  ///< The command line's values follow those of --config.
  std::string section;          ///< Its heading in the help; empty for a command's own options.

  /// Either on the command line or in --config.
  Option& required() {
    is_required = true;
    return *this;
  }
  bool is_positional() const { return !name.starts_with('-'); }
  /// The long name without its dashes, which is its key in --config.
  std::string key() const;
};

template <class T>
T parse_option_number(const std::string& value, T lowest,
                      T highest = std::numeric_limits<T>::max()) {
  if constexpr (std::is_integral_v<T>) {
    T number{};
    const char* end = value.data() + value.size();
    const auto [stop, error] = std::from_chars(value.data(), end, number);
    if (error == std::errc() && stop == end && number >= lowest && number <= highest) return number;
  } else if (const auto number = parse_double(value); number >= lowest && number <= highest) {
    return static_cast<T>(*number);
  }
  throw UsageError(text("expected ", std::is_integral_v<T> ? "a whole number" : "a number",
                        " from ", lowest,
                        highest == std::numeric_limits<T>::max() ? "" : text(" to ", highest),
                        ", not \"", value, '"'));
}

/// The options of one command. Their targets must outlive it.
class Options {
 public:
  using Text = std::string;

  /// Puts the options that are added during its life under a heading.
  class Section {
   public:
    Section(Options& options, Text title) : options_(options) {
      options.section_ = std::move(title);
    }
    Section(const Section&) = delete;
    ~Section() { options_.section_.clear(); }

   private:
    Options& options_;
  };

  Option& add(Option option) {
    option.section = section_;
    return all_.emplace_back(std::move(option));
  }

  Option& flag(Text name, bool& target, Text help);
  Option& string(Text name, Text value, Text& target, Text help);
  /// Repeatable; a positional one takes all that remain.
  Option& strings(Text name, Text value, std::vector<Text>& target, Text help);
  /// Takes a,b,c and is repeatable.
  Option& list(Text name, Text value, std::vector<Text>& target, Text help);
  Option& choice(Text name, const std::vector<Text>& choices, Text& target, Text help);
  /// `target` is an enum or an optional one, and `choices` are the names of its values, in order.
  template <class Target>
  Option& choice(Text name, const std::vector<Text>& choices, Target& target, Text help) {
    using Enum = typename decltype(std::optional(target))::value_type;
    return add({std::move(name), join(choices, "|"), std::move(help), Arity::one,
                [&target, choices](const Text& given) {
                  target = static_cast<Enum>(find_choice(choices, given));
                }});
  }

  /// `target` is a T or a std::optional<T>.
  template <class Target, class T>
  Option& number(Text name, Text value, Target& target, Text help, T lowest,
                 T highest = std::numeric_limits<T>::max()) {
    return add({std::move(name), std::move(value), std::move(help), Arity::one,
                [&target, lowest, highest](const Text& given) {
                  target = parse_option_number(given, lowest, highest);
                }});
  }

  template <class Target, class T>
  Option& number(Text name, Text value, Target& target, Text help, Limits<T> limits) {
    return number(std::move(name), std::move(value), target, std::move(help), limits.least,
                  limits.most);
  }

  const std::deque<Option>& all() const { return all_; }

 private:
  static int find_choice(const std::vector<Text>& choices, const Text& given);

  std::deque<Option> all_;
  Text section_;
};

}  // namespace hmax::cli
