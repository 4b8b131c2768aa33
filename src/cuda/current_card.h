#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

namespace hmax::cuda {

/// Makes a card current on this thread, and on destruction puts back whatever was. The thread may
/// be the caller's, who uses CUDA too.
///
/// It puts back the driver's context, which may be none. Setting the earlier device again would
/// open that device, which takes its memory, and fails where another process has it to itself.
class CurrentCard {
 public:
  explicit CurrentCard(int card) noexcept;
  CurrentCard(const CurrentCard&) = delete;
  CurrentCard& operator=(const CurrentCard&) = delete;
  ~CurrentCard();

  /// Throws Error if the card could not be made current.
  void check() const;

 private:
  CUcontext previous_ = nullptr;
  cudaError_t status_;
};

}  // namespace hmax::cuda
