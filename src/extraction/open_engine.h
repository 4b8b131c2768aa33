#pragma once

#include "engine/engine.h"
#include "model_files/model_file.h"

namespace hmax {

/// Loads the banks that `exports` need, and makes the model ready on a device.
inline Engine open_engine(Model model, const Exports& exports, const DeviceRequest& device,
                          Observer& observer) {
  load_banks_for(model, exports.stages, observer.warnings());
  warn_of_settings(model, exports.stages, {}, observer.warnings());
  return {model, exports, device, observer};
}

}  // namespace hmax
