// Runs an HMAX model on pixels. This header needs C++17 and the standard library alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "hmax/error.h"

namespace hmax {
inline namespace v1 {

/// Each member but the last is the command-line option of that name.
struct ExtractorOptions {
  std::string model = "standard";         ///< A preset, or a JSON file.
  std::vector<std::string> dictionaries;  ///< FILE, or STAGE=FILE.
  std::vector<std::string> settings;      ///< Such as "c1.size=10" or "input.resize=200".
  std::vector<std::string> layers;        ///< The stages to keep; by default the last.
  std::string device = "auto";            ///< auto, cpu, cuda, cuda:N or reference.
  int threads = 0;                        ///< 0 takes the CPUs that the process may use.
  /// Receives warnings, such as that a dictionary was learned under other settings. The library
  /// itself never prints.
  std::function<void(const std::string&)> on_warning;
};

/// An image that the caller owns, top row first. As with files, a grey model makes colour grey, and
/// a colour model makes three equal channels of grey.
struct Pixels {
  std::variant<const std::uint8_t*, const float*> data;  ///< White is 255, or 1.
  int width = 0;
  int height = 0;
  std::ptrdiff_t pitch = 0;  ///< Elements from one row to the next; 0 if there are no gaps.
  int channels = 1;          ///< Or 3, with the red, green and blue of a pixel side by side.
};

/// One band of a layer.
struct FeatureMap {
  int depth = 0;
  int height = 0;
  int width = 0;
  std::vector<float> values;  ///< [depth, height, width]

  float at(int d, int y, int x) const {
    return values[(static_cast<std::size_t>(d) * height + y) * width + x];
  }
};

struct LayerOutput {
  std::string name;
  bool large_is_good = true;  ///< Whether a large value is a good match: false for distances.
  /// Finest first. A band that the image is too small for is empty.
  std::vector<FeatureMap> bands;

  /// The bands one after the other: a row of a feature file.
  std::vector<float> values() const;
};

/// The layers that were asked for, of one image.
struct Features {
  std::vector<LayerOutput> layers;

  /// Throws UsageError if the layer was not asked for.
  const LayerOutput& operator[](const std::string& name) const;
};

/// A model with its filters, ready on one device. Making one takes far longer than running an
/// image, so keep it. Calls from several threads take turns.
class Extractor {
 public:
  /// Throws UsageError for a wrong option, model or filter file, and Error for a missing device.
  explicit Extractor(const ExtractorOptions& options = {});
  Extractor(Extractor&& other) noexcept;
  Extractor& operator=(Extractor&& other) noexcept;
  ~Extractor();

  /// Throws ImageError if the image is too small or too large, or holds a value that is not finite.
  Features run(const Pixels& image);
  /// Faster than one by one, above all on a GPU. Sizes may differ. An ImageError names the index.
  std::vector<Features> run_batch(const std::vector<Pixels>& images);

  /// Such as "cpu (AVX2, 8 threads)".
  std::string device() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace v1
}  // namespace hmax
