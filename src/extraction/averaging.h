#pragma once

#include "engine/engine.h"

namespace hmax {

/// As Engine::run, but an item's row is the weighted mean over its frames. One sum is held at a
/// time. An item is refused if any of its frames is.
std::vector<Refusal> run_averaged(Engine& engine, ImageSource& images,
                                  std::span<const std::int64_t> indices, const RowSink& sink,
                                  Observer& observer);

}  // namespace hmax
