#include "cli/options.h"

#include <algorithm>
#include <sstream>

#include "core/suggest.h"

namespace hmax::cli {

std::string Option::key() const {
  return is_positional() ? name : name.substr(name.rfind("--") + 2);
}

std::vector<std::string> split_commas(const std::string& list) {
  std::vector<std::string> parts;
  std::istringstream stream(list + ',');
  for (std::string part; std::getline(stream >> std::ws, part, ',');) parts.push_back(part);
  return parts;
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
                for (Text& part : split_commas(given)) target.push_back(std::move(part));
              }});
}

Option& Options::choice(Text name, const std::vector<Text>& choices, Text& target, Text help) {
  return add({std::move(name), join(choices, "|"), std::move(help), Arity::one,
              [&target, choices](const Text& given) {
                if (std::ranges::count(choices, given) == 0) {
                  throw UsageError(text("there is no \"", given, "\"; ", suggest(given, choices)));
                }
                target = given;
              }});
}

}  // namespace hmax::cli
