#include <doctest/doctest.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "core/random.h"
#include "refusal_of.h"
#include "system/json_file.h"
#include "system/number_text.h"
#include "system/unicode.h"

namespace hmax {
namespace {

TEST_CASE("numbers are read as strtof reads them, also halfway between two floats") {
  Random random(1);
  int wrong = 0;
  for (int i = 0; i < 200000; ++i) {
    const auto low =
        static_cast<float>((random.uniform() - 0.5) * std::pow(10, random.between(-3, 8)));
    const double halfway = (double{low} + std::nextafter(low, 1e30F)) / 2;
    std::array<char, 64> digits{};
    std::snprintf(digits.data(), digits.size(), "%.*g", random.between(1, 17), halfway);
    float value = 0;
    wrong +=
        parse_number(digits.data(), value) && value == std::strtof(digits.data(), nullptr) ? 0 : 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE("written numbers read back to the same bits") {
  Random random(2);
  int wrong = 0;
  for (int i = 0; i < 200000; ++i) {
    const auto bits = static_cast<std::uint32_t>(random.below(std::uint64_t{1} << 32));
    if (!std::isfinite(std::bit_cast<float>(bits))) continue;
    std::string digits;
    append_number(digits, std::bit_cast<float>(bits));
    float value = 0;
    wrong += parse_number(digits, value) && std::bit_cast<std::uint32_t>(value) == bits ? 0 : 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE("JSON that is wrong or ambiguous is refused with the position") {
  const auto refusal = [](const std::string& source) {
    return refusal_of([&] { parse_json(source, "m"); });
  };
  CHECK(parse_json("\xEF\xBB\xBF{\"b\": {\"a\": 1},\r\n\"a\": 2}", "m").dump() ==
        R"({"b":{"a":1},"a":2})");
  CHECK(refusal("{\"a\": 1,\n \"a\": 2}") == "m: line 2, column 4: the key \"a\" is given twice");
  CHECK(refusal("{\n  // note\n}") == "m: line 2, column 3: JSON has no comments");
  CHECK(refusal("{\"a\": 1,}").starts_with("m: line 1, column 9: "));
  CHECK(refusal("[1e999]").starts_with("m: line 1, column 6: "));
  CHECK(refusal(std::string("{} \0 more", 9)).starts_with("m: line 1, column 4: "));
  CHECK(refusal(std::string(1'000'000, '[')) ==
        "m: line 1, column 65: nested more than 64 levels deep");
}

TEST_CASE("any bytes survive the trip through UTF-32") {
  CHECK((to_utf32("a\xC3\xBC\xE7\x8C\xAB\xF0\x9F\x98\x80") == U"a\u00FC\u732B\U0001F600"));
  Random random(3);
  for (int i = 0; i < 2000; ++i) {
    std::string bytes;
    while (bytes.size() < 6) bytes += static_cast<char>(random.between(0x70, 0xFF));
    REQUIRE(to_utf8(to_utf32(bytes)) == bytes);
    REQUIRE(to_utf8(to_utf16(bytes)) == valid_utf8(bytes));
  }
}

}  // namespace
}  // namespace hmax
