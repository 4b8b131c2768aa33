#include "system/json_fields.h"

#include <algorithm>

namespace hmax {

void throw_expected(const std::string& expected, const Json& found) {
  constexpr std::size_t kLongest = 60;
  std::string shown = found.dump(-1, ' ', true, Json::error_handler_t::replace);
  if (shown.size() > kLongest) shown = shown.substr(0, kLongest) + "...";
  throw UsageError(text("expected ", expected, ", not ", shown));
}

Codec<bool> boolean() {
  return {[](const Json& json) {
            if (!json.is_boolean()) throw_expected("true or false", json);
            return json.get<bool>();
          },
          [](bool value) { return Json(value); },
          []() -> Json {
            return {{"type", "boolean"}};
          }};
}

Codec<int> integer(int least, int most) {
  return {[=](const Json& json) {
            const double value = json.is_number() ? json.get<double>() : least - 1.0;
            if (value < least || value > most || value != static_cast<int>(value)) {
              throw_expected(text("a whole number from ", least, " to ", most), json);
            }
            return static_cast<int>(value);
          },
          [](int value) { return Json(value); },
          [=]() -> Json {
            return {{"type", "integer"}, {"minimum", least}, {"maximum", most}};
          }};
}

Codec<double> number(double least, double most) {
  return {[=](const Json& json) {
            if (!json.is_number() || json.get<double>() < least || json.get<double>() > most) {
              throw_expected(text("a number from ", least, " to ", most), json);
            }
            return json.get<double>();
          },
          [](double value) { return Json(value); },
          [=]() -> Json {
            return {{"type", "number"}, {"minimum", least}, {"maximum", most}};
          }};
}

Codec<std::string> string() {
  return {[](const Json& json) {
            if (!json.is_string()) throw_expected("text in quotes", json);
            return json.get<std::string>();
          },
          [](const std::string& value) { return Json(value); },
          []() -> Json {
            return {{"type", "string"}};
          }};
}

void Fields::read(const Json& object) const {
  if (!object.is_object()) throw_expected("an object in braces", object);
  for (const auto& [key, value] : object.items()) {
    const auto field = std::ranges::find(fields_, key, &Field::key);
    if (field == fields_.end()) {
      std::vector<std::string> keys(fields_.size());
      std::ranges::transform(fields_, keys.begin(), &Field::key);
      throw UsageError(text("unknown key \"", key, "\"; ", suggest(key, keys)));
    }
    try {
      field->read(value);
    } catch (const UsageError& error) {
      throw UsageError(text(key, ": ", error.what()));
    }
  }
}

Json Fields::write() const {
  Json object = Json::object();
  for (const Field& field : fields_) object[field.key] = field.write();
  return object;
}

Json Fields::schema() const {
  Json properties = Json::object();
  for (const Field& field : fields_) {
    properties[field.key] = field.schema();
    properties[field.key]["description"] = field.meaning;
    properties[field.key]["default"] = field.write();
  }
  return {{"type", "object"}, {"properties", properties}, {"additionalProperties", false}};
}

}  // namespace hmax
