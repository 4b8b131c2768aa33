#include <iomanip>
#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/shared_options.h"

namespace hmax::cli {
namespace {

Json to_json(const BenchReport& report, const std::string& model) {
  Json json{{"model", model},
            {"device", report.kind},
            {"hardware", report.hardware},
            {"threads", report.threads},
            {"search", report.search},
            {"images", report.images},
            {"images_per_second", report.images_per_second},
            {"pruned", nullptr}};
  if (report.pruned) json["pruned"] = *report.pruned;
  if (const auto& gpu = report.gpu) {
    json["launches_per_batch"] = gpu->launches_per_batch;
    json["tensor_flop_per_image"] = gpu->tensor_flop_per_image;
  }
  for (const auto& [name, seconds] : report.stages) json["stage_seconds"][name] = seconds;
  return json;
}

void print_text(const BenchReport& report, const std::string& model) {
  std::cout << model << " on " << report.device << ", " << report.search << " search\n"
            << std::fixed << std::setprecision(report.images_per_second < 10 ? 2 : 1)
            << report.images_per_second << " images/s over "
            << counted(report.images, "decoded image") << std::setprecision(2) << '\n';
  if (report.pruned) std::cout << 100 * *report.pruned << "% of windows pruned\n";
  if (const auto& gpu = report.gpu) {
    std::cout << gpu->launches_per_batch << " launches a batch, and "
              << gpu->tensor_flop_per_image / 1e9 << " GFLOP an image on tensor cores\n";
  }
  std::cout << "Milliseconds an image, summed over threads:\n" << std::setprecision(3);
  for (const auto& [name, seconds] : report.stages) {
    std::cout << "  " << std::left << std::setw(10) << name << std::right << std::setw(10)
              << 1000 * seconds << '\n';
  }
}

class Bench : public Command {
 public:
  About about() const override {
    return {"bench", "Measure images a second, and the time of each stage",
            "hmax bench\n"
            "hmax bench --model cbcl --prototypes 4000 --threads 1 --json\n"
            "hmax bench photos --model serre2007 --resize 256x256 --search exhaustive"};
  }

  void declare(Options& options) override {
    add_input_options(options, request_.inputs);
    options.number("--images", "N", request_.images,
                   "Images to hold in memory and repeat. Default: 32", 1, 100'000);
    options.choice("--pattern", kPatternNames, request_.pattern,
                   "What to draw if there is no INPUT. Default: scene");
    options.number("--side", "N", request_.side,
                   "The side of drawn images, in pixels. Default: 256", 8, 14'000);
    options.number("--prototypes", "N", request_.prototypes,
                   "Learn this many prototypes from drawn scenes, in place of the dictionary", 1,
                   1'000'000);
    std::string kernels = join(search_kernels("cpu"), " or ") + " on the CPU";
    if (!search_kernels("cuda").empty())
      kernels += ", " + join(search_kernels("cuda"), " or ") + " on a GPU";
    options.string("--search", "KERNEL", request_.device.search,
                   "The S2+C2 kernel: " + kernels + ". Default: the first");
    options.number("--seconds", "S", request_.seconds, "About how long to measure. Default: 3", 0.0,
                   3600.0);
    add_seed_option(options, request_.seed, "images and prototypes");
    options.flag("--json", as_json_, "Print the result as JSON");
    add_model_options(options, model_);
    add_image_options(options, model_.settings);
    add_device_options(options, request_.device);
  }

  Exit run(Console& console) override {
    const BenchReport report = bench(load(model_), request_, console);
    const std::string& model = model_.name;
    as_json_ ? print_json(to_json(report, model)) : print_text(report, model);
    return Exit::done;
  }

 private:
  ModelSpec model_;
  BenchRequest request_;
  bool as_json_ = false;
};

}  // namespace

std::unique_ptr<Command> bench_command() {
  return std::make_unique<Bench>();
}

}  // namespace hmax::cli
