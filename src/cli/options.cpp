#include "cli/options.h"

#include <algorithm>

#include "core/suggest.h"

namespace hmax::cli {

std::string Option::key() const {
  return is_positional() ? name : name.substr(name.rfind("--") + 2);
}

Option& Options::flag(Text name, bool& target, Text help) {
  return add({std::move(name), "", std::move(help), Arity::flag,
              [&target](const Text&) { target = true; }});
}

Option& Options::string(Text name, Text value, Text& target, Text help) {
  return add({std::move(name), std::move(value), std::move(help), Arity::one,
              [&target](const Text& given) { target = given; }});
}

Option& Options::strings(Text name, Text value, std::vector<Text>& target, Text help) {
  return add({std::move(name), std::move(value), std::move(help), Arity::many,
              [&target](const Text& given) { target.push_back(given); }});
}

Option& Options::list(Text name, Text value, std::vector<Text>& target, Text help) {
  return add({std::move(name), std::move(value), std::move(help), Arity::many,
              [&target](const Text& given) {
                for (Text& part : split(given, ','))
                  target.push_back(part.erase(0, part.find_first_not_of(' ')));
              }});
}

Option& Options::choice(Text name, const std::vector<Text>& choices, Text& target, Text help) {
  return add(
      {std::move(name), join(choices, "|"), std::move(help), Arity::one,
       [&target, choices](const Text& given) { target = choices[find_choice(choices, given)]; }});
}

int Options::find_choice(const std::vector<Text>& choices, const Text& given) {
  const auto found = std::ranges::find(choices, given);
  if (found == choices.end())
    throw UsageError(text("there is no \"", given, "\"; ", suggest(given, choices)));
  return static_cast<int>(found - choices.begin());
}

}  // namespace hmax::cli
