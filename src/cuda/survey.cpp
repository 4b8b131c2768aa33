#include "core/message.h"
#include "cuda/cuda_backend.h"
#include "cuda/runtime.h"

namespace hmax::cuda {
namespace {

std::string version_text(int version) {
  return text(version / 1000, '.', version % 1000 / 10);
}

std::string explain(cudaError_t status) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (status == cudaErrorInsufficientDriver && driver > 0) {
    return text("the NVIDIA driver supports CUDA ", version_text(driver), ", but this build needs ",
                CUDART_VERSION / 1000, "; update the driver, or rebuild with an older toolkit");
  }
  if (status == cudaErrorInsufficientDriver || status == cudaErrorStubLibrary) {
    return "no NVIDIA driver is installed";
  }
  if (status == cudaErrorNoDevice || status == cudaSuccess) {
    return "no NVIDIA GPU is visible to this process";
  }
  return text("the NVIDIA driver does not start: ", cudaGetErrorString(status));
}

}  // namespace

Survey survey() {
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  Survey found;
  for (int card = 0; card < count && status == cudaSuccess; ++card) {
    cudaDeviceProp properties{};
    status = cudaGetDeviceProperties(&properties, card);
    found.cards.push_back(text(properties.name, ", sm_", properties.major, properties.minor, ", ",
                               (properties.totalGlobalMem + (1 << 29)) >> 30, " GiB"));
  }
  if (status == cudaSuccess && count > 0) return found;
  cudaGetLastError();
  return {{}, explain(status)};
}

}  // namespace hmax::cuda
