#include "jobs/bench.h"

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/report.h"
#include "cli/shared_options.h"
#include "sources/drawn_images.h"
#include "system/json_file.h"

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
    options.number("--images", "N", count_, "Images to hold in memory and repeat. Default: 32", 1,
                   100'000);
    options.choice("--pattern", kPatterns, pattern_,
                   "What to draw if there is no INPUT. Default: scene");
    options.number("--side", "N", side_, "The side of drawn images, in pixels. Default: 256", 8,
                   14'000);
    options.number("--prototypes", "N", prototypes_,
                   "Learn this many prototypes from drawn scenes, in place of the dictionary", 1,
                   1'000'000);
    std::string kernels = join(search_kernels("cpu"), " or ") + " on the CPU";
    if (!search_kernels("cuda").empty())
      kernels += ", " + join(search_kernels("cuda"), " or ") + " on a GPU";
    options.string("--search", "KERNEL", device_.search,
                   "The S2+C2 kernel: " + kernels + ". Default: the first");
    options.number("--seconds", "S", seconds_, "About how long to measure. Default: 3", 0.0,
                   3600.0);
    add_seed_option(options, seed_, "images and prototypes");
    options.flag("--json", as_json_, "Print the result as JSON");
    add_model_options(options, model_);
    add_image_options(options, model_);
    add_device_options(options, device_);
  }

  Exit run(Console& console) override {
    Model model = read_model(model_);
    if (prototypes_) learn_from_scenes(model, *prototypes_, seed_, device_, console.warnings());
    const Exports last{find_stages(model, {})};
    Engine engine(load_through(model, last.stages, console.warnings()), last, device_,
                  console.warnings());
    const std::vector<Image> images = load_images(model, console);
    const BenchResult result = run_bench(engine, images, seconds_);
    const std::vector<std::string> kernels = search_kernels(engine.backend().kind());
    if (device_.search.empty()) device_.search = kernels.empty() ? "exhaustive" : kernels.front();
    as_json_ ? print_json(engine, result) : print_text(engine, result);
    return Exit::done;
  }

 private:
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
      with_image(inputs[i * inputs.size() / count].path, model.input.background, console,
                 [&](Image image) { images.push_back(std::move(image)); });
    }
    return images;
  }

  void print_json(const Engine& engine, const BenchResult& result) const {
    Json json{{"model", model_.model},
              {"device", engine.backend().kind()},
              {"hardware", engine.backend().hardware()},
              {"threads", engine.threads()},
              {"search", device_.search},
              {"images", result.images},
              {"images_per_second", result.images_per_second},
              {"pruned", nullptr}};
    if (result.pruned) json["pruned"] = *result.pruned;
    for (const auto& [name, seconds] : result.stages) json["stage_seconds"][name] = seconds;
    std::cout << dump_json(json, 2) << '\n';
  }

  void print_text(const Engine& engine, const BenchResult& result) const {
    std::cout << model_.model << " on " << engine.device_description() << ", " << device_.search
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
