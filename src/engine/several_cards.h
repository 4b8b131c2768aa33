#pragma once

#include <memory>
#include <vector>

#include "plan/backend.h"

namespace hmax {

/// Back ends of one kind and model as one. Each batch goes to the one that has the fewest running,
/// so a faster card gets more of them. The engine puts the results back in order.
std::unique_ptr<Backend> join_cards(std::vector<std::unique_ptr<Backend>> cards);

}  // namespace hmax
