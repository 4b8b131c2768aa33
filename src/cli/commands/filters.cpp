#include "cli/shared_options.h"

namespace hmax::cli {
namespace {

class Filters : public Command {
 public:
  About about() const override {
    return {"filters", "Write a model's filters, or convert a filter file",
            "hmax filters --stage s1 -o gabors.png\n"
            "hmax filters --model serre2007 --stage s1 -o gabors.txt\n"
            "hmax filters dictionary.txt -o dictionary.mat"};
  }

  void declare(Options& options) override {
    options.string("file", "FILE", request_.file,
                   "A filter file to convert, in place of the model's filters");
    add_output_options(options, request_.output, type_of(Content::filters).outputs(),
                       "; .txt is CBCL text, and .png a picture")
        .required();
    options.string("--stage", "STAGE", request_.stage,
                   "The stage whose filters to write. Default: the dictionary's");
    add_depth_option(options, request_.depth, "what the stage reads");
    add_model_options(options, model_);
  }

  Exit run(Console& console) override {
    const auto [dictionary, changed] = export_filters(load(model_), request_, console);
    std::vector<std::string> parts;
    parts.reserve(dictionary.size());
    for (const auto& [stage, bank] : dictionary) {
      parts.push_back(text(counted(bank->size(), "filter"), " of depth ", bank->shape(0).depth,
                           dictionary.size() > 1 ? " for " + stage : ""));
    }
    console.note(changed ? text("wrote ", join(parts), " to ", request_.output.path)
                         : request_.output.path + " is up to date");
    return Exit::done;
  }

 private:
  ModelSpec model_;
  FiltersRequest request_;
};

}  // namespace

std::unique_ptr<Command> filters_command() {
  return std::make_unique<Filters>();
}

}  // namespace hmax::cli
