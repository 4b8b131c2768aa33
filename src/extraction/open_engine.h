#pragma once

#include "engine/engine.h"
#include "model_files/model_file.h"

namespace hmax {

/// Loads the banks that `exports` need, and makes the model ready on a device.
Engine open_engine(Model model, const Exports& exports, const DeviceRequest& device,
                   Observer& observer);

}  // namespace hmax
