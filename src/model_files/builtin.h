#pragma once

#include <span>
#include <string_view>

namespace hmax {

/// A file of configs/ or data/dictionaries/ that is compiled into the program.
struct BuiltinFile {
  std::string_view name;  ///< Without folder or extension.
  std::string_view bytes;
};

std::span<const BuiltinFile> builtin_models();
std::span<const BuiltinFile> builtin_dictionaries();

}  // namespace hmax
