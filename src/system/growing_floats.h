#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <tuple>

namespace hmax {

/// Unlike a vector, a large one grows without being copied or held twice. New values are not set.
class GrowingFloats {
 public:
  float* data() const { return values_.get(); }

  void resize(std::int64_t size) {
    void* moved = std::realloc(values_.get(), std::max<std::int64_t>(size, 1) * sizeof(float));
    if (moved == nullptr) throw std::bad_alloc();
    std::ignore = values_.release();
    values_.reset(static_cast<float*>(moved));
  }

 private:
  struct Free {
    void operator()(float* values) const { std::free(values); }
  };

  std::unique_ptr<float, Free> values_;
};

}  // namespace hmax
