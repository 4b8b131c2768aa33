#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/observer.h"
#include "plan/backend.h"

namespace hmax {

struct DeviceRequest {
  std::string device = "auto";  ///< auto, cpu, cuda, cuda:N,..., cuda:all or reference.
  int threads = 0;              ///< 0 takes `available_cpus()`.
  std::string search;           ///< One of `search_kernels`, for benchmarks; empty takes the best.
};

/// One line for each device, or for why there is none of a kind.
std::vector<std::string> describe_devices();

/// The names of the S2+C2 kernels of a kind of back end, the default first.
std::vector<std::string> search_kernels(const std::string& kind);

/// A card is first checked against the CPU, on this model and these `exports`. Throws UsageError
/// for a name that is no device, and Error for a device that is missing or fails its check. `auto`
/// falls back to the CPU, and tells the observer why it passed over a GPU.
std::unique_ptr<Backend> open_backend(const Model& model, std::span<const int> exports,
                                      const DeviceRequest& request, Observer& observer);

}  // namespace hmax
