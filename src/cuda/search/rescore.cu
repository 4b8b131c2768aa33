// Scores a tile against those prototypes whose record reaches a bar. A block compacts them into
// strips, so that the tensor cores multiply little else.
#include "cuda/search/bars.cuh"
#include "cuda/search/shortlist.cuh"
#include "cuda/search/tile_reader.cuh"

namespace hmax::cuda {
namespace {

constexpr int kWarps = 4;
constexpr int kThreads = kWarps * kWarp;

struct Choice {
  int count;
  std::uint16_t members[kSection];  ///< Within the section, in any order.
};

struct Listing {
  Choice choice;
  alignas(8) std::uint16_t marks[kSection][kRuns];
};

/// What one block works on.
struct Section {
  __device__ explicit Section(const Work<ScreenTask>& work)
      : task(*work.task),
        image(*work.image),
        tile(static_cast<int>(work.item % task.tile_count)),
        number(static_cast<int>(work.item / task.tile_count)),
        members(intersect(Interval{0, kSection} + number * kSection, {0, task.filters->count})),
        cell_set(cell_set_of(task, tile, image)) {}

  // Each of these starts at the section's first member.
  __device__ float* records() const { return records_of(task, tile, image) + members.begin; }
  __device__ std::uint32_t* row_of(Bars bars) const {
    return bars_of(task, bars, cell_set, image) + members.begin;
  }
  __device__ const Margin* margins() const {
    return in_global(task.halves.margins) + members.begin;
  }

