// What a test can ask of the emulated cards. Not for use while another thread is using one.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace hmax::emulator {

/// Of a grid's blocks, a block's warps and a warp's lanes.
enum class Order { forward, reversed, shuffled };

enum class TensorRounding {
  nearest,
  /// Each instruction errs, one way for even windows and the other for odd ones, by all that the
  /// search's margin allows for.
  worst,
  excessive,  ///< Likewise, but by so much more that the margin cannot hold.
};

inline constexpr int kCards = 2;

struct CardSettings {
  int architecture = 90;
  std::int64_t total_bytes = std::int64_t{16} << 30;
  std::int64_t foreign_bytes = 0;    ///< Taken by other processes.
  cudaError_t status = cudaSuccess;  ///< What describing or opening the card gives.
  cudaError_t launch_status = cudaSuccess;
  /// The card faults in this launch of its own, counting from 1, and stays broken until `reset`.
  std::int64_t faulty_launch = 0;
  /// This kernel does nothing and reports nothing. Kernels count from 1, as in Tally::kernels.
  std::int64_t idle_kernel = 0;
  bool all_idle = false;  ///< To time the host alone.
  /// What the card's clock counts.
  double launch_seconds = 1e-6;
  double tensor_instruction_seconds = 1e-8;
};

struct Settings {
  Order order = Order::shuffled;
  TensorRounding rounding = TensorRounding::nearest;
  /// No thread waits at this barrier. Barriers count from 1, as in Tally::barriers.
  std::int64_t skipped_barrier = 0;
  bool count_invalid = false;
  int fresh_byte = 0xFF;  ///< What new memory holds. All ones is NaN.
  cudaError_t driver_status = cudaSuccess;
  int driver_version = CUDART_VERSION;
  int visible_cards = kCards;
  std::int64_t pinnable_bytes = std::int64_t{16} << 30;
  CardSettings cards[kCards];
};

/// In the source of a kernel.
struct Place {
  std::string_view file;
  int line = 0;

  bool operator==(const Place&) const = default;
};

struct Tally {
  std::int64_t allocations = 0;  ///< Of device and pinned memory, streams and events.
  std::int64_t refused_allocations = 0;
  std::int64_t launches[kCards] = {};
  std::vector<const void*> kernels;  ///< In the order of their first launch.
  std::vector<Place> barriers;       ///< In the order in which they were first reached.
  std::int64_t uploads = 0;
  std::int64_t uploaded_bytes = 0;
  std::int64_t downloads = 0;
  std::int64_t tensor_instructions = 0;
  /// With Settings::count_invalid: threads that made a NaN, whose bits differ on a real card.
  std::int64_t invalid_threads = 0;
  int most_busy_streams = 0;
  bool opened[kCards] = {};  ///< Whether the card was given a context, which takes its memory.
};

Settings& settings();
Tally& tally();
/// Device memory in use.
std::int64_t used_bytes(int card = 0);
/// Allocations that have not been given back.
std::int64_t live_allocations();
/// The card whose context is current on this thread, if any is.
std::optional<int> current_card();

/// Restores the default settings, clears the tally, mends the cards and leaves none current.
void reset();

/// Makes the next threads that wait for the card wait for each other too, until `count` have come.
void gather_waiters(int count);

/// For a misuse that a real card would not report.
[[noreturn]] void fail(const char* cause);

}  // namespace hmax::emulator
