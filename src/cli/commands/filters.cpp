#include <algorithm>

#include "cli/command.h"
#include "cli/shared_options.h"
#include "draw/canvas.h"
#include "draw/filter_sheet.h"
#include "formats/filter_file.h"
#include "jobs/learn.h"
#include "system/output_file.h"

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
    options.string("file", "FILE", file_,
                   "A filter file to convert, in place of the model's filters");
    add_output_option(options, output_, ".npz, .txt (CBCL), .mat, or .png for a picture")
        .required();
    options.string(
        "--stage", "STAGE", stage_,
        "The stage whose filters to write. Default: the dictionary's, s2 in the presets");
    add_depth_option(options, depth_, "what the stage reads");
    add_force_option_for_quick_output(options, existing_);
    add_model_options(options, model_);
  }

  Exit run(Console& console) override {
    check_output(output_, {".npz", ".txt", ".mat", ".png"});
    check_picture_output(output_);
    if (std::error_code ignored;
        std::ranges::count(preset_names(), file_) > 0 && !std::filesystem::exists(file_, ignored)) {
      throw UsageError(
          text("there is no file \"", file_, "\"; for the preset, give --model ", file_));
    }
    Model model = read_model(model_);
    const int stage = stage_.empty() ? dictionary_stage(model) : model.find(stage_);
    if (!depth_) load_banks_before(model, stage, console.warnings());
    const int depth = depth_ ? *depth_ : input_type(model, stage).depth;
    const FilterBank bank =
        file_.empty() ? *load_bank(model.stages[stage], depth) : read_filters(file_, depth);
    if (!holds_filters(output_, bank)) protect_costly_output(output_, existing_);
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
  Existing existing_ = Existing::keep;
  ModelRequest model_;
};

}  // namespace

std::unique_ptr<Command> filters_command() {
  return std::make_unique<Filters>();
}

}  // namespace hmax::cli
