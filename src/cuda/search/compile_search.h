// The launches of the tensor-core searches.
#pragma once

#include <optional>
#include <vector>

#include "cuda/packed_stage.h"
#include "cuda/program.h"
#include "cuda/search/dot_tasks.h"
#include "cuda/search/screen_tasks.h"
#include "plan/layer.h"

namespace hmax::cuda {

/// The windows that one group of filters searches.
struct SearchedWindows {
  struct Rectangle {
    SearchArea windows;
    int band = 0;    ///< Of the input.
    Offset2 corner;  ///< Of the first window, in that band.
  };

  std::vector<Rectangle> areas;
  std::vector<PoolCells> cell_sets;
};

/// Collects the groups of one step. Each stage takes the same launches, whatever the image.
class TensorSearch {
 public:
  /// `lanes` are those of the pool's output.
  TensorSearch(ProgramWriter& writer, const PackedStage& stage, const Layer& input, int lanes,
               Search search, std::int64_t most_bytes)
      : writer_(writer),
        stage_(stage),
        input_(input),
        lanes_(lanes),
        search_(search),
        bytes_left_(most_bytes) {}

  /// False if the group must be searched in float32, for lack of halves or of memory.
  bool add(int group, SearchedWindows windows);
  void launch();

 private:
  bool add_distances(int group, const SearchedWindows& windows);
  bool add_dots(int group, SearchedWindows& windows);
  /// Takes `tile_bytes` for each tile, and its lists, from what is left. Empty if they do not fit.
  std::optional<SearchTask> begin(int group, const SearchedWindows& windows, std::int64_t tiles,
                                  std::int64_t tile_bytes);
  Bars reserve_bars(const SearchTask& task, const SearchedWindows& windows);
  void round_bands();

  ProgramWriter& writer_;
  const PackedStage& stage_;
  const Layer& input_;
  int lanes_;
  Search search_;
  std::int64_t bytes_left_;

  std::optional<InResults<int>> overflow_;
  std::vector<HalfBand> half_bands_;
  Tasks<RoundTask> rounds_;
  std::vector<ScreenTask> screens_;
  std::vector<DotTask> dots_;
};

}  // namespace hmax::cuda
