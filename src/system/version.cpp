#include "system/version.h"

namespace hmax {

const char* version() {
  return HMAX_VERSION;
}

}  // namespace hmax
