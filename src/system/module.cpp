#include "system/module.h"

#include "core/message.h"
#include "core/tenancy.h"
#include "hmax/error.h"
#include "system/version.h"

namespace hmax {

const void* load_module(const std::string& name, const std::string& needs) try {
  using Entry = const void* (*)(const char*, Tenancy);
  const void* loaded = reinterpret_cast<Entry>(module_entry(name))(version(), process_tenancy);
  if (loaded == nullptr) throw Error("it belongs to another version of hmax");
  return loaded;
} catch (const Error& error) {
  throw Error(text("this needs the module lib", name, ", which cannot be loaded (", error.what(),
                   "); install hmax whole. If it was built here, it also needs ", needs));
}

}  // namespace hmax
