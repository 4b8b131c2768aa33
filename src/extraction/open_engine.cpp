#include "extraction/open_engine.h"

#include "model_files/model_file.h"

namespace hmax {

Engine open_engine(Model model, const Exports& exports, const DeviceRequest& device,
                   Observer& observer) {
  load_banks_for(model, exports.stages, observer.warnings());
  warn_of_settings(model, exports.stages, {}, observer.warnings());
  return {model, exports, device, observer};
}

}  // namespace hmax
