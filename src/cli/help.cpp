#include "cli/help.h"

#include <map>
#include <sstream>
#include <utility>

namespace hmax::cli {
namespace {

constexpr std::size_t kLineWidth = 100;
constexpr std::size_t kOptionColumn = 29;

}  // namespace

std::string help_line(const std::string& term, const std::string& description, std::size_t column) {
  std::string finished;
  std::string line = "  " + term;
  const auto next_line = [&] { finished += std::exchange(line, "") + '\n'; };
  if (line.size() + 2 > column) next_line();
  std::istringstream words(description);
  for (std::string word; words >> word;) {
    if (line.size() > column && line.size() + 1 + word.size() > kLineWidth) next_line();
    line.resize(std::max(line.size() + 1, column), ' ');
    line += word;
  }
  return finished + line;
}

std::string synopsis(const Option& option) {
  if (option.is_positional()) return option.value + (option.arity == Arity::many ? "..." : "");
  return option.name.substr(0, option.name.find(',')) + ' ' + option.value;
}

std::string program_help(std::span<const About> commands) {
  std::string help =
      "hmax turns images into HMAX features.\n\nUsage: hmax COMMAND [OPTIONS]\n\nCommands:\n";
  for (const About& about : commands) help += help_line(about.name, about.summary, 12) + '\n';
  return help +
         "\nExample:\n  hmax extract photos -o features.npz\n\n"
         "hmax COMMAND --help describes a command, and hmax --version prints the version.\n"
         "Exit codes: 0 done, 1 failed, 2 wrong usage, 3 done but some images were refused.\n";
}

std::string command_help(const About& about, const Options& options) {
  std::string usage = "hmax " + about.name;
  std::vector<std::string> titles;
  std::map<std::string, std::string> sections;
  for (const Option& option : options.all()) {
    if (option.is_required) {
      usage += ' ' + synopsis(option);
    } else if (option.is_positional()) {
      usage += " [" + synopsis(option) + ']';
    }
    std::string term = option.is_positional() ? synopsis(option) : option.name;
    if (const std::size_t comma = term.find(','); comma != std::string::npos)
      term.insert(comma + 1, " ");
    if (!option.is_positional() && !option.value.empty()) term += ' ' + option.value;
    if (!sections.contains(option.section)) titles.push_back(option.section);
    sections[option.section] += help_line(term, option.help, kOptionColumn) + '\n';
  }
  std::string entries;
  for (const std::string& title : titles)
    entries += (title.empty() ? "" : text('\n', title, ":\n")) + sections[title];
  entries += help_line("-h, --help", "Print this help", kOptionColumn) + '\n';
  std::string examples;
  std::istringstream lines(about.examples);
  for (std::string line; std::getline(lines, line);) examples += "  " + line + '\n';
  return text(about.summary, ".\n\nUsage: ", usage, " [OPTIONS]\n\n", entries, "\nExamples:\n",
              examples);
}

}  // namespace hmax::cli
