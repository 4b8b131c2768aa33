#pragma once

#include <vector>

#include "cuda/runtime.h"

namespace hmax::cuda {

/// Arrays that are copied to the card once. Their addresses stay valid when this moves.
class Uploads {
 public:
  template <class T>
  const T* add(const std::vector<T>& values) {
    const std::size_t size_bytes = values.size() * sizeof(T);
    std::byte* copy = memory_.emplace_back(size_bytes).data();
    check(cudaMemcpy(copy, values.data(), size_bytes, cudaMemcpyHostToDevice), "uploading filters");
    return reinterpret_cast<const T*>(copy);
  }

 private:
  std::vector<DeviceBuffer<std::byte>> memory_;
};

}  // namespace hmax::cuda
