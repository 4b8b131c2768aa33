// What a test can ask of the emulated card. Not for use while another thread is using the card.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace hmax::emulator {

/// Of a grid's blocks, a block's warps and a warp's lanes.
enum class Order { forward, reversed, shuffled };

enum class TensorRounding {
  nearest,
  /// Each instruction errs, one way for even windows and the other for odd ones, by all that the
  /// search's margin allows for.
  worst,
};

struct Settings {
  Order order = Order::shuffled;
  TensorRounding rounding = TensorRounding::nearest;
  cudaError_t driver_status = cudaSuccess;
  int driver_version = CUDART_VERSION;
  int architecture = 90;
  std::int64_t total_bytes = std::int64_t{16} << 30;
  std::int64_t foreign_bytes = 0;  ///< Taken by other processes.
  /// The card faults in this launch, counting from 1, and stays broken until `reset`.
  std::int64_t faulty_launch = 0;
};

struct Tally {
  std::int64_t allocations = 0;  ///< Of device and pinned memory, streams and events.
  std::int64_t refused_allocations = 0;
  std::int64_t launches = 0;
  std::int64_t uploads = 0;
  std::int64_t uploaded_bytes = 0;
  std::int64_t downloads = 0;
  std::int64_t tensor_instructions = 0;
  int most_busy_streams = 0;
};

Settings& settings();
Tally& tally();
/// Device memory in use.
std::int64_t used_bytes();
/// Allocations that have not been given back.
std::int64_t live_allocations();

/// Restores the default settings, clears the tally and mends the card.
void reset();

/// Makes the next threads that wait for the card wait for each other too, until `count` have come.
void gather_waiters(int count);

/// For a misuse that a real card would not report.
[[noreturn]] void fail(const char* cause);

}  // namespace hmax::emulator
