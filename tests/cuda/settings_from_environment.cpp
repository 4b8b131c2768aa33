// Lets an end-to-end test set up the emulated cards under the whole program.
#include <cstdlib>

#include "cuda/emulator/control.h"

namespace {

template <class Number>
void read(const char* name, Number& setting) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): before main.
  if (value != nullptr) setting = static_cast<Number>(std::strtoll(value, nullptr, 10));
}

[[gnu::constructor]] void read_settings() {
  hmax::emulator::Settings& settings = hmax::emulator::settings();
  read("HMAX_VISIBLE_CARDS", settings.visible_cards);
  read("HMAX_DRIVER_STATUS", settings.driver_status);
  read("HMAX_DRIVER_VERSION", settings.driver_version);
  read("HMAX_ARCHITECTURE", settings.cards[0].architecture);
  read("HMAX_FAULTY_LAUNCH", settings.cards[0].faulty_launch);
  read("HMAX_IDLE_KERNEL", settings.cards[0].idle_kernel);
}

}  // namespace
