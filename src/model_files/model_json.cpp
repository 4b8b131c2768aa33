#include "model_files/model_json.h"

#include <algorithm>

#include "model_files/stage_json.h"

namespace hmax {
namespace {

constexpr int kVersion = 1;

/// Each is an object of texts. The list may be empty.
Codec<std::vector<Citation>> citations() {
  const auto read = [](const Json& json) {
    const auto is_text = [](const Json& value) { return value.is_string(); };
    if (!json.contains("author") || !json.contains("title") || !json.contains("year") ||
        !std::all_of(json.begin(), json.end(), is_text))
      throw_expected("an author, a title, a year and any other fields of BibTeX, as text", json);
    return json.get<Citation>();
  };
  const auto schema = []() -> Json {
    return {{"type", "object"},
            {"required", {"author", "title", "year"}},
            {"additionalProperties", {{"type", "string"}}}};
  };
  return or_empty(
      list<Citation>({read, [](const Citation& one) { return Json(one); }, schema}, 32));
}

/// A model file: the model, and the keys that say what the file is.
struct Document {
  Model model;
  int version = kVersion;
  std::string schema;

  Fields fields() {
    return Fields()
        .add("$schema", schema, string(), "For editors; hmax ignores it.")
        .add("version", version, integer(1, kVersion), "Of the model format.")
        .add("description", model.description, string(), "One line for people.")
        .add("citations", model.citations, citations(), "What to cite for it.")
        .add("input", model.input, input_codec(), "What happens before the first stage.")
        .add("stages", model.stages, stages_codec(), "In an order in which they can run.");
  }
};

}  // namespace

Model model_from_json(const Json& json) {
  if (json.contains("version") && json["version"].is_number() && json["version"] > kVersion) {
    throw UsageError(text("this model has version ", json["version"], " and needs a newer hmax"));
  }
  Document document;
  document.fields().read(json);
  for (const char* key : {"version", "stages"}) {
    if (!json.contains(key)) throw UsageError(text("the key \"", key, "\" is missing"));
  }
  return document.model;
}

Json model_to_json(const Model& model) {
  Json json = Document{model}.fields().write();
  json.erase("$schema");
  if (model.citations.empty()) json.erase("citations");
  return json;
}

Json model_schema() {
  Json schema{{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "hmax model"}};
  schema.update(Document().fields().schema());
  schema["properties"]["stages"].erase("default");
  schema["properties"]["extends"] = {{"type", "string"},
                                     {"description", "A preset, or a model file, to start from."}};
  // A stage that changes one of the base has no type to tell its keys by.
  Json& items = schema["properties"]["stages"]["items"];
  schema["if"] = {{"required", {"extends"}}};
  schema["else"] = {{"required", {"version", "stages"}},
                    {"properties", {{"stages", {{"items", items}}}}}};
  items = {{"type", "object"}, {"required", {"name"}}};
  return schema;
}

}  // namespace hmax
