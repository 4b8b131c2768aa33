#include "system/json_file.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>
#include <vector>

#include "core/message.h"
#include "hmax/error.h"
#include "system/file.h"
#include "system/unicode.h"

namespace hmax {
namespace {

constexpr std::size_t kDeepestNesting = 64;
constexpr std::size_t kMostKeys = 10000;  // An ordered object finds its keys by scanning.

/// A first pass, for what the library would accept silently or report without a position.
class Checker : public Json::json_sax_t {
 public:
  Checker(std::string_view source, std::string name)
      : source_(source), name_(std::move(name)), stream_(std::string(source)) {}

  void check() { Json::sax_parse(stream_, this); }

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t&) override { return true; }
  bool string(string_t&) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool start_object(std::size_t) override { return enter(); }
  bool start_array(std::size_t) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t& key) override {
    if (!keys_.back().insert(key).second)
      fail(here(), "the key " + excerpt(key) + " is given twice");
    if (keys_.back().size() > kMostKeys) fail(here(), text("more than ", kMostKeys, " keys"));
    return true;
  }

  bool parse_error(std::size_t position, const std::string& token,
                   const nlohmann::detail::exception& error) override {
    std::string cause = error.what();
    const std::size_t dash = cause.find(" - ");
    cause.erase(0, dash == std::string::npos ? cause.find("] ") + 2 : dash + 3);
    if (const std::size_t at = cause.find('\'' + token + '\'');
        !token.empty() && at < cause.size()) {
      cause.replace(at, token.size() + 2, excerpt(token));
    }
    const std::string_view last = source_.substr(std::min(position - 1, source_.size()));
    if (last.starts_with('/') || last.starts_with('#')) cause = "JSON has no comments";
    if (last.starts_with('\'') || last.starts_with("\xE2\x80")) {
      cause = "JSON needs plain double quotes and spaces";
    }
    fail(position, cause);
  }

  [[noreturn]] void fail(std::size_t position, const std::string& cause) const {
    const std::string_view before = source_.substr(0, position == 0 ? 0 : position - 1);
    const std::size_t column = before.size() - (before.rfind('\n') + 1) + 1;
    throw UsageError(text(name_, ": line ", std::ranges::count(before, '\n') + 1, ", column ",
                          column, ": ", cause));
  }

 private:
  std::size_t here() { return stream_.tellg(); }
  bool enter() {
    if (keys_.size() == kDeepestNesting) {
      fail(here(), text("nested more than ", kDeepestNesting, " levels deep"));
    }
    keys_.emplace_back();
    return true;
  }
  bool leave() {
    keys_.pop_back();
    return true;
  }

  std::string_view source_;
  std::string name_;
  std::istringstream stream_;
  std::vector<std::set<std::string>> keys_;
};

Json with_valid_text(const Json& json) {
  if (json.is_string()) return valid_utf8(json.get_ref<const std::string&>());
  if (!json.is_structured()) return json;
  Json valid(json.type());
  for (const auto& item : json.items()) {
    if (json.is_array()) {
      valid.push_back(with_valid_text(item.value()));
    } else {  // Appended, as looking a key up takes time in proportion to the size.
      valid.get_ref<Json::object_t&>().emplace_back(valid_utf8(item.key()),
                                                    with_valid_text(item.value()));
    }
  }
  return valid;
}

}  // namespace

Json parse_json(std::string_view source, const std::string& name) {
  std::string storage;
  source = decode_text(source, name, storage);
  Checker checker(source, name);
  // The library takes a NUL for the end, and would ignore the rest.
  if (const std::size_t nul = source.find('\0'); nul != std::string_view::npos) {
    checker.fail(nul + 1, "this is not JSON text");
  }
  checker.check();
  return Json::parse(source.begin(), source.end());
}

Json read_json(const std::filesystem::path& path) {
  return parse_json(read_text(path), path.string());
}

const Json& member(const Json& json, const char* key) {
  static const Json null;
  return json.contains(key) ? json[key] : null;
}

std::string dump_json(const Json& json, int indent) {
  return with_valid_text(json).dump(indent);
}

std::string plain_text(const Json& json) {
  return json.is_string() ? json.get<std::string>() : dump_json(json);
}

std::string text_at(const Json& json, const char* key) {
  return member(json, key).is_null() ? "" : plain_text(json[key]);
}

}  // namespace hmax
