// How a message names an option of a request, such as "resize", without knowing who will read it.
// The name is marked where the message is made, and each front end spells the marks its own way.
#pragma once

#include <functional>
#include <string>

namespace hmax {

/// `name` is the option's long name on the command line, without the dashes.
std::string option_name(const std::string& name, const std::string& value = {});

/// `value` may be empty.
using Spelling = std::function<std::string(const std::string& name, const std::string& value)>;

std::string spell_options(const std::string& message, const Spelling& spelling);

/// Such as "--device cpu": as the command line spells options, and as stored files do.
std::string spell_as_flags(const std::string& message);

}  // namespace hmax
