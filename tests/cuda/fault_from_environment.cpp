// Lets an end-to-end test break the emulated card under the whole program.
#include <cstdlib>

#include "cuda/emulator/control.h"

namespace {

[[gnu::constructor]] void read_faulty_launch() {
  const char* launch = std::getenv("HMAX_FAULTY_LAUNCH");
  if (launch != nullptr) hmax::emulator::settings().faulty_launch = std::atoll(launch);
}

}  // namespace
