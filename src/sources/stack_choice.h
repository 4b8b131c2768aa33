#pragma once

#include <string>

namespace hmax {

/// What a user says about stacks whose files leave it open. Either may be empty.
struct StackChoice {
  std::string dataset;  ///< The array that holds the images.
  std::string axes;     ///< As image/stack_layout.h names them.

  bool empty() const { return dataset.empty() && axes.empty(); }
};

}  // namespace hmax
