#include "system/module.h"

#include <dlfcn.h>

#include "core/message.h"
#include "core/tenancy.h"
#include "hmax/error.h"
#include "system/version.h"

namespace hmax {

/// The program's run path leads to the module, from a build folder and from an installed copy.
const void* load_module(const std::string& name, const std::string& needs) {
  const std::string file = text("lib", name, ".so");
  const auto unusable = [&](const std::string& cause) {
    return Error(text("this needs a module that cannot be loaded (", cause, "); install ", needs,
                      ", and install hmax whole, with lib/hmax/", file));
  };
  void* module = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* entry = module != nullptr ? dlsym(module, name.c_str()) : nullptr;
  if (entry == nullptr) throw unusable(dlerror());  // NOLINT(concurrency-mt-unsafe): per thread.
  using Entry = const void* (*)(const char*, Tenancy);
  const void* loaded = reinterpret_cast<Entry>(entry)(version(), process_tenancy);
  if (loaded == nullptr) throw unusable("it belongs to another version of hmax");
  return loaded;
}

}  // namespace hmax
