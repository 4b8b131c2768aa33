#include "system/module.h"

#include <windows.h>

#include <system_error>

#include "hmax/error.h"

namespace hmax {

/// It lies beside the program, and is looked for nowhere else.
void* module_entry(const std::string& name) {
  HMODULE module =
      LoadLibraryExA(("lib" + name + ".dll").c_str(), nullptr,
                     LOAD_LIBRARY_SEARCH_APPLICATION_DIR | LOAD_LIBRARY_SEARCH_SYSTEM32);
  FARPROC entry = module != nullptr ? GetProcAddress(module, name.c_str()) : nullptr;
  if (entry == nullptr)
    throw Error(std::system_category().message(static_cast<int>(GetLastError())));
  return reinterpret_cast<void*>(entry);
}

}  // namespace hmax
