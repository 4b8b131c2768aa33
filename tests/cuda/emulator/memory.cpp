#include "cuda/emulator/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <utility>

#include "core/extent.h"
#include "cuda/emulator/control.h"

// As in <sanitizer/asan_interface.h>, which not every linter installs.
extern "C" {
void __asan_poison_memory_region(const volatile void* memory, std::size_t size);
void __asan_unpoison_memory_region(const volatile void* memory, std::size_t size);
}

namespace hmax::emulator {
namespace {

std::size_t page_bytes() {
  return getpagesize();
}

void protect(const std::byte* memory, std::size_t size_bytes, Heap::Access access) {
  const int rights = access == Heap::Access::open ? PROT_READ | PROT_WRITE : PROT_NONE;
  if (mprotect(const_cast<std::byte*>(memory), size_bytes, rights) != 0) fail("mprotect failed");
}

}  // namespace

void* Heap::allocate(std::size_t size_bytes) {
  const std::size_t mapped = round_up(size_bytes, page_bytes());
  void* mapping =
      mmap(nullptr, mapped + 2 * page_bytes(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) fail("the host has no room for the card's memory");
  std::byte* memory = static_cast<std::byte*>(mapping) + page_bytes();
  protect(memory, size_bytes, Access::open);
  __asan_unpoison_memory_region(memory, mapped);
  if (!settings().cards[0].all_idle) std::memset(memory, settings().fresh_byte, size_bytes);
  __asan_poison_memory_region(memory + size_bytes, mapped - size_bytes);
  protect(memory, size_bytes, access_);
  sizes_[memory] = size_bytes;
  return memory;
}

void Heap::release(void* memory) {
  const auto found = sizes_.find(static_cast<std::byte*>(memory));
  if (found == sizes_.end()) fail("freeing what this kind of memory never gave");
  const std::size_t mapped = round_up(found->second, page_bytes());
  __asan_unpoison_memory_region(memory, mapped);
  munmap(static_cast<std::byte*>(memory) - page_bytes(), mapped + 2 * page_bytes());
  sizes_.erase(found);
}

bool Heap::holds(const void* memory, std::size_t size_bytes) const {
  const auto* begin = static_cast<const std::byte*>(memory);
  auto after = sizes_.upper_bound(begin);
  if (after == sizes_.begin()) return false;
  const auto& [start, size] = *--after;
  return begin + size_bytes <= start + size;
}

void Heap::set_access(Access access) {
  if (std::exchange(access_, access) == access) return;
  for (const auto& [memory, size_bytes] : sizes_) protect(memory, size_bytes, access);
}

std::int64_t Heap::used_bytes() const {
  std::size_t total = 0;
  for (const auto& [memory, size_bytes] : sizes_) total += size_bytes;
  return static_cast<std::int64_t>(total);
}

}  // namespace hmax::emulator
