// The images that got no result, beside an output.
#pragma once

#include "core/refusal.h"
#include "store/output.h"

namespace hmax {

std::filesystem::path failures_of(const std::filesystem::path& output);

/// Writes a line for each to OUT.failures.tsv, or removes that file if there is none.
void list_refusals(const Output& output, std::span<const Refusal> refused);

/// Throws Error if images were refused, and none was `usable`. It lists them beside any `output`,
/// unless an earlier one has its own list there.
void require_usable_image(std::int64_t usable, std::span<const Refusal> refused,
                          const Output* output = nullptr);

}  // namespace hmax
