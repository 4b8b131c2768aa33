#include "features/columns.h"

#include "core/message.h"
#include "features/features.h"
#include "tables/table.h"

namespace hmax {

void write_columns(const std::string& features,
                   const std::function<void(const std::string&)>& write) {
  const std::unique_ptr<Features> file = open_features(features);
  const std::vector<LayerLayout>& layers = file->intact_record().recipe.layers;
  write("layer,band,channel,y,x\n");
  for (const LayerLayout& layer : layers) {
    for (int band = 0; const Extent3 extent : layer.bands) {
      for (int channel = 0; channel < extent.depth; ++channel) {
        const std::string start = text(csv_cell(layer.name), ',', band, ',', channel, ',');
        std::string lines;
        for (int y = 0; y < extent.height; ++y) {
          for (int x = 0; x < extent.width; ++x)
            lines += start + std::to_string(y) + ',' + std::to_string(x) + '\n';
        }
        write(lines);
      }
      ++band;
    }
  }
}

}  // namespace hmax
