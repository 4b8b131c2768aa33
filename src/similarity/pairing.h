// Which row of another program's matrix belongs to which image.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/message.h"
#include "features/features.h"
#include "similarity/rdm_file.h"

namespace hmax {

enum class MatchBy { names, position };
inline const std::vector<std::string> kMatchNames{"names", "position"};

inline constexpr std::int64_t kNoRow = -1;

struct Pairing {
  MatchBy by = MatchBy::position;
  std::vector<std::int64_t> rows;  ///< For each image its row, or kNoRow.
};

/// By name if the matrix has names that are the images', and else by position, unless `wanted` says
/// which. Throws UsageError where that is ambiguous, or where only some names fit,
/// or where something speaks against the position.
Pairing pair_rows(const Features& images, const RdmSet& matrices, std::optional<MatchBy> wanted,
                  const Notify& warn);

/// The same for the rows of another feature file, which may lack some images or have others. They
/// go by path, unless either file has none. A wish for the position may be meant for a matrix
/// beside them, so it counts only if the paths are mostly of different images.
Pairing pair_rows(const Features& images, const Features& other, std::optional<MatchBy> wanted,
                  const Notify& warn);

}  // namespace hmax
