#include <doctest/doctest.h>

#include "model_files/filter_file.h"
#include "model_files/filter_text.h"
#include "refusal_of.h"

namespace hmax {
namespace {

FilterBank parse(const std::string& source) {
  return parse_filter_text(bytes_of(source), "f.txt");
}

TEST_CASE("a text filter file may be saved in any ordinary way") {
  const std::string plain = "1\n1 1 2\n0.5 -2\n";
  REQUIRE(parse(plain).values(0)[1] == -2);
  std::string utf16 = "\xFF\xFE";
  for (const char c : plain) utf16 += {c, '\0'};
  for (const std::string& variant :
       {"\xEF\xBB\xBF" + plain, utf16, std::string("\r\n1\r\n\r\n1\t1\t2\r\n+.5 -2."),
        std::string(" 1.0000000e+00 1 1 2.0 5.0E-01 -2.0000000000000000000")}) {
    CHECK(hash_of(parse(variant)) == hash_of(parse(plain)));
  }
}

TEST_CASE("a bad text filter file is refused with the position and the cause") {
  const auto refusal = [](const std::string& source) { return refusal_of([&] { parse(source); }); };
  CHECK(refusal("") ==
        "f.txt: line 1: expected the number of filters, but found the end of the file");
  CHECK(refusal("1\n1 1 2\n0,5 1")
            .starts_with("f.txt: line 3, filter 1: expected a finite number, but found \"0,5\"; "
                         "write decimal points"));
  CHECK(refusal("1\n1 1 2\n1 nan").ends_with("found \"nan\""));
  CHECK(refusal("1\n1 1 2\n1 1e39").ends_with("found \"1e39\""));
  CHECK(refusal("1\n1 0 2\n").starts_with("f.txt: line 2, filter 1: expected its height"));
  CHECK(refusal("1 9999999 9999999 9999999 1").ends_with("more than the rest of the file holds"));
  CHECK(refusal("9999999 1 1 1 5").ends_with("declares 9999999 filters but ends after 1"));
  CHECK(refusal("1 1 1 1 5\n6") ==
        "f.txt: line 2: more follows the 1 filters that the file declares");
}

}  // namespace
}  // namespace hmax
