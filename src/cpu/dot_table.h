#pragma once

#include <cstdint>
#include <functional>
#include <span>

namespace hmax::cpu {

/// Receives the dot products of one row with all the others.
using TakeDots = std::function<void(std::int64_t row, std::span<const float> dots)>;

/// Multiplies each of `rows` with each of `others`, all `length` long, on the threads of the
/// current TBB arena. `take` is called once for each row, from any thread.
void dot_table(std::span<const float> rows, std::span<const float> others, int length,
               const TakeDots& take);

}  // namespace hmax::cpu
