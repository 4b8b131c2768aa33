// Walks the stages, and decides which of them fuse.
#include <algorithm>
#include <limits>
#include <utility>

#include "core/message.h"
#include "plan/builder.h"

namespace hmax {
namespace {

class Planner {
 public:
  Planner(const Model& model, std::span<const int> exports, Fusion fusion)
      : model_(model),
        types_(validate(model)),
        exports_(exports),
        end_(std::ranges::max(exports) + 1),
        fusion_(fusion) {}

  Plan make(Extent2 image) && {
    plan_.image = image;
    plan_.input = model_.input;
    plan_input(plan_, model_.input);
    for (stage_ = 0; stage_ < end_; ++stage_) {
      std::visit([&](const auto& operation) { add(operation); }, model_.stages[stage_].operation);
      plan_.layers.back().name = model_.stages[stage_].name;
      plan_.stage_layers.push_back(last_layer(plan_));
    }
    for (const int stage : exports_) {
      plan_.exports.push_back(plan_.stage_layers[stage]);
      if (plan_.layers[plan_.exports.back()].export_size() == 0) {
        refuse(text(model_.stages[stage].name, " would be empty"));
      }
    }
    return std::move(plan_);
  }

 private:
  enum class Fuses { no, with_global_pool, with_local_pool };

  void add(const Pyramid& pyramid) { plan_pyramid(plan_, pyramid, stage_); }

  void add(const Filter& filter) {
    fuses_ = fuses(filter);
    const bool stored = fuses_ == Fuses::no || is_exported(stage_);
    filter_step_ = plan_filter(plan_, filter, types_[stage_], stage_,
                               stored ? Storage::aligned : Storage::none);
    filter_step_.activation = activation();
    if (stored) plan_.steps.push_back({stage_, filter_step_});
  }

  void add(const LocalPool& pool) {
    LocalPoolStep step = plan_local_pool(plan_, pool, types_[stage_]);
    step.activation = activation();
    if (std::exchange(fuses_, Fuses::no) == Fuses::with_local_pool) {
      plan_.steps.push_back({stage_ - 1, PooledFilterStep{filter_step_, std::move(step)}});
    } else {
      plan_.steps.push_back({stage_, std::move(step)});
    }
  }

  void add(const GlobalPool& pool) {
    const Filter* filter = stage_ > 0 ? model_.stages[stage_ - 1].filter() : nullptr;
    const Band& last_band = plan_.layers.back().bands.back();
    if (last_band.first_unit + last_band.slot.extent.plane().size() >
        std::numeric_limits<std::int32_t>::max()) {
      throw ImageError("too large for this model: shrink it with --resize");
    }
    GlobalPoolStep step = plan_global_pool(plan_, pool, types_[stage_], {filter, &filter_step_});
    step.activation = activation();
    if (pool.unmatched == Unmatched::refuse) require_matches(filter, step);
    if (std::exchange(fuses_, Fuses::no) == Fuses::with_global_pool) {
      plan_.steps.push_back({stage_ - 1, SearchStep{filter_step_, std::move(step)}});
    } else {
      plan_.steps.push_back({stage_, std::move(step)});
    }
  }

  Fuses fuses(const Filter& filter) const {
    if (stage_ + 1 == end_) return Fuses::no;
    const auto& next = model_.stages[stage_ + 1].operation;
    const bool as_channels = filter.sizes_as == SizesAs::channels;
    if (std::holds_alternative<GlobalPool>(next) && as_channels && !activation().active()) {
      return Fuses::with_global_pool;
    }
    const bool plain = filter.response == ResponseKind::normalized_dot && !filter.contrast &&
                       !filter.whiten && filter.bank->groups().front().shape.depth == 1;
    const bool one_pass_a_band = !as_channels || filter.bank->groups().size() == 1;
    const bool wanted = fusion_ == Fusion::all_pools && !is_exported(stage_);
    return std::holds_alternative<LocalPool>(next) && plain && one_pass_a_band && wanted
               ? Fuses::with_local_pool
               : Fuses::no;
  }

  void require_matches(const Filter* filter, const GlobalPoolStep& step) const {
    if (filter != nullptr && filter->sizes_as == SizesAs::channels) {
      const std::vector<FilterPass>& passes = filter_step_.passes;
      for (int g = 0; g < std::ssize(filter->bank->groups()); ++g) {
        if (std::ranges::find(passes, g, &FilterPass::group) != passes.end()) continue;
        refuse(text("the ", filter->bank->groups()[g].shape.plane(), " filters of ",
                    model_.stages[stage_ - 1].name, " fit no band"));
      }
    } else if (step.areas.empty()) {
      refuse(text(model_.stages[stage_].name, " has nothing to pool"));
    }
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    const Extent2 frame{static_cast<int>(plan_.frame_rows.size),
                        static_cast<int>(plan_.frame_columns.size)};
    throw ImageError(text("too small for this model: at ", frame, " pixels ", cause,
                          "; enlarge it with --resize"));
  }

  bool is_exported(int stage) const { return std::ranges::count(exports_, stage) > 0; }
  const Activation& activation() const { return model_.stages[stage_].activation; }

  const Model& model_;
  std::vector<LayerType> types_;
  std::span<const int> exports_;
  int end_;
  Fusion fusion_;

  Plan plan_;
  int stage_ = 0;
  FilterStep filter_step_;   ///< Of the latest filter stage,
  Fuses fuses_ = Fuses::no;  ///< and whether it waits for its pool.
};

}  // namespace

Plan make_plan(const Model& model, Extent2 image, std::span<const int> exports, Fusion fusion) {
  return Planner(model, exports, fusion).make(image);
}

}  // namespace hmax
