// The CUDA back end as the rest of the program sees it. No CUDA header is needed to use it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/model.h"
#include "plan/backend.h"

namespace hmax::cuda {

struct Card {
  std::string description;
  std::string problem;  ///< Why it cannot be used; empty if it can.
};

/// Why CUDA shows no card.
enum class Absence {
  hidden_or_none,  ///< The driver works, and offers this process no card.
  no_software,     ///< There is no driver, or this build has no CUDA.
  broken_driver,
};

struct CardList {
  std::vector<Card> cards;  ///< By their numbers.
  Absence absence = Absence::hidden_or_none;
  std::string problem;  ///< The absence, in words; empty if there are cards.
};

/// Never throws, also without a driver.
CardList list_cards();

/// The first stage that only the CPU can run, or null.
inline const Stage* stage_without_kernel(const Model& model) {
  for (const Stage& stage : model.stages) {
    const auto& how = stage.operation;
    if (std::holds_alternative<LocalContrast>(how) || std::holds_alternative<Fourier>(how) ||
        std::holds_alternative<Wavelets>(how) || std::holds_alternative<Flatten>(how))
      return &stage;
  }
  return nullptr;
}

/// The names of the S2+C2 kernels, the default first.
std::vector<std::string> search_kernels();

/// `search` is one of `search_kernels`, or empty for the default; any other is a UsageError.
/// Throws Error if the card is missing or unusable. Neither this function nor the back end changes
/// which card is current for the calling thread.
std::unique_ptr<Backend> make_backend(const Model& model, int card, const std::string& search);

}  // namespace hmax::cuda
