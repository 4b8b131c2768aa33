#include "jobs/open_engine.h"

#include "formats/model_file.h"

namespace hmax {

Engine open_engine(Model model, const Exports& exports, const DeviceRequest& device,
                   Observer& observer) {
  load_banks_for(model, exports.stages, observer.warnings());
  return {model, exports, device, observer};
}

}  // namespace hmax
