#include "jobs/learn.h"
#include "cli/report.h"
#include "cli/shared_options.h"
#include "system/output_file.h"

namespace hmax::cli {
namespace {

class Learn : public Command {
 public:
  About about() const override {
    return {"learn", "Learn a dictionary of prototypes from images",
            "hmax learn photos -o dictionary.npz --count 4000 --sizes 4,8,12,16 --seed 1\n"
            "hmax learn photos -o spatial.npz --model spatial\n"
            "hmax learn photos -o s3.npz --model deep.json --stage s3 --dictionary s2=s2.npz"};
  }

  void declare(Options& options) override {
    inputs_.declare(options);
    add_output_option(options, output_, ".npz, .txt (CBCL) or .mat").required();
    options.string("--stage", "STAGE", stage_,
                   "The filter stage to learn. Default: the dictionary's, s2 in the presets");
    options.number("--count", "N", count_, "Prototypes in all. Default: the model's", 1, 1'000'000);
    options.list("--sizes", "N,...", sizes_, "Their sides, in cells. Default: the model's");
    options.choice("--method", {"imprint", "kmeans"}, method_,
                   "Copy random windows, or cluster them. Default: the model's");
    add_seed_option(options, seed_, "choice of windows");
    add_force_option(options, existing_);
    add_model_options(options, model_);
    add_image_options(options, model_);
    add_device_options(options, device_);
  }

  Exit run(Console& console) override {
    check_output(output_, {".npz", ".txt", ".mat"});
    const Model plain = read_model(model_);
    const int stage = stage_.empty() ? dictionary_stage(plain) : plain.find(stage_);
    Model model = read_model(with_learning_options(plain.stages[stage]));
    load_banks_before(model, stage, console.warnings());
    const std::vector<InputImage> inputs = inputs_.list(console);
    ImageReport report(console);
    const Learned learned = learn_dictionary({model, stage, seed_, device_, output_, existing_},
                                             inputs, report.observer(), console.warnings());
    report.finish();
    console.note(text("wrote ", counted(learned.bank.size(), "prototype"), " from ",
                      counted(std::ssize(learned.images), "image"), " to ", output_,
                      ", computed on ", learned.device));
    return report_refusals(report.refused(), output_, console);
  }

 private:
  ModelRequest with_learning_options(const Stage& stage) const {
    stage.required_filter();
    ModelRequest request = model_;
    const auto set = [&](const std::string& key, const std::string& value) {
      request.settings.push_back({text(stage.name, ".learn.", key, '=', value), "--" + key});
    };
    if (count_) set("count", text(*count_));
    if (!sizes_.empty()) set("sizes", join(sizes_, ","));
    if (!method_.empty()) set("method", method_);
    return request;
  }

  InputOptions inputs_;
  std::string output_;
  std::string stage_;
  std::optional<int> count_;
  std::vector<std::string> sizes_;
  std::string method_;
  std::uint64_t seed_ = 0;
  Existing existing_ = Existing::keep;
  ModelRequest model_;
  DeviceRequest device_;
};

}  // namespace

std::unique_ptr<Command> learn_command() {
  return std::make_unique<Learn>();
}

}  // namespace hmax::cli
