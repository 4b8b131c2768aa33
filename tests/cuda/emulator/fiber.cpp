#include "cuda/emulator/fiber.h"

#include <sys/mman.h>
#include <unistd.h>

#include "cuda/emulator/control.h"

// As in <sanitizer/common_interface_defs.h>, which not every linter installs.
extern "C" {
void __sanitizer_start_switch_fiber(void** fake_stack, const void* stack, std::size_t size);
void __sanitizer_finish_switch_fiber(void* fake_stack, const void** old_stack,
                                     std::size_t* old_size);
}

namespace hmax::emulator {
namespace {

using boost::context::detail::jump_fcontext;
using boost::context::detail::make_fcontext;

/// A sanitizer's report is written from this stack too.
constexpr std::size_t kStackBytes = 256 << 10;

std::byte* map_stack() {
  void* stack =
      mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (stack == MAP_FAILED || mprotect(stack, getpagesize(), PROT_NONE) != 0) fail("no stack");
  return static_cast<std::byte*>(stack);
}

}  // namespace

Fiber::Fiber()
    : stack_(map_stack()), context_(make_fcontext(stack_ + kStackBytes, kStackBytes, enter)) {}

Fiber::~Fiber() {
  munmap(stack_, kStackBytes);
}

void Fiber::resume() {
  void* fake_stack = nullptr;
  __sanitizer_start_switch_fiber(&fake_stack, stack_, kStackBytes);
  context_ = jump_fcontext(context_, this).fctx;
  __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
}

void Fiber::pause() {
  void* fake_stack = nullptr;
  __sanitizer_start_switch_fiber(&fake_stack, caller_stack_, caller_stack_bytes_);
  caller_ = jump_fcontext(caller_, nullptr).fctx;
  __sanitizer_finish_switch_fiber(fake_stack, &caller_stack_, &caller_stack_bytes_);
}

void Fiber::enter(boost::context::detail::transfer_t from) {
  Fiber& self = *static_cast<Fiber*>(from.data);
  __sanitizer_finish_switch_fiber(nullptr, &self.caller_stack_, &self.caller_stack_bytes_);
  self.caller_ = from.fctx;
  while (true) {
    (*self.task_)();
    self.task_ = nullptr;
    self.pause();
  }
}

}  // namespace hmax::emulator
