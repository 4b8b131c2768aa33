// The images that got no result, beside an output.
#pragma once

#include "core/refusal.h"
#include "store/output.h"

namespace hmax {

std::filesystem::path failures_of(const std::filesystem::path& output);

/// Writes a line for each to OUT.failures.tsv, or removes that file if there is none.
void list_refusals(const Output& output, std::span<const Refusal> refused);

/// Throws Error if these are all of so many images. It lists them beside any `output`, unless an
/// earlier one has its own list there.
void require_usable_image(std::span<const Refusal> refused, std::int64_t images,
                          const Output* output = nullptr);

}  // namespace hmax
