#include "cli/shared_options.h"

#include "cli/console.h"

namespace hmax::cli {

Option& add_output_option(Options& options, std::string& output, const std::string& formats) {
  return options.string("-o,--output", "FILE", output, "Where to write: " + formats);
}

void add_model_options(Options& options, ModelRequest& request) {
  options.string("--model", "NAME|FILE", request.model,
                 "A preset (hmax info lists them), or a model in JSON. Default: standard");
  options
      .strings("--dictionary", "[STAGE=]FILE", request.dictionaries,
               "Prototypes in .npz, .txt or .mat; repeatable. Default: the preset's own")
      .adds_to_config = true;
  options
      .strings("--set", "STAGE.KEY=VALUE", request.settings,
               "Change one setting of the model; repeatable")
      .adds_to_config = true;
}

void add_image_options(Options& options, ModelRequest& request) {
  const auto setting = [&](const std::string& key, const char* value, const char* help) {
    options.add({"--" + key, value, help, Arity::one, [&request, key](const std::string& given) {
                   request.settings.push_back(text("input.", key, '=', given));
                 }});
  };
  setting("resize", "N|WxH|none",
          "Scale the shorter side to N, or to exactly WxH. Default: the model's");
  setting("fit", "crop|pad|stretch", "How another aspect gets to WxH. Default: crop");
  setting("crop", "WxH+X+Y", "Use only this region of each image, before any resizing");
  setting("background", "GREY", "Behind transparency and padding, from 0 to 1. Default: 0.5");
}

void add_device_options(Options& options, DeviceRequest& request) {
  options.string(
      "--device", "DEVICE", request.device,
      "auto, cpu, cuda, cuda:N or reference. Default: auto, a usable GPU or else the CPU");
  options.number("--threads", "N", request.threads, "Default: the CPUs that this process may use",
                 1, 4096);
}

void InputOptions::declare(Options& options) {
  options.strings("inputs", "INPUT", inputs_, "Images, and folders to search");
  options.strings("--list", "FILE", lists_,
                  "A path a line, optionally with a tab and a label; - is standard input");
}

std::vector<InputImage> InputOptions::list(Console& console) const {
  if (inputs_.empty() && lists_.empty())
    throw UsageError("name images or folders, or give --list FILE");
  InputList found = list_inputs(inputs_, lists_);
  std::vector<std::string> skipped;
  const auto tell = [&](std::int64_t count, const char* one, const char* many) {
    if (count > 0) skipped.push_back(text(count, ' ', count == 1 ? one : many));
  };
  tell(found.skipped_hidden, "hidden file or folder", "hidden files or folders");
  tell(found.skipped_non_images, "file that is not an image", "files that are not images");
  tell(found.skipped_loops, "link that forms a loop", "links that form loops");
  if (!skipped.empty()) console.note("skipped " + join(skipped));
  if (found.images.empty())
    throw UsageError("found no images in " + join(inputs_.empty() ? lists_ : inputs_));
  return std::move(found.images);
}

}  // namespace hmax::cli
