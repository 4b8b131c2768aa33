#include "cli/config.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/caller.h"
#include "core/suggest.h"
#include "system/json_file.h"

namespace hmax::cli {
namespace {

std::vector<std::string> values_for(const Option& option, const Json& value,
                                    const std::string& where) {
  if (value.is_null()) return {};
  if (option.arity == Arity::flag) {
    if (!value.is_boolean()) throw UsageError(where + ": expected true or false");
    return std::vector<std::string>(value.get<bool>() ? 1 : 0);
  }
  if (value.is_boolean() || (value.is_object() && !option.adds_to_config)) {
    throw UsageError(text(where, ": expected ", option.value, ", not ", dump_json(value)));
  }
  if (!value.is_structured()) return {plain_text(value)};
  std::vector<std::string> values;
  for (const auto& item : value.items()) {
    values.push_back((value.is_object() ? item.key() + '=' : "") + plain_text(item.value()));
  }
  return option.arity == Arity::many ? values : std::vector{join(values, ",")};
}

}  // namespace

Values read_config(const std::string& path, const Options& options,
                   const std::vector<std::string>& foreign_keys, const Notify& note) {
  const Json json = read_json(path);
  if (!json.is_object())
    throw UsageError(path + ": expected an object of options, such as {\"resize\": 140}");
  if (json.contains("stages")) throw UsageError(path + " is a model; pass it with --model");
  std::vector<std::string> keys;
  for (const Option& option : options.all()) keys.push_back(option.key());
  Values values;
  for (const auto& item : json.items()) {
    std::string key = item.key();
    std::ranges::replace(key, '_', '-');
    const std::string where = text(path, ": \"", item.key(), '"');
    const auto found = std::ranges::find(keys, key);
    if (key == "config") throw UsageError(where + ": one such file cannot name another");
    if (values.contains(key)) throw UsageError(where + " is given twice");
    if (found != keys.end()) {
      values[key] = values_for(options.all()[found - keys.begin()], item.value(), where);
    } else if (std::ranges::count(foreign_keys, key) > 0 && !is_called_from_matlab()) {
      note(where + " is for another command, and is not used");
    } else {
      if (item.key().find('-') == std::string::npos) {  // It is answered in its own spelling.
        for (std::string& known : keys) std::ranges::replace(known, '-', '_');
      }
      throw UsageError(text(where, " is no option; ", suggest(item.key(), keys)));
    }
  }
  return values;
}

}  // namespace hmax::cli
