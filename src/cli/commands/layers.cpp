#include "cli/shared_options.h"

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
    options
        .string("image", "IMAGE", request_.image,
                "An image file, or one item of a video, stack or archive, such as movie.mp4#12")
        .required();
    add_output_options(options, request_.output, type_of(Content::layers).outputs(),
                       "; .txt is CBCL text, and .png a picture")
        .required();
    options.list("--layers", "STAGE,...", request_.layers,
                 "Stages to write. Default: the last; for .png, all but s2");
    add_stack_options(options, request_.stack);
    add_model_options(options, model_);
    add_image_options(options, model_.settings);
    add_device_options(options, request_.device);
  }

  Exit run(Console& console) override {
    const std::string device = export_layers(load(model_), request_, nullptr, console);
    console.note(text("wrote ", request_.output.path, ", computed on ", device));
    return Exit::done;
  }

 private:
  ModelSpec model_;
  LayersRequest request_;
};

}  // namespace

std::unique_ptr<Command> layers_command() {
  return std::make_unique<Layers>();
}

}  // namespace hmax::cli
