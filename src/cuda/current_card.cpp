#include "cuda/current_card.h"

#include "cuda/runtime.h"

namespace hmax::cuda {
namespace {

/// Null if the driver lacks it. The program does not link the driver, so that it starts without
/// one.
template <class Function>
Function* driver_function(const char* name) noexcept {
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault);
#else
  cudaGetDriverEntryPoint(name, &function, cudaEnableDefault);
#endif
  return reinterpret_cast<Function*>(function);
}

struct Contexts {
  decltype(cuCtxGetCurrent)* get = driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  decltype(cuCtxSetCurrent)* set = driver_function<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");

  bool usable() const { return get != nullptr && set != nullptr; }
};

const Contexts& contexts() noexcept {
  static const Contexts found;
  return found;
}

}  // namespace

CurrentCard::CurrentCard(int card) noexcept {
  if (contexts().usable()) contexts().get(&previous_);
  status_ = cudaSetDevice(card);
}

CurrentCard::~CurrentCard() {
  if (contexts().usable()) contexts().set(previous_);
}

void CurrentCard::check() const {
  cuda::check(status_, "opening the card");
}

}  // namespace hmax::cuda
