#include "system/module.h"

#include <dlfcn.h>

#include "hmax/error.h"

namespace hmax {

/// The run path leads to the module, from a build folder and from an installed copy.
void* module_entry(const std::string& name) {
#ifdef __APPLE__
  const std::string file = "@rpath/lib" + name + ".so";
#else
  const std::string file = "lib" + name + ".so";
#endif
  void* module = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* entry = module != nullptr ? dlsym(module, name.c_str()) : nullptr;
  if (entry == nullptr) throw Error(dlerror());  // NOLINT(concurrency-mt-unsafe): per thread.
  return entry;
}

}  // namespace hmax
