// Runs a step by asking it for rows, which it makes from rows that it asks its input for. If that
// layer is streamed, the request goes on up the chain, and only a few rows of it are ever held.
//
// A row's values do not depend on how or how often it is asked for, so threads can cut a band
// anywhere. Each then makes the rows above its own part again, where its windows need them.
#pragma once

#include <memory>

#include "cpu/steps.h"

namespace hmax::cpu {

/// Makes rows of one band of a step's output, with its activation.
class RowMaker {
 public:
  explicit RowMaker(Layout own) : layout(own) {}
  virtual ~RowMaker() = default;

  /// `out` has just these rows.
  virtual void make(Interval rows, const Rows& out) = 0;

  const Layout layout;
  int batch_rows = 1;  ///< It is slow if it makes fewer at a time.
};

/// One band of a step's output, and the thread that is to make it.
struct BandJob {
  const Context& context;
  int stage;
  int band;
  Layout wanted;  ///< A maker gives this where it has the choice.
  Worker& worker;
};

std::unique_ptr<RowMaker> maker_for(const CopyStep& step, const BandJob& job);
std::unique_ptr<RowMaker> maker_for(const EnergyStep& step, const BandJob& job);
std::unique_ptr<RowMaker> maker_for(const FilterStep& step, const BandJob& job);
std::unique_ptr<RowMaker> maker_for(const LocalPoolStep& step, const BandJob& job);

/// Some rows of a stage that `competes`, without their zeros.
SparseCells sparse_rows(const FilterStep& step, const BandJob& job, Interval rows);

/// Gives the rows of a band, whether it is stored or streamed. It is quickest if requests go down
/// the band.
class BandReader {
 public:
  /// If `layout` is not given, it is the one that needs no conversion.
  BandReader(const Context& context, int layer, int band, std::optional<Layout> layout,
             Worker& worker);
  /// `extent` is that of the maker's band.
  BandReader(std::unique_ptr<RowMaker> maker, Extent3 extent, Worker& worker);

  Layout layout() const { return layout_; }
  int batch_rows() const { return maker_ ? maker_->batch_rows : 1; }
  /// They last until the next call. Later calls are going to ask for the rows up to `horizon`.
  Rows get(Interval rows, int horizon = 0);
  /// The same, but rows that have yet to be made are made in `place`.
  Rows get_in(const Rows& place, Interval rows);

 private:
  void make_room(Interval rows);

  Scratch* memory_;
  std::unique_ptr<RowMaker> maker_;  ///< Null if the rows lie in the arena as they are wanted.
  Layout layout_ = Layout::cells;
  Rows buffer_;
  Interval held_;  ///< The first of them is the buffer's first.
};

/// The maker's rows in the job's layout.
std::unique_ptr<RowMaker> in_layout(std::unique_ptr<RowMaker> maker, Extent3 extent,
                                    const BandJob& job);

/// Cuts each band of a layer into the image's number of parts.
std::vector<Strip> parts_of(const Context& context, int layer);

/// Fills a layer in the arena with the rows of the makers that `open` gives.
void store(const Context& context, int layer,
           const std::function<std::unique_ptr<RowMaker>(const BandJob&)>& open);

template <class Work>
void store(const Context& context, const Work& step) {
  store(context, step.output, [&](const BandJob& job) { return maker_for(step, job); });
}

}  // namespace hmax::cpu