  const ScreenTask& task;
  const ImageMemory& image;
  int tile;
  int number;
  Interval members;
  int cell_set;
};

/// Ends with a barrier.
__device__ __forceinline__ void choose(const Section& section, Bars bars, Choice& choice) {
  if (own_thread() == 0) choice.count = 0;
  __syncthreads();
  const auto* records = reinterpret_cast<const float4*>(section.records());
  const auto* heights = reinterpret_cast<const uint4*>(section.row_of(bars));
  const int count = section.members.size();
  for (int four = own_thread(); 4 * four < count; four += kThreads) {
    const auto offer = [&](int member, float record, std::uint32_t bar) {
      if (member < count && record >= height_of(bar))
        choice.members[atomicAdd(&choice.count, 1)] = static_cast<std::uint16_t>(member);
    };
    const float4 record = records[four];
    const uint4 bar = heights[four];
    offer(4 * four, record.x, bar.x);
    offer(4 * four + 1, record.y, bar.y);
    offer(4 * four + 2, record.z, bar.z);
    offer(4 * four + 3, record.w, bar.w);
  }
  __syncthreads();
}

/// `members` are the lane's two.
__device__ __forceinline__ void score(const Section& section, const int (&members)[2], int bricks,
                                      StripScores (&scores)[1]) {
  constexpr int kBrickWords = kBrickSide / 2 * kStepSlices;
  const auto row_of = [&](int member) {
    return in_global(section.task.halves.rows) +
           std::int64_t{section.members.begin + member} * bricks * kBrickWords + own_lane() % 4;
  };
  const uint4* upper = row_of(members[0]);
  const uint4* lower = row_of(members[1]);
  TileReader windows(section.task, section.tile, section.image);
#pragma unroll 1
  for (int brick = 0; brick < bricks; ++brick) {
    const BrickCells cells = windows.next();
#pragma unroll
    for (int step = 0; step < kBrickSide; step += 2, upper += kStepSlices, lower += kStepSlices) {
      const uint4 a = *upper;
      const uint4 b = *lower;
      multiply_add(scores, {interleave({a.x, a.y}, {b.x, b.y})}, cells.rows + step);
      multiply_add(scores, {interleave({a.z, a.w}, {b.z, b.w})}, cells.rows + step + 1);
    }
  }
  add_biases(scores, biases_of(section.task, section.tile, section.image));
}

/// Each lane calls `take(scores, h, member, is_new)` for its two members of every strip. The last
/// strip is filled up with repeats, which are not new.
template <class Take>
__device__ __forceinline__ void score_chosen(const Section& section, const Choice& choice,
                                             Take take) {
  const int count = choice.count;
  const int bricks = brick_count(section.task.filters->shape);
  if (own_thread() == 0 && count > 0) {
    count_flop(&section.image[section.task.counts]->tensor_flop, divide_up(count, kStrip),
               bricks * kBrickSide);
  }
  for (int first = own_warp() * kStrip; first < count; first += kWarps * kStrip) {
    const int upper = first + own_lane() / 4;
    const int lower = upper + kStrip / 2;
    const int members[] = {choice.members[upper < count ? upper : first],
                           choice.members[lower < count ? lower : first]};
    StripScores scores[1] = {};
    score(section, members, bricks, scores);
    take(scores[0], 0, members[0], upper < count);
    take(scores[0], 1, members[1], lower < count);
  }
}

/// Makes the records of the chosen exact, and raises `bars` by them.
__device__ __forceinline__ void record_chosen(const Section& section, const Choice& choice,
                                              Bars bars) {
  score_chosen(section, choice, [&](const StripScores& scores, int h, int member, bool is_new) {
    const float best = best_of_tile(scores, h);
    if (!is_new || own_lane() % 4 != 0) return;
    section.records()[member] = best;
    raise_bar(section.row_of(bars) + member, section.margins()[member].cutoff(best));
  });
}

__global__ void __launch_bounds__(kThreads, 3) score_seeds(Batch batch) {
  const auto work = find_work<ScreenTask>(batch, blockIdx.x);
  if (work.task == nullptr) return;
  const Section section(work);
  auto& choice = shared_memory<Choice>();
  choose(section, section.task.seed_bars, choice);
  record_chosen(section, choice, section.task.survivor_bars);
}

__global__ void __launch_bounds__(kThreads, 3) score_survivors(Batch batch) {
  const auto work = find_work<ScreenTask>(batch, blockIdx.x);
  if (work.task == nullptr) return;
  const Section section(work);
  const ScreenTask& task = section.task;
  auto& choice = shared_memory<Choice>();
  choose(section, task.survivor_bars, choice);
  // A gathered strip shares no operand with another, so it costs about twice what the screen's
  // does.
  if (2 * choice.count <= round_up(section.members.size(), kPanel)) {
    record_chosen(section, choice, task.bars);
  } else if (own_thread() == 0) {
    const int place = atomicAdd(section.image[task.unpruned_counts] + section.number, 1);
    section.image[task.unpruned][std::int64_t{section.number} * task.tile_count + place] =
        section.tile;
  }
}

__global__ void __launch_bounds__(kThreads, 3) list_nearest(Batch batch) {
  const auto work = find_work<ScreenTask>(batch, blockIdx.x);
  if (work.task == nullptr) return;
  const Section section(work);
  auto& listing = shared_memory<Listing>();
  auto* marks = reinterpret_cast<unsigned long long*>(listing.marks);
  for (int member = own_thread(); member < kSection; member += kThreads) marks[member] = 0;
  choose(section, section.task.bars, listing.choice);

  const std::uint32_t* bars = section.row_of(section.task.bars);
  score_chosen(section, listing.choice,
               [&](const StripScores& scores, int h, int member, bool is_new) {
                 if (!is_new) return;
                 listing.marks[member][own_lane() % 4] =
                     static_cast<std::uint16_t>(reaching(scores, h, height_of(bars[member])));
               });
  __syncthreads();

  for (int first = own_warp() * kDenseMembers; first < section.members.size();
       first += kWarps * kDenseMembers) {
    const unsigned long long* own = marks + first + own_lane() * kListedMembers;
    shortlist(section.task, section.tile, (section.members.begin + first) / kDenseMembers,
              {own[0], own[1], own[2], own[3]}, section.image);
  }
}

}  // namespace

const Kernel<ScreenTask> kScoreSeeds{
    [](const Launch& launch) { launch_blocks(score_seeds, kThreads, sizeof(Choice), launch); }};
const Kernel<ScreenTask> kScoreSurvivors{
    [](const Launch& launch) { launch_blocks(score_survivors, kThreads, sizeof(Choice), launch); }};
const Kernel<ScreenTask> kListNearest{
    [](const Launch& launch) { launch_blocks(list_nearest, kThreads, sizeof(Listing), launch); }};

}  // namespace hmax::cuda
