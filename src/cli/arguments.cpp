// The only file that sees CLI11, which is slow to compile.
#include "cli/arguments.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <iostream>

#include "cli/config.h"
#include "cli/help.h"
#include "core/suggest.h"
#include "store/output.h"
#include "system/version.h"

namespace hmax::cli {
namespace {

using Commands = std::span<const std::unique_ptr<Command>>;

[[noreturn]] void reject_extra(const std::string& extra, const Options& options,
                               const std::string& command) {
  if (!extra.starts_with('-'))
    throw UsageError(text("unexpected \"", extra, "\"; see hmax ", command, " --help"));
  std::vector<std::string> names;
  for (const Option& option : options.all()) {
    if (!option.is_positional()) names.push_back("--" + option.key());
  }
  const std::string name = extra.substr(0, extra.find('='));
  throw UsageError(text(command, " has no option ", name, "; ", suggest(name, names)));
}

Values read_command_line(std::span<const std::string> arguments, const Options& options,
                         const std::string& command) {
  CLI::App app;
  app.set_help_flag();
  app.allow_windows_style_options(false);  // A path may start with a slash there too.
  app.allow_extras();
  Values values;
  for (const Option& option : options.all()) {
    const auto store = [&values, &option](const std::string& value) {
      std::vector<std::string>& given = values[option.key()];
      if (option.arity != Arity::many) given.clear();
      given.push_back(value);
    };
    CLI::Option* added = option.arity == Arity::flag
                             ? app.add_flag(option.name)->disable_flag_override()
                             : app.add_option(option.name)->type_name(option.value);
    added->each(store);
    if (!option.is_positional()) {
      added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    } else if (option.arity == Arity::many) {
      added->expected(0, -1)->allow_extra_args()->multi_option_policy(
          CLI::MultiOptionPolicy::TakeAll);
    }
  }
  try {
    std::vector<std::string> reversed(arguments.rbegin(), arguments.rend());
    app.parse(reversed);
  } catch (const CLI::ParseError& error) {
    for (const Option& option : options.all()) {
      if (std::string_view(error.what()).starts_with("--" + option.key() + ": 1 required"))
        throw UsageError(text("--", option.key(), " needs a value: ", option.value));
    }
    throw UsageError(text(error.what(), "; see hmax ", command, " --help"));
  }
  for (const std::string& extra : app.remaining()) {
    if (extra != "--") reject_extra(extra, options, command);
  }
  return values;
}

void set_option(const Option& option, const Values& values, const std::string& where) {
  const auto found = values.find(option.key());
  if (found == values.end()) return;
  try {
    for (const std::string& value : found->second) option.set(value);
  } catch (const UsageError& error) {
    throw UsageError(text(where, option.key(), ": ", error.what()));
  }
}

std::vector<std::string> keys_of(Commands commands) {
  Options options;
  for (const auto& command : commands) command->declare(options);
  std::vector<std::string> keys;
  for (const Option& option : options.all()) keys.push_back(option.key());
  return keys;
}

bool asks_for_help(const std::string& argument) {
  return argument == "--help" || argument == "-h";
}

/// Returns false after printing the help.
bool configure(Command& command, std::span<const std::string> arguments, Commands commands,
               Console& console) {
  const About about = command.about();
  Options options;
  command.declare(options);
  const Options::Section section(options, "General");
  options.add({"--config", "FILE", "Any of these options as JSON; the command line wins",
               Arity::one, [](const std::string&) {}});
  options.add({"-q,--quiet", "", "Print only warnings and errors", Arity::flag,
               [&](const std::string&) { console.quiet = true; }});
  if (std::any_of(arguments.begin(), std::ranges::find(arguments, "--"), asks_for_help)) {
    std::cout << command_help(about, options);
    return false;
  }
  Values typed = read_command_line(arguments, options, about.name);
  Values stored;
  std::vector<std::string> notes;
  if (typed.contains("config")) {
    const std::string& path = typed["config"][0];
    stored = read_config(path, options, keys_of(commands),
                         [&](const std::string& note) { notes.push_back(note); });
    for (const std::string& output : (typed.contains("output") ? typed : stored)["output"])
      spare_inputs(output, {path});
    // Images named on the command line replace the file's, however either names them.
    if (typed.contains("inputs")) stored.erase("list");
    if (typed.contains("list")) stored.erase("inputs");
    for (const Option& option : options.all()) {
      if (option.adds_to_config || !typed.contains(option.key()))
        set_option(option, stored, path + ": ");
    }
  }
  for (const Option& option : options.all()) {
    set_option(option, typed, "--");
    if (option.is_required && !typed.contains(option.key()) && stored[option.key()].empty()) {
      throw UsageError(
          text(about.name, " needs ", synopsis(option), "; see hmax ", about.name, " --help"));
    }
  }
  for (const std::string& note : notes) console.note(note);
  return true;
}

}  // namespace

Command* parse_arguments(std::span<const std::string> arguments, Commands commands,
                         Console& console) {
  std::vector<About> abouts;
  std::vector<std::string> names;
  for (const auto& command : commands) names.push_back(abouts.emplace_back(command->about()).name);
  if (arguments.empty()) {
    std::cerr << program_help(abouts) << '\n';
    throw UsageError("name a command");
  }
  // "hmax help COMMAND" is "hmax COMMAND --help".
  std::vector<std::string> words(arguments.begin(), arguments.end());
  if (words[0] == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  const std::string name = words[0];
  if (name == "--version" || asks_for_help(name)) {
    std::cout << (name == "--version" ? text("hmax ", version(), '\n') : program_help(abouts));
    return nullptr;
  }
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    names.insert(names.end(), {"--help", "--version"});
    throw UsageError(text("there is no command \"", name, "\"; ", suggest(name, names)));
  }
  Command& command = *commands[found - names.begin()];
  return configure(command, std::span(words).subspan(1), commands, console) ? &command : nullptr;
}

}  // namespace hmax::cli
