#include "cli/shared_options.h"

namespace hmax::cli {
namespace {

class Learn : public Command {
 public:
  About about() const override {
    return {"learn", "Learn a dictionary of prototypes from images",
            "hmax learn photos -o dictionary.npz --count 4000 --sizes 4,8,12,16 --seed 1\n"
            "hmax learn photos -o multipath.npz --model multipath\n"
            "hmax learn photos -o s3.npz --model deep.json --stage s3 --dictionary s2=s2.npz"};
  }

  void declare(Options& options) override {
    add_input_options(options, request_.inputs);
    add_output_options(options, request_.output, type_of(Content::filters).formats,
                       "; .txt is CBCL text")
        .required();
    options.string("--stage", "STAGE", request_.stage,
                   "The filter stage to learn. Default: all that hold prototypes");
    options.number("--count", "N", request_.count, "Prototypes in a stage. Default: the model's",
                   kPrototypeLimits);
    options.list("--sizes", "N,...", request_.sizes, "Their sides, in cells. Default: the model's");
    options.choice("--method", {"imprint", "kmeans"}, request_.method,
                   "Copy random windows, or cluster them. Default: the model's");
    add_seed_option(options, request_.seed, "choice of windows");
    add_model_options(options, model_);
    add_image_options(options, model_.settings);
    add_device_options(options, request_.device);
  }

  Exit run(Console& console) override {
    const auto [learned, changed] = learn(load(model_), request_, console);
    std::vector<std::string> parts;
    for (const auto& [stage, bank] : learned.dictionary) {
      parts.push_back(counted(bank->size(), "prototype") +
                      (learned.dictionary.size() > 1 ? " for " + stage : ""));
    }
    return console.finish(
        changed ? text("wrote ", join(parts), " from ", counted(learned.images, "image"), " to ",
                       request_.output.path, ", computed on ", learned.device)
                : request_.output.path + " is up to date",
        learned.refused, request_.output.path);
  }

 private:
  ModelSpec model_;
  LearnRequest request_;
};

}  // namespace

std::unique_ptr<Command> learn_command() {
  return std::make_unique<Learn>();
}

}  // namespace hmax::cli
