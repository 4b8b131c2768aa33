// Whether hmax may change settings that hold for the whole process, such as those of the allocator
// and of OpenCV. The program may. A library must leave them to its host.
#pragma once

#include <atomic>

namespace hmax {

enum class Tenancy { guest, owner };

/// Only the program's `main` changes it.
inline std::atomic<Tenancy> process_tenancy = Tenancy::guest;

}  // namespace hmax
