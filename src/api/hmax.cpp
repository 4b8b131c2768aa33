#include "hmax/hmax.h"

#include <algorithm>
#include <atomic>
#include <cassert>
#include <mutex>

#include "core/option_names.h"
#include "extraction/open_engine.h"
#include "image/stack_layout.h"
#include "model_files/model_file.h"
#include "sources/memory_images.h"

namespace hmax {
namespace {

/// As a caller of this interface gives the option.
std::string spell(const std::string& message) {
  return spell_options(message, [](const std::string& name, const std::string& value) {
    const std::string given = value.empty() ? "" : text(" \"", value, '"');
    if (name == "resize") return "the setting input.resize" + (value.empty() ? "" : '=' + value);
    return text("ExtractorOptions::", name == "dictionary" ? "dictionaries" : name, given);
  });
}

/// Calls `work`, and spells the options in what it throws.
template <class Work>
auto with_spelled_errors(const Work& work) {
  try {
    return work();
  } catch (const UsageError& error) {
    throw UsageError(spell(error.what()));
  } catch (const ImageError& error) {
    throw ImageError(spell(error.what()));
  } catch (const Error& error) {
    throw Error(spell(error.what()));
  }
}

class WarningObserver final : public Observer {
 public:
  explicit WarningObserver(Notify on_warning) : on_warning_(std::move(on_warning)) {}

  void warn(const std::string& message) override {
    if (on_warning_) on_warning_(spell(message));
  }

 private:
  Notify on_warning_;
};

/// A batch gives all its results or none, so its first refusal cancels the rest.
class FirstRefusal final : public Observer {
 public:
  void refused(const Refusal& refusal) override {
    message_ = text("image ", refusal.index, ": ", refusal.cause);
    found_ = true;
  }
  bool cancelled() const override { return found_; }
  const std::string& message() const { return message_; }

 private:
  std::string message_;
  std::atomic<bool> found_ = false;
};

void add_to(MemoryImages& source, const Pixels& image) {
  const void* samples = std::visit([](const void* data) { return data; }, image.data);
  const int channels = image.channels;
  const std::int64_t row_size = std::int64_t{image.width} * channels;
  const std::int64_t pitch = image.pitch == 0 ? row_size : image.pitch;
  if (samples == nullptr) throw ImageError("it has no pixels");
  if (channels != 1 && channels != 3)
    throw ImageError(text("it has ", channels, " channels; an image has 1 or 3"));
  if (pitch < row_size) throw ImageError("its pitch is less than its width");
  const NumberType type =
      std::holds_alternative<const float*>(image.data) ? NumberType{'f', 4} : NumberType{'u', 1};
  source.add(samples, 1,
             {checked_extent(image.width, image.height), channels, pitch, channels, 1, type,
              pixel_format_of(type.kind, type.size_bytes, channels)});
}

Features features_of(const Outcome& outcome) {
  Features features;
  for (int i = 0; i < std::ssize(outcome.plan->exports); ++i) {
    const Layer& layer = outcome.plan->exported(i);
    LayerOutput& out =
        features.layers.emplace_back(LayerOutput{layer.name, layer.best == Best::largest});
    const float* values = outcome.layer(i).data();
    for (const Band& band : layer.bands) {
      const Extent3 extent = band.extent();
      out.bands.push_back(
          {extent.depth, extent.height, extent.width, {values, values + extent.size()}});
      values += extent.size();
    }
  }
  return features;
}

Engine make_engine(const ExtractorOptions& options) {
  if (options.threads < 0) throw UsageError("the number of threads cannot be negative");
  WarningObserver observer(options.on_warning);
  ModelSpec spec{options.model, options.dictionaries};
  for (const std::string& assignment : options.settings) spec.settings.push_back({assignment});
  const Model model = load(spec);
  return open_engine(model, {find_stages(model, options.layers)}, {options.device, options.threads},
                     observer);
}

}  // namespace

std::vector<float> LayerOutput::values() const {
  std::vector<float> all;
  for (const FeatureMap& band : bands)
    all.insert(all.end(), band.values.begin(), band.values.end());
  return all;
}

const LayerOutput& Features::operator[](const std::string& name) const {
  const auto found = std::ranges::find(layers, name, &LayerOutput::name);
  if (found == layers.end())
    throw UsageError(text("\"", name, "\" is not in ExtractorOptions::layers"));
  return *found;
}

struct Extractor::State {
  explicit State(const ExtractorOptions& options) : engine(make_engine(options)) {}

  Engine engine;
  std::mutex turn;
};

Extractor::Extractor(const ExtractorOptions& options)
    : state_(with_spelled_errors([&] { return std::make_unique<State>(options); })) {}
Extractor::Extractor(Extractor&& other) noexcept = default;
Extractor& Extractor::operator=(Extractor&& other) noexcept = default;
Extractor::~Extractor() = default;

Features Extractor::run(const Pixels& image) {
  return std::move(run_batch({image}).front());
}

std::vector<Features> Extractor::run_batch(const std::vector<Pixels>& images) {
  const std::scoped_lock lock(state_->turn);
  return with_spelled_errors([&] {
    MemoryImages source;
    try {
      for (const Pixels& image : images) add_to(source, image);
    } catch (const ImageError& error) {
      throw ImageError(text("image ", source.count(), ": ", error.what()));
    }
    FirstRefusal observer;
    std::vector<Features> all;
    const auto keep = [&](std::int64_t, Outcome&& outcome) { all.push_back(features_of(outcome)); };
    try {
      if (state_->engine.run(source, all_indices(source), keep, observer).empty()) return all;
    } catch (const Cancelled&) {
      assert(observer.cancelled());
    }
    throw ImageError(observer.message());
  });
}

std::string Extractor::device() const {
  return state_->engine.device_description();
}

}  // namespace hmax
