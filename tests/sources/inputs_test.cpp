#include "sources/inputs.h"

#include <doctest/doctest.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "core/random.h"
#include "scratch.h"
#include "sources/list_file.h"

namespace hmax {
namespace {

namespace fs = std::filesystem;
using Images = std::vector<InputImage>;
using doctest::Contains;

/// An empty working folder for one test.
class WorkingFolder {
 public:
  WorkingFolder() { fs::current_path(scratch_ / "."); }
  ~WorkingFolder() {
    std::error_code ignored;
    fs::current_path(before_, ignored);
  }

  void add(const std::string& path, const std::string& content = "") const {
    fs::create_directories((scratch_ / path).parent_path());
    put_contents(scratch_ / path, content);
  }

 private:
  fs::path before_ = fs::current_path();
  Scratch scratch_;
};

TEST_CASE("labels come from the first subfolder, else from one of several folders") {
  const WorkingFolder folder;
  for (const char* name : {"a/10.png", "a/2.png", "a/cat/old/1.png", "b/1.png"}) folder.add(name);
  CHECK(list_inputs({"a"}, {}).images ==
        Images{{"a/2.png", ""}, {"a/10.png", ""}, {"a/cat/old/1.png", "cat"}});
  CHECK(list_inputs({"./b/", "a/cat/.", "a/2.png"}, {}).images ==
        Images{{"./b/1.png", "b"}, {"a/cat/./old/1.png", "old"}, {"a/2.png", ""}});
  CHECK(list_inputs({"b", "a/2.png"}, {}).images == Images{{"b/1.png", ""}, {"a/2.png", ""}});
}

TEST_CASE("a folder search skips what is hidden or no image, and keeps what claims to be one") {
  const WorkingFolder folder;
  folder.add("in/.cache/1.png");
  folder.add("in/._1.png");
  folder.add("in/BMI.txt", "BMI of each participant, in order");
  folder.add("in/log", "P1 saw the faces first");
  folder.add("in/bare", "GIF89a");
  folder.add("in/page.JPG", "<html>");
  fs::create_symlink("gone.png", "in/dangling.png");
  REQUIRE(mkfifo("in/pipe", 0600) == 0);
  REQUIRE(mkfifo("in/pipe.png", 0600) == 0);

  const InputList list = list_inputs({"in"}, {});
  CHECK(list.images ==
        Images{{"in/bare", ""}, {"in/dangling.png", ""}, {"in/page.JPG", ""}, {"in/pipe.png", ""}});
  CHECK(list.skipped.hidden == 2);
  CHECK(list.skipped.non_images == 3);
  FileSource source(list.images);
  for (std::int64_t i = 0; i < source.count(); ++i)
    CHECK_THROWS_AS(source.read(i)({}, [](double, auto) {}), ImageError);
  CHECK(list_inputs({"in/.cache"}, {}).images.size() == 1);
}

TEST_CASE("links to folders are followed, but not in circles") {
  const WorkingFolder folder;
  folder.add("in/cat/1.png");
  folder.add("elsewhere/2.png");
  fs::create_directory_symlink("..", "in/cat/up");
  fs::create_directory_symlink("../..", "in/cat/top");
  fs::create_directory_symlink("../elsewhere", "in/dog");
  fs::create_symlink("self", "in/self");
  const InputList list = list_inputs({"in"}, {});
  CHECK(list.images == Images{{"in/cat/1.png", "cat"}, {"in/dog/2.png", "dog"}});
  CHECK(list.skipped.loops == 2);
}

TEST_CASE("a missing input or list is a usage error, but a missing listed image is kept") {
  const WorkingFolder folder;
  folder.add("list", "gone.png\n");
  CHECK_THROWS_WITH_AS(list_inputs({"gone"}, {}), Contains("gone: "), UsageError);
  CHECK_THROWS_WITH_AS(list_inputs({}, {"gone"}), Contains("gone: "), UsageError);
  CHECK_THROWS_WITH_AS(list_inputs({}, {"."}), Contains("a folder"), UsageError);
  CHECK(list_inputs({}, {"list", "list"}).images == Images{{"gone.png", ""}, {"gone.png", ""}});
}

TEST_CASE("lists are read as editors and spreadsheets save them") {
  const Images expected{{"b c.png", "chat noir"}, {"a.png", ""}, {"b c.png", "é"}};
  for (const char* list : {
           "b c.png\tchat noir\na.png\nb c.png\té",
           "\xEF\xBB\xBF"
           "b c.png\tchat noir\r\n\r\na.png\t\r\n\t\r\nb c.png\té\t\r\n",
           "\"b c.png\"\t\"chat noir\"\r\"a.png\"\t\"\"\r  b c.png \t é \r",
           "'b c.png'\tchat noir\n'a.png'\nb c.png\té",
       }) {
    CAPTURE(list);
    CHECK(parse_list(list, "x") == expected);
  }
  CHECK(parse_list("\" a\"\"b\t\"\t\"c\"\nd\"e's.png\n'70s.png", "x") ==
        Images{{" a\"b\t", "c"}, {"d\"e's.png", ""}, {"'70s.png", ""}});
}

TEST_CASE("an unclear list is refused with the line and the cause") {
  const auto refused = [](const std::string& list, const char* message) {
    CHECK_THROWS_WITH_AS(parse_list(list, "x"), Contains(message), UsageError);
  };
  refused("a\r\n\r\nb\tc\td", "x: line 3: more than two columns");
  refused("\tcat", "line 1: the path is empty");
  refused("\"a.png\",\"cat\"", "line 1: a stray quote");
  refused("\"a.png", "line 1: a stray quote");
  refused(
      "\xFF\xFE"
      "a",
      "UTF-16");
  refused({"a\0b", 3}, "not UTF-8");
  refused({"a.png\0b.png", 11}, "zero bytes");
}

TEST_CASE("a list with commas between paths and labels is refused, unless the comma is in a name") {
  const WorkingFolder folder;
  folder.add("a.png");
  folder.add("a.png,b.png");
  folder.add("good", "a.png,b.png\n");
  folder.add("bad", "a.png,cat\n");
  CHECK(list_inputs({}, {"good"}).images == Images{{"a.png,b.png", ""}});
  CHECK_THROWS_WITH_AS(list_inputs({}, {"bad"}), Contains("a tab"), UsageError);
}

TEST_CASE("any path and label come back from their quoted form") {
  Random random(5);
  const auto draw = [&] {
    std::string word(random.between(1, 6), ' ');
    for (char& c : word) c = "a\"' \t,\\"[random.below(7)];
    return word;
  };
  const auto quote = [](const std::string& word) {
    std::string quoted = "\"";
    for (const char c : word) quoted.append(c == '"' ? 2 : 1, c);
    return quoted + '"';
  };
  for (int i = 0; i < 2000; ++i) {
    const InputImage image{draw(), draw()};
    REQUIRE(parse_list(quote(image.path) + '\t' + quote(image.label), "x") == Images{image});
  }
}

}  // namespace
}  // namespace hmax
