// A model for a caller that keeps it: it is read once, and then needs none of its files.
#pragma once

#include "model_files/model_file.h"

namespace hmax {

/// Fills `held`, with the banks that files hold. One that the model itself names may be yet to be
/// learned, and so is missed only when it is needed.
ModelRequest hold_model(ModelRequest request, const Notify& warn);

/// `request` is held, and so is the result.
ModelRequest with_settings(ModelRequest request, const std::vector<Setting>& settings);

/// The banks that are neither generated nor built in.
Dictionary own_banks(const Model& model);

/// From what `model_to_json` gave, and from the .npz that holds the `own_banks` of these stages.
ModelRequest restore_model(const std::string& name, const std::string& document,
                           const std::vector<std::string>& stages, std::span<const std::byte> npz);

}  // namespace hmax
