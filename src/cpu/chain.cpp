#include "cpu/chain.h"

#include <algorithm>
#include <cstring>

namespace hmax::cpu {
namespace {

/// Floats that are passed from one link to the next at a time, if nothing else decides.
constexpr std::int64_t kChunkSize = 1 << 14;

class Converter final : public RowMaker {
 public:
  Converter(const Kernels& kernels, BandReader source, Layout wanted)
      : RowMaker(wanted), kernels_(kernels), source_(std::move(source)) {
    batch_rows = source_.batch_rows();
  }

  void make(Interval rows, const Rows& out) override {
    const Rows in = source_.get(rows);
    for (int y = 0; y < rows.size(); ++y) {
      if (layout == Layout::cells) {
        kernels_.to_cells(in.planes(y), out.row(y));
      } else {
        kernels_.to_planes(in.row(y), out.planes(y));
      }
    }
  }

 private:
  const Kernels& kernels_;
  BandReader source_;
};

/// Rows without any memory yet.
Rows shape_of(Extent3 extent, Layout layout) {
  Rows rows{.extent = {extent.depth, 0, extent.width}};
  if (layout == Layout::cells) {
    rows.pitch = rows.cells().row_size();
    return rows;
  }
  // An odd number of cache lines spreads the rows of a window over the cache's sets.
  rows.pitch = (divide_up(extent.width + Rows::kMargin, kPanel) | 1) * kPanel;
  return rows;
}

}  // namespace

BandReader::BandReader(const Context& context, int layer, int band, std::optional<Layout> layout,
                       Worker& worker)
    : memory_(&worker.rows) {
  const Extent3 extent = context.plan.slot(layer, band).extent;
  if (const std::optional<int> index = context.plan.layers[layer].streamed_by) {
    const Step& step = context.plan.steps[*index];
    const BandJob job{context, step.stage, band, layout.value_or(Layout::planes), worker};
    const auto open = [&](const auto& work) -> std::unique_ptr<RowMaker> {
      if constexpr (requires { maker_for(work, job); }) return maker_for(work, job);
      return nullptr;
    };
    maker_ = std::visit(open, step.work);
    if (layout) maker_ = in_layout(std::move(maker_), extent, job);
  } else if (layout == Layout::planes && extent.depth > 1) {
    maker_ = std::make_unique<Converter>(
        context.kernels, BandReader(context, layer, band, Layout::cells, worker), Layout::planes);
  }
  layout_ = maker_ ? maker_->layout : layout.value_or(Layout::cells);
  buffer_ = maker_ ? shape_of(extent, layout_) : Rows::of(context.band(layer, band));
}

BandReader::BandReader(std::unique_ptr<RowMaker> maker, Extent3 extent, Worker& worker)
    : memory_(&worker.rows),
      maker_(std::move(maker)),
      layout_(maker_->layout),
      buffer_(shape_of(extent, layout_)) {}

Rows BandReader::get(Interval rows, int horizon) {
  if (!maker_) return buffer_.part(rows);
  if (!held_.contains(rows.begin)) held_ = {rows.begin, rows.begin};
  if (rows.end > held_.end) {
    const Interval fresh{held_.end,
                         std::max(rows.end, std::min(horizon, held_.end + batch_rows()))};
    if (fresh.end - held_.begin > buffer_.extent.height) make_room({rows.begin, fresh.end});
    maker_->make(fresh, buffer_.part(fresh - held_.begin));
    held_.end = fresh.end;
  }
  return buffer_.part(rows - held_.begin);
}

Rows BandReader::get_in(const Rows& place, Interval rows) {
  if (!maker_ || batch_rows() > 1) return get(rows);
  maker_->make(rows, place);
  return place;
}

/// Moves those that are held already to the top, so that a window's rows are always evenly spaced.
void BandReader::make_room(Interval rows) {
  const Rows kept = buffer_.part(Interval{rows.begin, held_.end} - held_.begin);
  if (3 * rows.size() > 2 * buffer_.extent.height) {
    buffer_.extent.height = 2 * rows.size() + 1;
    const std::int64_t size = buffer_.extent.height * buffer_.pitch;
    if (layout_ == Layout::planes) buffer_.plane_pitch = size;
    buffer_.data =
        memory_->take<float>(buffer_.count_planes() * size + Rows::kMargin) + Rows::kMargin;
  }
  for (int d = 0; !kept.extent.empty() && d < kept.count_planes(); ++d) {
    std::memmove(buffer_.channel(d).data, kept.channel(d).data,
                 kept.extent.height * kept.pitch * sizeof(float));
  }
  held_.begin = rows.begin;
}

std::unique_ptr<RowMaker> in_layout(std::unique_ptr<RowMaker> maker, Extent3 extent,
                                    const BandJob& job) {
  if (maker->layout == job.wanted) return maker;
  return std::make_unique<Converter>(job.context.kernels,
                                     BandReader(std::move(maker), extent, job.worker), job.wanted);
}

std::vector<Strip> parts_of(const Context& context, int layer) {
  constexpr int kLeastRows = 8;
  std::vector<Strip> parts;
  for (int b = 0; b < std::ssize(context.plan.layers[layer].bands); ++b) {
    const int height = context.plan.slot(layer, b).extent.height;
    const int count = std::min(context.parts, divide_up(height, kLeastRows));
    const auto cut = [&](std::int64_t i) { return static_cast<int>(i * height / count); };
    for (int i = 0; i < count; ++i) parts.push_back({b, {cut(i), cut(i + 1)}});
  }
  return parts;
}

void store(const Context& context, int layer,
           const std::function<std::unique_ptr<RowMaker>(const BandJob&)>& open) {
  context.for_each(parts_of(context, layer), [&](const Strip& part, Worker& worker) {
    const BandJob job{context, context.stage, part.band, Layout::cells, worker};
    const Rows band = Rows::of(context.band(layer, part.band));
    const std::unique_ptr<RowMaker> maker = in_layout(open(job), band.extent, job);
    for (const Interval chunk :
         strips(part.rows, band.pitch, std::max(kChunkSize, maker->batch_rows * band.pitch)))
      maker->make(chunk, band.part(chunk));
  });
}

}  // namespace hmax::cpu
