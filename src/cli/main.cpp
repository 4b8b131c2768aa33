#include <array>
#include <iostream>
#include <new>

#include "cli/arguments.h"
#include "core/option_names.h"
#include "core/tenancy.h"
#include "system/process.h"

namespace hmax::cli {

// Each is defined in the file of its command.
std::unique_ptr<Command> extract_command();
std::unique_ptr<Command> learn_command();
std::unique_ptr<Command> filters_command();
std::unique_ptr<Command> layers_command();
std::unique_ptr<Command> merge_command();
std::unique_ptr<Command> compare_command();
std::unique_ptr<Command> balance_command();
std::unique_ptr<Command> evaluate_command();
std::unique_ptr<Command> train_command();
std::unique_ptr<Command> predict_command();
std::unique_ptr<Command> detect_command();
std::unique_ptr<Command> info_command();
std::unique_ptr<Command> bench_command();

namespace {

Exit run(std::span<char* const> arguments, Console& console) {
  const std::array commands{
      extract_command(),   //
      learn_command(),     //
      filters_command(),   //
      layers_command(),    //
      merge_command(),     //
      compare_command(),   //
      balance_command(),   //
      evaluate_command(),  //
      train_command(),     //
      predict_command(),   //
      detect_command(),    //
      info_command(),      //
      bench_command(),     //
  };
  Command* command = parse_arguments(expanded_arguments(arguments), commands, console);
  const Exit exit = command ? command->run(console) : Exit::done;
  if (!std::cout.flush()) throw Error("cannot write to standard output");
  return exit;
}

}  // namespace
}  // namespace hmax::cli

int main(int argc, char** argv) {
  using hmax::cli::Exit;
  hmax::process_tenancy = hmax::Tenancy::owner;
  hmax::prepare_process();
  hmax::cli::Console console;
  Exit exit = Exit::failed;
  try {
    exit = hmax::cli::run({argv + 1, argv + argc}, console);
  } catch (const hmax::UsageError& error) {
    console.error(error.what());
    exit = Exit::usage;
  } catch (const std::bad_alloc&) {
    console.error(hmax::text("out of memory; try fewer ", hmax::option_name("threads"),
                             ", or a smaller ", hmax::option_name("resize")));
  } catch (const std::exception& error) {
    console.error(error.what());
  }
  return static_cast<int>(exit);
}
