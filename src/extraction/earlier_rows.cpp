#include "extraction/earlier_rows.h"

#include <algorithm>
#include <cmath>

namespace hmax {
namespace {

constexpr const char* kPlain = "it is plain";

class OnlyCancelling final : public Observer {
 public:
  explicit OnlyCancelling(const Observer& observer) : observer_(observer) {}
  bool cancelled() const override { return observer_.cancelled(); }

 private:
  const Observer& observer_;
};

/// Has an engine decode images without computing them: it refuses each, with kPlain if the image
/// has always been read alike. Video, TIFF, and samples other than 8-bit levels have not.
class Screening final : public ImageSource {
 public:
  explicit Screening(ImageSource& images) : images_(images) {}

  std::int64_t count() const override { return images_.count(); }
  std::string name(std::int64_t /*index*/) const override { return {}; }
  std::string label(std::int64_t /*index*/) const override { return {}; }
  Extent2 extent(std::int64_t index) const override { return images_.extent(index); }
  Hash fingerprint(std::int64_t index) const override { return images_.fingerprint(index); }
  void arrange(std::span<std::int64_t> indices) const override { images_.arrange(indices); }

  Decode read(std::int64_t index) override {
    if (images_.time(index) || extension_of(images_.name(index)).starts_with(".tif"))
      throw ImageError("");
    return
        [decode = images_.read(index)](PixelSettings settings, const Claim& claim) -> DecodedImage {
          settings.ignores_scale = false;
          const Image image = decode(settings, claim).image;
          const bool is_levels = std::holds_alternative<HostView<const std::uint8_t>>(image.view());
          throw ImageError(is_levels && !settings.range ? kPlain : "");
        };
  }

 private:
  ImageSource& images_;
};

/// Version 1.0 gave a distance of 0 to a prototype that had no window near its origin.
bool has_localized_distance(const Model& model) {
  const auto has = [&](const auto& test) { return std::ranges::any_of(model.stages, test); };
  return has([](const Stage& stage) {
           const auto* pool = std::get_if<GlobalPool>(&stage.operation);
           return pool != nullptr && pool->radius;
         }) &&
         has([](const Stage& stage) {
           return stage.filter() && best_of(stage.filter()->response) == Best::smallest;
         });
}

/// But for rounding, as between devices.
bool are_alike(std::span<const float> stored, std::span<const float> computed) {
  constexpr double kTolerance = 1e-3;
  double squares = 0;
  double errors = 0;
  for (std::size_t i = 0; i < stored.size(); ++i) {
    squares += std::pow(computed[i], 2);
    errors += std::pow(stored[i] - computed[i], 2);
  }
  return errors <= kTolerance * kTolerance * squares;
}

}  // namespace

std::vector<std::int64_t> doubtful_images(Engine& engine, ImageSource& images,
                                          std::span<const std::int64_t> indices,
                                          const Observer& observer) {
  if (has_localized_distance(engine.model())) return {indices.begin(), indices.end()};
  Screening screening(images);
  OnlyCancelling quiet(observer);
  std::vector<std::int64_t> doubtful;
  for (const Refusal& verdict : engine.run(screening, indices, nullptr, quiet)) {
    if (verdict.cause != kPlain) doubtful.push_back(verdict.index);
  }
  return doubtful;
}

std::optional<std::string> find_wrong_row(const Features& earlier, Engine& engine,
                                          ImageSource& images, const Observer& observer) {
  constexpr std::int64_t kHeldValues = 1 << 22;
  constexpr std::int64_t kMostHeldRows = 256;
  const std::vector<std::int64_t> indices = earlier.intact_record().row_indices();
  const std::vector<std::int64_t> doubtful = doubtful_images(engine, images, indices, observer);
  if (doubtful.empty()) return std::nullopt;
  const std::int64_t most =
      std::min(kMostHeldRows, divide_up(kHeldValues, total_width(earlier.layers)));
  std::vector<std::int64_t> held;
  std::map<std::int64_t, std::vector<float>> stored;
  std::optional<std::int64_t> wrong;
  const auto compare = [&](std::int64_t index, Outcome&& outcome) {
    if (outcome.row.size() != stored[index].size() || !are_alike(stored[index], outcome.row))
      throw ImageError("its row differs");
  };
  earlier.for_each_row(earlier.layers, [&](std::int64_t row, std::span<const float> values) {
    const std::int64_t index = indices[row];
    if (wrong || !std::ranges::binary_search(doubtful, index)) return;
    const std::optional<double> time = images.time(index);
    if (time && earlier.times && std::abs(*time - (*earlier.times)[row]) > 1e-6) wrong = index;
    stored[held.emplace_back(index)].assign(values.begin(), values.end());
    if (std::ssize(held) < most && index != doubtful.back()) return;
    OnlyCancelling quiet(observer);
    const std::vector<Refusal> differing = engine.run(images, held, compare, quiet);
    if (!differing.empty()) wrong = differing[0].index;
    held.clear();
    stored.clear();
  });
  return wrong ? std::optional(images.name(*wrong)) : std::nullopt;
}

}  // namespace hmax
