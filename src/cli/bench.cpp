#include "pipeline/bench.h"

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/shared_options.h"
#include "image/image_file.h"
#include "pipeline/bench_images.h"
#include "pipeline/learn.h"

namespace hmax::cli {
namespace {

const std::vector<std::string> kPatterns{"scene", "noise", "stripes", "blank"};

class Bench : public Command {
 public:
  About about() const override {
    return {"bench", "Measure images a second, and the time of each stage",
            "hmax bench\n"
            "hmax bench --model cbcl --prototypes 4000 --threads 1 --json\n"
            "hmax bench photos --model serre2007 --resize 256x256 --search exhaustive"};
  }

  void declare(Options& options) override {
    inputs_.declare(options);
    options.number("--count", "N", count_, "Images to hold in memory and repeat. Default: 32", 1,
                   100'000);
    options.choice("--pattern", kPatterns, pattern_,
                   "What to draw if there is no INPUT. Default: scene");
    options.number("--side", "N", side_, "The side of those images. Default: 256", 8, 14'000);
    options.number("--prototypes", "N", prototypes_,
                   "Learn this many from drawn scenes, in place of the dictionary", 1, 1'000'000);
    options.string(
        "--search", "KERNEL", search_,
        text("The S2+C2 kernel: on the CPU ", join(search_kernels("cpu"), " or "), ", on a GPU ",
             search_kernels("cuda").empty() ? "none in this build"
                                            : join(search_kernels("cuda"), " or "),
             ". Default: the first"));
    options.number("--seconds", "S", seconds_, "About how long to measure. Default: 3", 0.0,
                   3600.0);
    options.number("--seed", "N", seed_, "Of the drawn images. Default: 0", std::uint64_t{0});
    options.flag("--json", as_json_, "Print JSON");
    add_image_options(options, model_);
    add_model_options(options, model_);
    add_device_options(options, device_);
  }

  Exit run(Console& console) override {
    Model model = load_model(console);
    const std::vector<Image> images = load_images(model, console);
    const Exports last{{static_cast<int>(model.stages.size()) - 1}};
    Engine engine(std::move(model), last, {device_.device, device_.threads, search_},
                  console.notes());
    const BenchResult result = run_bench(engine, images, seconds_);
    const std::vector<std::string> kernels = search_kernels(engine.backend().kind());
    if (search_.empty()) search_ = kernels.empty() ? "exhaustive" : kernels.front();
    as_json_ ? print_json(engine, result) : print_text(engine, result);
    return Exit::done;
  }

 private:
  Model load_model(Console& console) const {
    Model model = read_model(model_);
    if (prototypes_) {
      const int stage = dictionary_stage(model);
      Model before = model.through(stage - 1);
      load_banks(before, console.warnings());
      std::ranges::copy(before.stages, model.stages.begin());
      Filter& filter = *model.stages[stage].filter();
      filter.learn.count = *prototypes_;
      constexpr Extent2 kScene{256, 256};
      const ImageSet scenes{
          32, [&](std::int64_t) { return kScene; },
          [&](std::int64_t i) { return make_test_image(Pattern::scene, kScene, ~seed_, i); }};
      filter.bank = std::make_shared<FilterBank>(
          learn_filters(model, stage, scenes, seed_, device_, {}, console.notes()).bank);
    }
    load_banks(model, console.warnings());
    return model;
  }

  std::vector<Image> load_images(const Model& model, Console& console) const {
    std::vector<Image> images;
    if (inputs_.empty()) {
      const auto pattern =
          static_cast<Pattern>(std::ranges::find(kPatterns, pattern_) - kPatterns.begin());
      for (int i = 0; i < count_; ++i)
        images.push_back(make_test_image(pattern, {side_, side_}, seed_, i));
      return images;
    }
    const std::vector<InputImage> inputs = inputs_.list(console);
    const std::size_t count = std::min<std::size_t>(count_, inputs.size());
    for (std::size_t i = 0; i < count; ++i) {
      const std::string& path = inputs[i * inputs.size() / count].path;
      try {
        images.push_back(load_image(path, model.input.background).image);
      } catch (const ImageError& error) {
        throw Error(text(path, ": ", error.what()));
      }
    }
    return images;
  }

  void print_json(const Engine& engine, const BenchResult& result) const {
    nlohmann::ordered_json json{{"model", model_.model},
                                {"device", engine.backend().kind()},
                                {"hardware", engine.backend().hardware()},
                                {"threads", engine.threads()},
                                {"search", search_},
                                {"images", result.images},
                                {"images_per_second", result.images_per_second},
                                {"pruned", nullptr}};
    if (result.pruned) json["pruned"] = *result.pruned;
    for (const auto& [name, seconds] : result.stages) json["stage_seconds"][name] = seconds;
    std::cout << json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
  }

  void print_text(const Engine& engine, const BenchResult& result) const {
    std::cout << model_.model << " on " << engine.device_description() << ", " << search_
              << " search\n"
              << std::fixed << std::setprecision(result.images_per_second < 10 ? 2 : 1)
              << result.images_per_second << " images/s over "
              << counted(result.images, "decoded image") << std::setprecision(2) << '\n';
    if (result.pruned) std::cout << 100 * *result.pruned << "% of windows pruned\n";
    std::cout << "Milliseconds an image, summed over threads:\n" << std::setprecision(3);
    for (const auto& [name, seconds] : result.stages) {
      std::cout << "  " << std::left << std::setw(10) << name << std::right << std::setw(10)
                << 1000 * seconds << '\n';
    }
  }

  InputOptions inputs_;
  int count_ = 32;
  std::string pattern_ = kPatterns.front();
  int side_ = 256;
  std::optional<int> prototypes_;
  std::string search_;
  double seconds_ = 3;
  std::uint64_t seed_ = 0;
  bool as_json_ = false;
  ModelRequest model_;
  DeviceRequest device_;
};

}  // namespace

std::unique_ptr<Command> bench_command() {
  return std::make_unique<Bench>();
}

}  // namespace hmax::cli
