#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "core/option_names.h"
#include "system/natural_order.h"

namespace hmax {
namespace {

TEST_CASE("natural order reads digits as numbers of any length") {
  const std::vector<std::string> sorted{"",
                                        "-1",
                                        "01.png",
                                        "1.png",
                                        "2.png",
                                        "10.png",
                                        "99999999999999999999998",
                                        "99999999999999999999999",
                                        "B",
                                        "a",
                                        "a2b3",
                                        "a2b10",
                                        "a10",
                                        "é"};
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    for (std::size_t j = 0; j < sorted.size(); ++j) {
      CAPTURE(sorted[i]);
      CAPTURE(sorted[j]);
      CHECK(natural_less(sorted[i], sorted[j]) == (i < j));
    }
  }
}

TEST_CASE("each front end spells the options of a message its own way") {
  const std::string message =
      "a=b.png: give " + option_name("resize") + " or " + option_name("dictionary", "s2=FILE");
  CHECK(spell_as_flags(message) == "a=b.png: give --resize or --dictionary s2=FILE");
  const auto as_call = [](const std::string& name, const std::string& value) {
    return name + '(' + value + ')';
  };
  CHECK(spell_options(message, as_call) == "a=b.png: give resize() or dictionary(s2=FILE)");
}

}  // namespace
}  // namespace hmax
