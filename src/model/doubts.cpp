#include "model/doubts.h"

#include <algorithm>

#include "core/message.h"

namespace hmax {
namespace {

/// Collects the members of `Settings` that are idle.
template <class Settings>
struct Idle {
  const Settings& settings;
  std::vector<IdleSetting>& found;

  template <class Value>
  void unless(bool used, const char* key, Value Settings::*member, const char* needs) const {
    if (!used)
      found.push_back({key, settings.*member == Settings().*member, text("it needs ", needs)});
  }
};

void add_idle(const Filter& filter, std::vector<IdleSetting>& found) {
  const Idle<Filter> idle{filter, found};
  const bool gaussian = filter.response == ResponseKind::gaussian;
  idle.unless(gaussian, "sigma", &Filter::sigma, "the gaussian response");
  idle.unless(gaussian, "size_correction", &Filter::size_correction, "the gaussian response");
  idle.unless(is_normalized(filter.response), "epsilon", &Filter::epsilon,
              "a normalized dot response");
  idle.unless(filter.address != Address::none, "keep_borders", &Filter::keep_borders,
              "an address other than none");
  if (filter.gabor) {
    const Idle<Gabor> gabor{*filter.gabor, found};
    const bool cosine = filter.gabor->stripes == Stripes::cosine;
    gabor.unless(cosine, "gabor.wavelength", &Gabor::wavelength, "cosine stripes");
    gabor.unless(cosine, "gabor.phase", &Gabor::phase, "cosine stripes");
    gabor.unless(!filter.gabor->opponent, "gabor.norm", &Gabor::norm,
                 "filters that are not opponent");
  }
  const Idle<Learning> learn{filter.learn, found};
  learn.unless(filter.learn.method == LearnMethod::kmeans, "learn.rounds", &Learning::rounds,
               "kmeans");
  learn.unless(filter.learns_statistics(), "learn.samples", &Learning::samples, "kmeans or whiten");
  learn.unless(filter.whiten, "learn.regularizer", &Learning::regularizer, "whiten");
}

}  // namespace

std::vector<IdleSetting> idle_settings(const Stage& stage) {
  std::vector<IdleSetting> found;
  if (const Filter* filter = stage.filter()) add_idle(*filter, found);
  if (const auto* pyramid = std::get_if<Pyramid>(&stage.operation)) {
    const Idle<Pyramid> idle{*pyramid, found};
    idle.unless(pyramid->scales > 1, "factor", &Pyramid::factor, "several scales");
    idle.unless(pyramid->scales > 1, "keep_range", &Pyramid::keep_range, "several scales");
  }
  const auto add_pooling = [&](const Pooling& pooling) {
    Idle<Pooling>{pooling, found}.unless(pooling.reduction == PoolKind::lp, "p", &Pooling::p,
                                         "the lp reduction");
  };
  if (const auto* pool = std::get_if<LocalPool>(&stage.operation)) {
    add_pooling(pool->pooling);
    Idle<LocalPool>{*pool, found}.unless(pool->scales.size() == 1, "scale_step",
                                         &LocalPool::scale_step, "one number of scales");
  }
  if (const auto* pool = std::get_if<GlobalPool>(&stage.operation)) {
    add_pooling(pool->pooling);
    Idle<GlobalPool>{*pool, found}.unless(pool->radius.has_value(), "scale_radius",
                                          &GlobalPool::scale_radius, "a radius");
  }
  if (const auto* fourier = std::get_if<Fourier>(&stage.operation)) {
    const Idle<Fourier> idle{*fourier, found};
    const bool polar = fourier->tuning == Tuning::polar;
    idle.unless(!polar, "envelope", &Fourier::envelope, "the gabor tuning");
    idle.unless(polar, "radial", &Fourier::radial, "the polar tuning");
    idle.unless(polar, "angular", &Fourier::angular, "the polar tuning");
  }
  Idle<Activation>{stage.activation, found}.unless(stage.activation.power != 1, "power_offset",
                                                   &Activation::power_offset,
                                                   "a power other than 1");
  return found;
}

std::vector<std::string> doubts_about(const Stage& stage) {
  std::vector<std::string> doubts;
  if (const auto* pyramid = std::get_if<Pyramid>(&stage.operation);
      pyramid != nullptr && pyramid->scales > 1 && pyramid->factor == 1) {
    doubts.emplace_back("with a factor of 1, all its scales are the same");
  }
  const Filter* filter = stage.filter();
  if (filter == nullptr) return doubts;
  if (filter->mix && uses_distance(filter->response)) {
    doubts.emplace_back(
        R"(its response measures the distance to each mix; to mix channels, give "response": "dot")");
  }
  if (const std::optional<Gabor>& gabor = filter->gabor) {
    if (uses_distance(filter->response)) {
      doubts.emplace_back(
          "its response measures the distance from each window to a Gabor filter, so all "
          "orientations look alike; give \"response\": \"normalized_dot\"");
    }
    if (const double shortest = std::ranges::min(gabor->wavelength); shortest < 2) {
      doubts.push_back(
          text("a wavelength of ", shortest,
               " is under 2 pixels, so the filter has other stripes than those asked for"));
    }
  }
  return doubts;
}

}  // namespace hmax
