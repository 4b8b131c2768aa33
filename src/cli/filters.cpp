#include "analysis/filter_sheet.h"
#include "cli/command.h"
#include "cli/shared_options.h"
#include "io/filter_file.h"
#include "io/output_file.h"

namespace hmax::cli {
namespace {

/// The number of channels that a stage reads. Loads the banks before it.
int input_depth(const Model& model, int stage, Console& console) {
  if (stage == 0) return 1;
  Model before = model.through(stage - 1);
  load_banks(before, console.warnings());
  return validate(before).back().depth;
}

class Filters : public Command {
 public:
  About about() const override {
    return {"filters", "Write a model's filters, or convert a filter file",
            "hmax filters --stage s1 -o gabors.png\n"
            "hmax filters --model serre2007 --stage s1 -o gabors.txt\n"
            "hmax filters dictionary.txt -o dictionary.mat"};
  }

  void declare(Options& options) override {
    options.string("file", "FILE", file_,
                   "A filter file to convert, in place of the model's filters");
    add_output_option(options, output_, ".npz, .txt (CBCL), .mat, or .png for a picture")
        .required();
    options.string("--stage", "STAGE", stage_,
                   "Whose filters to write. Default: the dictionary's, s2 in the presets");
    options.number("--depth", "N", depth_,
                   "Of the prototypes in a cPatches file. Default: what the stage reads", 1,
                   1 << 20);
    add_model_options(options, model_);
  }

  Exit run(Console& console) override {
    check_output(output_, {".npz", ".txt", ".mat", ".png"});
    const Model model = read_model(model_);
    const int stage = stage_.empty() ? dictionary_stage(model) : model.find(stage_);
    const int depth = depth_ ? *depth_ : input_depth(model, stage, console);
    const FilterBank bank =
        file_.empty() ? *load_bank(model.stages[stage], depth) : read_filters(file_, depth);
    if (extension_of(output_) == ".png") {
      const std::string own = text(model.stages[stage].name, " filters of ", model_.model);
      draw_filter_sheet(bank, model, stage, file_.empty() ? own : file_, output_);
    } else {
      write_filters(bank, output_, console.warnings());
    }
    console.note(text("wrote ", counted(bank.size(), "filter"), " of depth ", bank.shape(0).depth,
                      " to ", output_));
    return Exit::done;
  }

 private:
  std::string file_;
  std::string output_;
  std::string stage_;
  std::optional<int> depth_;
  ModelRequest model_;
};

}  // namespace

std::unique_ptr<Command> filters_command() {
  return std::make_unique<Filters>();
}

}  // namespace hmax::cli
