// Binds JSON keys to the members of a struct, so that one list of fields gives the strict reader,
// the writer and the JSON Schema.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "core/message.h"
#include "core/suggest.h"
#include "hmax/error.h"
#include "system/json_file.h"

namespace hmax {

/// How values of one type appear in JSON. `read` throws UsageError saying what it expected.
template <class T>
struct Codec {
  std::function<T(const Json&)> read;
  std::function<Json(const T&)> write;
  std::function<Json()> schema;  ///< Made only on demand, as it is slow and seldom wanted.
};

[[noreturn]] void throw_expected(const std::string& expected, const Json& found);

Codec<bool> boolean();
Codec<int> integer(int least, int most);
Codec<double> number(double least, double most);
Codec<std::string> string();

/// `names` are the enumerators', in order.
template <class Enum>
Codec<Enum> choice(const std::vector<std::string>& names) {
  return {[=](const Json& json) {
            const auto found = std::ranges::find(names, string().read(json));
            if (found != names.end()) return static_cast<Enum>(found - names.begin());
            throw UsageError(text("unknown value ", json, "; ", suggest(json, names)));
          },
          [=](Enum value) { return Json(names[static_cast<int>(value)]); },
          [=]() -> Json {
            return {{"enum", names}};
          }};
}

/// Also takes "none" or null.
template <class T>
Codec<std::optional<T>> or_none(const Codec<T>& codec) {
  return {[=](const Json& json) -> std::optional<T> {
            if (json.is_null() || json == "none") return std::nullopt;
            return codec.read(json);
          },
          [=](const std::optional<T>& value) { return value ? codec.write(*value) : Json("none"); },
          [=]() -> Json {
            return {{"anyOf", {codec.schema(), {{"enum", {"none", nullptr}}}}}};
          }};
}

template <class T>
Codec<std::vector<T>> list(const Codec<T>& codec, std::size_t most) {
  return {
      [=](const Json& json) {
        if (!json.is_array() || json.empty() || json.size() > most) {
          throw_expected(text("a list of 1 to ", most, " values"), json);
        }
        std::vector<T> values;
        for (const Json& item : json) values.push_back(codec.read(item));
        return values;
      },
      [=](const std::vector<T>& values) {
        Json json = Json::array();
        for (const T& value : values) json.push_back(codec.write(value));
        return json;
      },
      [=]() -> Json {
        return {{"type", "array"}, {"items", codec.schema()}, {"minItems", 1}, {"maxItems", most}};
      }};
}

/// A single value stands for a list of one.
template <class T>
Codec<std::vector<T>> one_or_list(const Codec<T>& codec, std::size_t most) {
  const auto many = list(codec, most);
  return {[=](const Json& json) { return many.read(json.is_array() ? json : Json::array({json})); },
          [=](const std::vector<T>& values) {
            return values.size() == 1 ? codec.write(values.front()) : many.write(values);
          },
          [=]() -> Json {
            return {{"anyOf", {codec.schema(), many.schema()}}};
          }};
}

/// The keys of one JSON object. It refers to the members, which must outlive it.
class Fields {
 public:
  template <class T>
  Fields& add(const std::string& key, T& member, const Codec<T>& codec,
              const std::string& meaning) {
    fields_.push_back({key, [&member, read = codec.read](const Json& json) { member = read(json); },
                       [&member, write = codec.write] { return write(member); }, codec.schema,
                       meaning});
    return *this;
  }

  /// Keys that are absent keep their members' values. Errors start with the key.
  void read(const Json& object) const;
  Json write() const;
  /// The members' present values are given as the defaults.
  Json schema() const;

 private:
  struct Field {
    std::string key;
    std::function<void(const Json&)> read;
    std::function<Json()> write;
    std::function<Json()> schema;
    std::string meaning;
  };
  std::vector<Field> fields_;
};

template <class T>
Codec<T> object(Fields (*fields_of)(T&)) {
  return {[=](const Json& json) {
            T value;
            fields_of(value).read(json);
            return value;
          },
          [=](const T& value) {
            T bound = value;
            return fields_of(bound).write();
          },
          [=] {
            T defaults;
            return fields_of(defaults).schema();
          }};
}

}  // namespace hmax
