// Stands in for the back end in a build without CUDA.
#include "cuda/cuda_backend.h"
#include "hmax/error.h"

namespace hmax::cuda {

CardList list_cards() {
  return {{},
          Absence::no_software,
          "this build has no CUDA support; that takes Linux, and the CUDA toolkit 12 or later"};
}

std::vector<std::string> search_kernels() {
  return {};
}

std::unique_ptr<Backend> make_backend(const Model&, int, const std::string&) {
  throw Error("there is no usable GPU: " + list_cards().problem);
}

}  // namespace hmax::cuda
