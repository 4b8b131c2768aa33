// Parts of hmax that link large libraries, and so are loaded only when first needed.
#pragma once

#include <string>

namespace hmax {

/// Loads the module `name`, and gives what its one function of that name returns. Throws Error,
/// which tells the user to install `needs`, if it cannot be loaded.
const void* load_module(const std::string& name, const std::string& needs);

}  // namespace hmax
