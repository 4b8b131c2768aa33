#include "core/message.h"
#include "cuda/cuda_backend.h"
#include "cuda/runtime.h"

namespace hmax::cuda {
namespace {

constexpr int kOldestArchitecture = 75;

std::string version_text(int version) {
  return text(version / 1000, '.', version % 1000 / 10);
}

CardList explain(cudaError_t status) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (status == cudaErrorInsufficientDriver && driver > 0) {
    return {
        {},
        Absence::broken_driver,
        text("the NVIDIA driver supports CUDA ", version_text(driver), ", but this build needs ",
             CUDART_VERSION / 1000, "; update the driver, or rebuild with an older toolkit")};
  }
  if (status == cudaErrorInsufficientDriver || status == cudaErrorStubLibrary) {
    return {{}, Absence::no_software, "no NVIDIA driver is installed"};
  }
  if (status == cudaErrorNoDevice || status == cudaSuccess) {
    return {{}, Absence::hidden_or_none, "no NVIDIA GPU is visible to this process"};
  }
  return {{},
          Absence::broken_driver,
          text("the NVIDIA driver does not start: ", cudaGetErrorString(status))};
}

Card describe(int number) {
  cudaDeviceProp properties{};
  const cudaError_t status = cudaGetDeviceProperties(&properties, number);
  if (status != cudaSuccess) {
    return {"unknown",
            text("does not answer: ", cudaGetErrorString(status), "; check it with nvidia-smi")};
  }
  Card card{text(properties.name, ", sm_", properties.major, properties.minor, ", ",
                 (properties.totalGlobalMem + (1 << 29)) >> 30, " GiB")};
  if (properties.major * 10 + properties.minor < kOldestArchitecture) {
    card.problem = text("is too old; hmax needs sm_", kOldestArchitecture, " or later");
  }
  return card;
}

}  // namespace

CardList list_cards() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  CardList found;
  if (status == cudaSuccess && count > 0) {
    for (int number = 0; number < count; ++number) found.cards.push_back(describe(number));
  } else {
    found = explain(status);
  }
  cudaGetLastError();  // Or the first launch would report one card's failure as another's.
  return found;
}

}  // namespace hmax::cuda
