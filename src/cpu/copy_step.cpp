// The steps that only move values: they add borders, join channels, or flatten a layer.
#include <algorithm>
#include <cstdlib>

#include "cpu/chain.h"

namespace hmax::cpu {
namespace {

/// Columns of a copy that are neighbours in its source too, or are all outside it.
struct ColumnRun {
  Interval columns;
  int source = 0;
};

std::vector<ColumnRun> runs_of(const std::vector<int>& columns) {
  std::vector<ColumnRun> runs;
  for (int x = 0; x < std::ssize(columns); ++x) {
    const bool goes_on =
        x > 0 && columns[x] == (columns[x - 1] == kOutside ? kOutside : columns[x - 1] + 1);
    if (!goes_on) runs.push_back({{x, x}, columns[x]});
    ++runs.back().columns.end;
  }
  return runs;
}

class Padder final : public RowMaker {
 public:
  Padder(const CopyStep& step, const BandJob& job)
      : RowMaker(job.wanted),
        rows_(step.copies[job.band].rows),
        runs_(runs_of(step.copies[job.band].columns)),
        input_(job.context, step.input, job.band, job.wanted, job.worker) {
    const int width = job.context.plan.slot(step.input, job.band).extent.width;
    for (const ColumnRun& run : runs_) {
      if (run.source == 0 && run.columns.size() == width) inside_ = run.columns;
    }
  }

  void make(Interval rows, const Rows& out) override {
    for (int y = rows.begin; y < rows.end;) {
      if (rows_[y] == kOutside) {
        out.part(Interval{y, y + 1} - rows.begin).clear();
        ++y;
        continue;
      }
      const Interval run = run_from(y, rows.end);
      const auto [least, most] = std::ranges::minmax(std::span(rows_).subspan(y, run.size()));
      const Interval needed{least, most + 1};
      // Planes can be made where they belong, and then only need their borders.
      const bool in_place = layout == Layout::planes && !inside_.empty() && rows_[y] == least &&
                            needed.size() == run.size();
      const Rows in = in_place ? input_.get_in(out.part(run - rows.begin).columns(inside_), needed)
                               : input_.get(needed);
      for (; y < run.end; ++y) copy_row(in, rows_[y] - least, out, y - rows.begin);
    }
  }

 private:
  /// Rows whose sources are neighbours. They are asked for together, so that a mirror does not go
  /// up its source row by row.
  Interval run_from(int first, int end) const {
    int y = first + 1;
    while (y < end && rows_[y] != kOutside && std::abs(rows_[y] - rows_[y - 1]) <= 1) ++y;
    return {first, y};
  }

  void copy_row(const Rows& in, int from, const Rows& out, int to) const {
    const std::int64_t lanes = layout == Layout::planes ? 1 : lanes_of(out.extent.depth);
    for (int d = 0; d < out.count_planes(); ++d) {
      const float* source = in.planes(from).plane(d);
      for (const auto [columns, first] : runs_) {
        float* target = out.planes(to).plane(d) + columns.begin * lanes;
        if (first == kOutside) {
          std::fill_n(target, columns.size() * lanes, 0.0F);
        } else if (source + first * lanes != target) {
          std::copy_n(source + first * lanes, columns.size() * lanes, target);
        }
      }
    }
  }

  const std::vector<int>& rows_;
  std::vector<ColumnRun> runs_;
  Interval inside_;  ///< The columns that are the whole source, if any are.
  BandReader input_;
};

/// A join moves no unit.
void join(const Context& context, const CopyStep& step) {
  context.for_each(parts_of(context, step.output), [&](const Strip& part, Worker&) {
    const std::size_t inputs = step.copies.size() / context.plan.layers[step.output].bands.size();
    for (const CopyStep::Copy& copy : std::span(step.copies).subspan(part.band * inputs, inputs)) {
      const CopyStep::Target& target = copy.targets.front();
      const HostView<float> source = copy.source.in(context.arena);
      const HostView<float> band = target.band.in(context.arena);
      for (int y = part.rows.begin; y < part.rows.end; ++y) {
        for (int x = 0; x < band.extent.width; ++x) {
          float* out = band.cell(y, x) + target.first_channel;
          std::fill(std::copy_n(source.cell(y, x), source.extent.depth, out), out + target.lanes(),
                    0.0F);
        }
      }
    }
  });
}

}  // namespace

std::unique_ptr<RowMaker> maker_for(const CopyStep& step, const BandJob& job) {
  return std::make_unique<Padder>(step, job);
}

void run(const Context& context, const CopyStep& step) {
  step.input == kNoLayer ? join(context, step) : store(context, step);
}

void run(const Context& context, const FlattenStep& step) {
  context.once([&] { step.apply(context.arena); });
}

}  // namespace hmax::cpu
