// What only a program that owns its process may do, and its terminal.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace hmax {

/// For the start of `main`. From then on, the standard streams carry bytes as they are, and text as
/// UTF-8; a limit on the size of files fails a write, as a full disk does; and a crash with a
/// CrashNote prints that, and exits with 1.
void prepare_process();

/// With wildcards expanded, in natural order, where the shell has not done that: on Windows.
std::vector<std::string> expanded_arguments(std::span<char* const> arguments);

/// From now on, Ctrl-C or a request to end prints this line, and ends the process as it would have.
/// The line must last.
void announce_interruption(const char* line);

/// Of standard error, or 0 if that is no terminal.
int terminal_columns();

}  // namespace hmax
