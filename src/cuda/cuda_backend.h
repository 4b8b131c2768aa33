// The CUDA back end as the rest of the program sees it. No CUDA header is needed to use it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/model.h"
#include "plan/backend.h"

namespace hmax::cuda {

struct Survey {
  std::vector<std::string> cards;  ///< A description of each, by its number.
  std::string problem;             ///< Why there are none.
};

/// Never throws, also without a driver.
Survey survey();

/// The names of the S2+C2 kernels, the default first.
std::vector<std::string> search_kernels();

/// `search` is one of `search_kernels`, or empty for the default; any other is a UsageError.
/// Throws Error if the card is missing or unusable.
std::unique_ptr<Backend> make_backend(const Model& model, int card, const std::string& search);

}  // namespace hmax::cuda
