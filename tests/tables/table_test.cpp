#include "tables/table.h"

#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "core/random.h"
#include "hmax/error.h"
#include "scratch.h"

namespace hmax {
namespace {

using Rows = std::vector<std::vector<std::string>>;

Rows read_file(const std::string& contents, Dialect dialect = {}) {
  const Scratch scratch;
  put_contents(scratch / "t", contents);
  TableReader table(scratch / "t", dialect);
  Rows rows;
  for (std::span<const Cell> cells; !(cells = table.next_row()).empty();) {
    rows.emplace_back();
    for (const Cell& cell : cells) rows.back().emplace_back(cell.text);
  }
  return rows;
}

TEST_CASE("a table is the same with any separator, line end and mark") {
  const Rows expected{{"a", "b c"}, {"1", "2"}};
  std::string utf16 = "\xFF\xFE";
  for (const char c : std::string("a\tb c\r\n1\t2\r\n")) utf16 += {c, '\0'};
  for (const std::string& contents :
       std::vector<std::string>{"a,b c\n1,2", "a;b c\r1;2\r", "\n\"a\",\"b c\"\r\n\r\n1,2\r\n",
                                " a  \"b c\"\n1\t2 \n", "\xEF\xBB\xBF\"a\"\tb c\n1\t2\n", utf16}) {
    CAPTURE(contents);
    CHECK(read_file(contents) == expected);
  }
}

TEST_CASE("a comma is no separator beside a tab or a semicolon, or within quotes") {
  CHECK(read_file("0,5;1,5") == Rows{{"0,5", "1,5"}});
  CHECK(read_file("0,5\t1;5") == Rows{{"0,5", "1;5"}});
  CHECK(read_file("\"a;b\",c,") == Rows{{"a;b", "c", ""}});
}

TEST_CASE("neither a title, a heading nor blanks at the ends of lines decide the separator") {
  CHECK(read_file("IT; 5\" wide\n1,2\n3,4").back() == Rows::value_type{"3", "4"});
  CHECK(read_file("Subject 1, IT\n1 2\n3 4").back() == Rows::value_type{"3", "4"});
  CHECK(read_file("f;1,f;2\n1,2\n3,4").front() == Rows::value_type{"f;1", "f;2"});
  CHECK(read_file("1,2\t\n3,4\t\n").back().front() == "3");
}

TEST_CASE("a quote in a comment opens no cell") {
  CHECK(read_file("1 2 # \"a\n# all\n3 4#5\"\n", {' ', Comments::anywhere}) ==
        Rows{{"1", "2"}, {"3", "4"}});
  CHECK(read_file("# \"a\n#1 a#2\n", {.comments = Comments::lines}) == Rows{{"#1", "a#2"}});
}

TEST_CASE("an error names the line on which its row starts") {
  CHECK_THROWS_WITH_AS(read_file("a,\"b\nc\"\n\nd,\"e\nf"), doctest::Contains("t: line 4: a stray"),
                       UsageError);
}

TEST_CASE("any names come back from their cells, in a file that is read in many pieces") {
  Random random(1);
  Rows rows(20'000);
  std::string contents;
  for (auto& row : rows) {
    for (int column = 0; column < 3; ++column) {
      std::string& name = row.emplace_back(random.between(1, 6), ' ');
      for (char& c : name) c = "ab\"' \t,;=-\r\n"[random.below(12)];
      if (&row == &rows.front()) name = "heading";
      contents += csv_cell(name) + (column < 2 ? "," : "\r\n");
    }
  }
  Rows read = read_file(contents);
  for (auto& row : read) {
    for (std::string& cell : row) cell = csv_name(cell);
  }
  CHECK((read == rows));
}

}  // namespace
}  // namespace hmax
