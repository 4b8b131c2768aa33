// Parts of hmax that link large libraries, and so are loaded only when first needed.
#pragma once

#include <string>

/// Marks a module's one function.
#ifdef _WIN32
#define HMAX_MODULE_ENTRY extern "C" __declspec(dllexport)
#else
#define HMAX_MODULE_ENTRY extern "C" __attribute__((visibility("default")))
#endif

namespace hmax {

/// Loads the module `name`, and gives what its one function of that name returns. Throws Error,
/// which tells the user to install `needs`, if it cannot be loaded.
const void* load_module(const std::string& name, const std::string& needs);

/// Each system's way to find that function. Throws Error, which gives the cause.
void* module_entry(const std::string& name);

}  // namespace hmax
