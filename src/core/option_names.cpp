#include "core/option_names.h"

#include <string_view>

#include "core/message.h"

namespace hmax {
namespace {

// U+FDD0 and U+FDD1, which Unicode sets aside for use within a program.
constexpr std::string_view kOpen = "\xEF\xB7\x90";
constexpr std::string_view kClose = "\xEF\xB7\x91";

}  // namespace

std::string option_name(const std::string& name, const std::string& value) {
  return text(kOpen, name, '=', value, kClose);
}

std::string spell_options(const std::string& message, const Spelling& spelling) {
  std::string spelled;
  std::size_t done = 0;
  while (true) {
    const std::size_t open = message.find(kOpen, done);
    const std::size_t equals = message.find('=', open);
    const std::size_t close = message.find(kClose, equals);
    if (close == std::string::npos) return spelled + message.substr(done);
    const std::size_t name = open + kOpen.size();
    spelled += message.substr(done, open - done);
    spelled += spelling(message.substr(name, equals - name),
                        message.substr(equals + 1, close - equals - 1));
    done = close + kClose.size();
  }
}

std::string spell_as_flags(const std::string& message) {
  return spell_options(message, [](const std::string& name, const std::string& value) {
    return text("--", name, value.empty() ? "" : " ", value);
  });
}

}  // namespace hmax
