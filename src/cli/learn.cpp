#include "pipeline/learn.h"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/shared_options.h"
#include "image/image_file.h"
#include "io/filter_file.h"
#include "io/model_json.h"
#include "io/output_file.h"
#include "io/version.h"

namespace hmax::cli {
namespace {

class Learn : public Command {
 public:
  About about() const override {
    return {"learn", "Learn a dictionary of prototypes from images",
            "hmax learn photos -o dictionary.npz --count 4000 --sizes 4,8,12,16 --seed 1\n"
            "hmax learn photos -o dictionary.npz --model spatial\n"
            "hmax learn photos -o s3.npz --model deep.json --stage s3 --dictionary s2=s2.npz"};
  }

  void declare(Options& options) override {
    inputs_.declare(options);
    add_output_option(options, output_, ".npz, .txt (CBCL) or .mat").required();
    options.string("--stage", "STAGE", stage_, "The filter stage to learn. Default: s2");
    options.number("--count", "N", count_, "Prototypes in all. Default: the model's", 1, 1'000'000);
    options.list("--sizes", "N,...", sizes_, "Their sides, in cells. Default: the model's");
    options.choice("--method", {"imprint", "kmeans"}, method_,
                   "Copy random windows, or cluster them. Default: the model's");
    options.number("--seed", "N", seed_, "Of the random choices. Default: 0", std::uint64_t{0});
    options.flag("--force", force_, "Replace an output made from other inputs or settings");
    add_image_options(options, model_);
    add_model_options(options, model_);
    add_device_options(options, device_);
  }

  Exit run(Console& console) override {
    check_output(output_, {".npz", ".txt", ".mat"});
    const auto [model, stage] = load_model(console);
    const std::vector<InputImage> inputs = inputs_.list(console);
    const ImageSet images{
        std::ssize(inputs), [&](std::int64_t i) { return probe_image(inputs[i].path); },
        [&, background = model.input.background](std::int64_t i) {
          LoadedImage loaded = load_image(inputs[i].path, background);
          if (loaded.more_frames)
            console.warn(inputs[i].path + ": only the first page or frame is used");
          return std::move(loaded.image);
        }};
    std::int64_t refused = 0;
    std::optional<Progress> progress;
    const LearnListener listener{[&](std::int64_t i, const std::string& cause) {
                                   console.warn(text("skipped ", inputs[i].path, ": ", cause));
                                   ++refused;
                                 },
                                 [&](std::int64_t count) { progress.emplace(console, count); },
                                 [&] {
                                   if (progress) progress->advance();
                                 }};
    Learned learned =
        learn_filters(model, stage, images, seed_, device_, listener, console.notes());
    progress.reset();

    describe(learned, model, stage, inputs);
    save(learned.bank, console);
    console.note(text("wrote ", counted(learned.bank.size(), "prototype"), " from ",
                      counted(std::ssize(learned.images), "image"), " to ", output_,
                      ", computed on ", learned.device));
    return refused > 0 ? Exit::refused : Exit::done;
  }

 private:
  /// The model with the learning options applied, and the banks of the stages before the one to
  /// learn.
  std::pair<Model, int> load_model(Console& console) const {
    const Model plain = read_model(model_);
    const int stage = stage_.empty() ? dictionary_stage(plain) : plain.find(stage_);
    const std::string& name = plain.stages[stage].name;
    if (plain.stages[stage].filter() == nullptr)
      throw UsageError(text(name, " is not a filter stage"));
    ModelRequest request = model_;
    if (count_) request.settings.push_back(text(name, ".learn.count=", *count_));
    if (!sizes_.empty()) request.settings.push_back(text(name, ".learn.sizes=", join(sizes_, ",")));
    if (!method_.empty()) request.settings.push_back(text(name, ".learn.method=", method_));

    const Model whole = read_model(request);
    Model model = whole.through(stage - 1);
    load_banks(model, console.warnings());
    model.stages.push_back(whole.stages[stage]);
    return {model, stage};
  }

  void describe(Learned& learned, const Model& model, int stage,
                const std::vector<InputImage>& inputs) const {
    for (const std::int64_t i : learned.sources) learned.bank.sources.push_back(inputs[i].path);
    std::vector<std::string> paths;
    paths.reserve(learned.images.size());
    for (const std::int64_t i : learned.images) {
      paths.push_back(std::filesystem::absolute(inputs[i].path).lexically_normal());
    }
    const nlohmann::ordered_json provenance{
        {"format", "hmax-filters"},
        {"format_version", 1},
        {"hmax_version", version()},
        {"model", model_identity(model, stage)},
        {"stage", model.stages[stage].name},
        {"learn", model_to_json(model)["stages"][stage]["learn"]},
        {"seed", seed_},
        {"images", paths}};
    learned.bank.provenance =
        provenance.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }

  /// Features are comparable only under one dictionary, so another one is never replaced unasked.
  void save(const FilterBank& bank, Console& console) const {
    if (!force_ && std::filesystem::exists(output_) && !holds(bank)) {
      throw UsageError(text(output_, " exists and holds other filters; add --force to replace it"));
    }
    write_filters(bank, output_, console.warnings());
  }

  bool holds(const FilterBank& bank) const {
    try {
      return std::ranges::equal(read_filters(output_, bank.shape(0).depth).groups(), bank.groups(),
                                {}, &FilterGroup::values, &FilterGroup::values);
    } catch (const Error&) {
      return false;
    }
  }

  InputOptions inputs_;
  std::string output_;
  std::string stage_;
  std::optional<int> count_;
  std::vector<std::string> sizes_;
  std::string method_;
  std::uint64_t seed_ = 0;
  bool force_ = false;
  ModelRequest model_;
  DeviceRequest device_;
};

}  // namespace

std::unique_ptr<Command> learn_command() {
  return std::make_unique<Learn>();
}

}  // namespace hmax::cli
