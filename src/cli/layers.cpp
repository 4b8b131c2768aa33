#include <algorithm>

#include "cli/command.h"
#include "cli/shared_options.h"
#include "image/image_file.h"
#include "io/output_file.h"
#include "pipeline/layer_file.h"
#include "pipeline/layout.h"

namespace hmax::cli {
namespace {

class Layers : public Command {
 public:
  About about() const override {
    return {"layers", "Write every band of the chosen layers of one image",
            "hmax layers photo.jpg --layers c0,s1,c1 -o layers.npz\n"
            "hmax layers photo.jpg --model cbcl --layers c1 -o c1.txt"};
  }

  void declare(Options& options) override {
    options.string("image", "IMAGE", image_, "The image").required();
    add_output_option(options, output_, ".npz or .txt (CBCL)").required();
    options.list("--layers", "STAGE,...", layers_, "Stages to write. Default: the last");
    add_image_options(options, model_);
    add_model_options(options, model_);
    add_device_options(options, device_);
  }

  Exit run(Console& console) override {
    check_output(output_, {".npz", ".txt"});
    File::open(image_);  // A name that is wrong is a matter of usage, not a refused image.
    Model model = read_model(model_);
    const Exports exports{find_stages(model, layers_)};
    model = model.through(std::ranges::max(exports.stages));
    load_banks(model, console.warnings());
    Engine engine(std::move(model), exports, device_, console.notes());
    try {
      const LoadedImage loaded = load_image(image_, engine.model().input.background);
      if (loaded.more_frames) console.warn(image_ + ": only the first page or frame is used");
      write_layers(engine, engine.run(loaded.image.view()), image_, output_);
    } catch (const ImageError& error) {
      throw Error(text(image_, ": ", error.what()));
    }
    console.note(text("wrote ", output_, ", computed on ", engine.device_description()));
    return Exit::done;
  }

 private:
  std::string image_;
  std::string output_;
  std::vector<std::string> layers_;
  ModelRequest model_;
  DeviceRequest device_;
};

}  // namespace

std::unique_ptr<Command> layers_command() {
  return std::make_unique<Layers>();
}

}  // namespace hmax::cli
