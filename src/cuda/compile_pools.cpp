#include "cuda/compile_pools.h"

namespace hmax::cuda {

StoredStrip StoredStrip::in(const Layer& layer, const Strip& strip) {
  Slot cells = layer.bands[strip.band].slot;
  cells.offset += cells.extent.index({0, strip.rows.begin, 0}) * lanes_of(layer.depth);
  cells.extent.height = strip.rows.size();
  return {strip, cells};
}

std::vector<StoredStrip> whole_bands(const Layer& layer) {
  std::vector<StoredStrip> bands;
  bands.reserve(layer.bands.size());
  for (int b = 0; b < std::ssize(layer.bands); ++b)
    bands.push_back({{b, {0, layer.bands[b].slot.extent.height}}, layer.bands[b].slot});
  return bands;
}

PoolWriter::PoolWriter(ProgramWriter& writer, const Plan& plan, const GlobalPoolStep& step)
    : writer_(writer),
      plan_(plan),
      step_(step),
      input_(plan.layers[step.input]),
      output_(plan.layers[step.output]),
      cells_(writer.table(step.cells)) {
  if (!step.average) {
    minima_ = writer.reserve<Argmin, Region::minima>(output_.size);
    return;
  }
  constexpr std::int64_t kFloatBytes = sizeof(float);
  sums_ = writer.reserve<Sum, Region::arena>(output_.size);
  writer.launch(kClear, {output_.size * std::int64_t{sizeof(Sum)} / kFloatBytes,
                         {sums_.offset_bytes / kFloatBytes}});
}

PoolCells PoolWriter::cells_of(const Area& area) const {
  return {minima_,
          {cells_.offset_bytes + area.cells.begin * std::int64_t{sizeof(int)}},
          area.cells.size()};
}

template <class Visit>
void PoolWriter::for_each_part(int channel, std::span<const StoredStrip> strips,
                               Visit visit) const {
  for (const StoredStrip& stored : strips) {
    step_.for_each_area(input_, channel, [&](Area area) {
      area.units.rows = intersect(area.units.rows, stored.strip.rows);
      if (area.band == stored.strip.band && !area.units.empty()) visit(area, stored);
    });
  }
}

void PoolWriter::add(std::span<const StoredStrip> strips) {
  if (runs_.empty()) runs_ = step_.channel_runs();
  Tasks<AreaTask> searches;
  Tasks<SumTask> sums;
  for (const Interval channels : runs_) {
    std::vector<SummedArea> summed;
    for_each_part(channels.begin, strips, [&](const Area& area, const StoredStrip& stored) {
      const Window2 units = stored.part_of(area.units);
      const PoolCells cells = cells_of(area);
      if (step_.average)
        return summed.push_back({stored.cells, units, cells.cells, cells.cell_count});
      searches.add(std::int64_t{units.rows.size()} * channels.size(),
                   {stored.cells, units, channels, cost_sign(step_.reduction),
                    number_units(input_.bands[area.band], area.units), cells});
    });
    if (!step_.average || summed.empty()) continue;
    sums.add(output_.units() * channels.size(), {sums_, channels, writer_.table(summed),
                                                 static_cast<int>(summed.size()), *step_.average});
  }
  step_.average ? writer_.launch(kSumAreas, sums) : writer_.launch(kPoolArea, searches);
}

void PoolWriter::finish(const Response* responses) {
  if (step_.average)
    return writer_.launch(kWriteAverages, {output_.size, {sums_, output_.offset, *step_.average}});
  const auto winners = writer_.reserve<std::int32_t, Region::results>(output_.size);
  if (step_.output == plan_.matching_layer) writer_.program().winners = winners;
  writer_.launch(kWritePool, {output_.size,
                              {minima_, output_.offset, lanes_of(output_.depth),
                               cost_sign(step_.reduction), responses, winners}});
}

}  // namespace hmax::cuda
