#include <algorithm>

#include "cli/report.h"
#include "cli/shared_options.h"
#include "draw/canvas.h"
#include "draw/layer_sheet.h"
#include "formats/layer_file.h"
#include "system/output_file.h"

namespace hmax::cli {
namespace {

class Layers : public Command {
 public:
  About about() const override {
    return {"layers", "Write every band of the chosen layers of one image",
            "hmax layers photo.jpg -o sheet.png\n"
            "hmax layers photo.jpg --layers c0,s1,c1 -o layers.npz\n"
            "hmax layers photo.jpg --model cbcl --layers c1 -o c1.txt"};
  }

  void declare(Options& options) override {
    options.string("image", "IMAGE", image_, "An image file").required();
    add_output_option(options, output_, ".npz, .txt (CBCL), or .png for a picture").required();
    options.list("--layers", "STAGE,...", layers_,
                 "Stages to write. Default: the last; for .png, all but s2");
    add_force_option_for_quick_output(options, existing_);
    add_model_options(options, model_);
    add_image_options(options, model_);
    add_device_options(options, device_);
  }

  Exit run(Console& console) override {
    check_output(output_, {".npz", ".txt", ".png"});
    check_picture_output(output_);
    File::open(image_);  // A name that is wrong is a matter of usage, not a refused image.
    if (std::error_code missing; std::filesystem::equivalent(image_, output_, missing)) {
      throw UsageError(output_ + ": the output would replace the image");
    }
    protect_costly_output(output_, existing_);
    const Model model = read_model(model_);
    const bool picture = extension_of(output_) == ".png";
    Exports exports{picture && layers_.empty() ? default_sheet_stages(model)
                                               : find_stages(model, layers_)};
    const Stage& last = model.stages[std::ranges::max(exports.stages)];
    exports.matches = picture && std::holds_alternative<GlobalPool>(last.operation);
    Engine engine(load_through(model, exports.stages, console.warnings()), exports, device_,
                  console.warnings());
    with_image(image_, model.input.background, console, [&](const Image& image) {
      const Outcome outcome = engine.run(image.view());
      if (picture) {
        draw_layer_sheet(
            {image.view(), engine.model(), *outcome.plan, outcome.row, outcome.matches},
            std::filesystem::path(image_).filename(), "HMAX model: " + model_.model, output_);
      } else {
        write_layers(engine, outcome, image_, output_);
      }
    });
    console.note(text("wrote ", output_, ", computed on ", engine.device_description()));
    return Exit::done;
  }

 private:
  std::string image_;
  std::string output_;
  std::vector<std::string> layers_;
  Existing existing_ = Existing::keep;
  ModelRequest model_;
  DeviceRequest device_;
};

}  // namespace

std::unique_ptr<Command> layers_command() {
  return std::make_unique<Layers>();
}

}  // namespace hmax::cli
