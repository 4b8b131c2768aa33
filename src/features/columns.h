// What each feature of a feature file is.
#pragma once

#include <functional>
#include <string>

namespace hmax {

/// Gives CSV to `write`, in pieces: a header, and then the layer, band, channel, y and x of each
/// column, from 0. Throws UsageError unless hmax extract wrote the file.
void write_columns(const std::string& features,
                   const std::function<void(const std::string&)>& write);

}  // namespace hmax
