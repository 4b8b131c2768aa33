#include "cli/shared_options.h"

#include "image/stack_layout.h"
namespace hmax::cli {
namespace {

void add_input_setting(Options& options, std::vector<Setting>& settings, const std::string& key,
                       const char* value, const char* help) {
  options.add({"--" + key, value, help, Arity::one, [&settings, key](const std::string& given) {
                 settings.push_back({text("input.", key, '=', given), key});
               }});
}

}  // namespace

Option& add_output_options(Options& options, OutputRequest& output, const FileFormats& formats,
                           const std::string& remark) {
  Option& path = options.string("-o,--output", "OUT", output.path,
                                "Where to write: " + list_extensions(formats) + remark);
  add_force_option(options, output);
  return path;
}

void add_force_option(Options& options, OutputRequest& output) {
  options.flag("--force", output.force,
               "Replace a file that hmax did not write, or other features, prototypes or the like");
}

void add_seed_option(Options& options, std::uint64_t& seed, const std::string& what) {
  options.number("--seed", "N", seed, "Seeds the random " + what + ". Default: 0",
                 std::uint64_t{0});
}

void add_threads_option(Options& options, int& threads) {
  options.number("--threads", "N", threads,
                 "Threads to work on. Default: the CPUs that this process may use", kThreadLimits);
}

void add_feature_options(Options& options, std::string& file, std::string& layer) {
  options.string("features", "FEATURES", file, "A feature file, as hmax extract writes").required();
  options.string("--layer", "STAGE", layer, "The stored layer to use. Default: the last");
}

void add_ridge_options(Options& options, RidgeSettings& settings) {
  options.number("--penalty", "X", settings.penalty,
                 "The ridge classifier's penalty. Default: chosen on the training images",
                 kPenaltyLimits);
  options.choice(
      "--class-weight", kClassWeightNames, settings.class_weight,
      "balanced gives each class the same weight, and none each image. Default: balanced");
}

void add_depth_option(Options& options, std::optional<int>& depth, const std::string& fallback) {
  options.number(
      "--depth", "N", depth,
      "Channels of the prototypes in a cPatches .mat file, which does not state them. Default: " +
          fallback,
      1, 1 << 20);
}

void add_model_options(Options& options, ModelSpec& spec) {
  const Options::Section section(options, "Model");
  options.string("--model", "NAME|FILE", spec.name,
                 "A preset (hmax info lists them), or a model in JSON. Default: standard");
  options
      .strings("--dictionary", "[STAGE=]FILE", spec.dictionaries,
               "Prototypes in .npz, .txt or .mat; repeatable. Default: the preset's own")
      .adds_to_config = true;
  options.add({.name = "--set",
               .value = "STAGE.KEY=VALUE",
               .help = "Change one setting (hmax info MODEL lists them); repeatable",
               .arity = Arity::many,
               .set = [&spec](const std::string& given) { spec.settings.push_back({given}); },
               .adds_to_config = true});
}

void add_image_options(Options& options, std::vector<Setting>& settings) {
  {
    const Options::Section section(options, "Images");
    add_input_setting(options, settings, "resize", "N|WxH|none",
                      "Scale the shorter side to N, or to exactly WxH. Default: the model's");
    add_input_setting(options, settings, "fit", "crop|pad|stretch",
                      "How an image of another aspect gets to WxH. Default: crop");
    add_input_setting(options, settings, "crop", "WxH+X+Y",
                      "Use only this region of each image, before any resizing");
  }
  add_pixel_options(options, settings);
}

void add_pixel_options(Options& options, std::vector<Setting>& settings) {
  const Options::Section section(options, "Images");
  add_input_setting(
      options, settings, "range", "LOW,HIGH",
      "The sample values that mean black and white, such as 0,255 for floats or 0,4095 "
      "for 12-bit data. Default: the format's");
  add_input_setting(options, settings, "background", "GREY",
                    "Behind transparency and padding, from 0 to 1. Default: 0.5");
}

void add_classifier_options(Options& options, ClassifierUse& use, Content output) {
  options.string("classifier", "CLASSIFIER", use.classifier, "A file that hmax train wrote")
      .required();
  add_input_options(options, use.inputs);
  add_output_options(options, use.output, type_of(output).formats).required();
}

void add_device_options(Options& options, DeviceRequest& request) {
  const Options::Section section(options, "Device");
  options.string("--device", "DEVICE", request.device,
                 "auto, cpu, cuda, cuda:N, several cards as cuda:0,1 or cuda:all, or reference. "
                 "Default: auto, a usable GPU or else the CPU");
  add_threads_option(options, request.threads);
}

void add_input_options(Options& options, InputRequest& request) {
  options.strings("inputs", "INPUT", request.inputs,
                  "Images, folders to search, videos, stacks and archives, or one item of those, "
                  "such as movie.mp4#12");
  options.strings("--list", "FILE", request.lists,
                  "A path a line, optionally with a tab and a label; - is standard input");
  const Options::Section section(options, "Videos and stacks");
  options.choice("--frames", {"first", "all"}, request.frames,
                 "all takes every page or frame of a TIFF or GIF, and the videos in a folder. "
                 "Default: first");
  options.add(
      {"--fps", "X",
       "Of a video, take the frames that are showing at 0, 1/X, 2/X ... seconds. X may be a "
       "fraction, such as 30000/1001. Default: every frame",
       Arity::one, [&request](const std::string& given) { request.video.fps = parse_fps(given); }});
  add_stack_options(options, request.stack);
}

void add_stack_options(Options& options, StackChoice& stack) {
  options.string("--dataset", "NAME", stack.dataset,
                 "The array of a stack, where the file has several that could be images");
  options.add({"--axes", "ORDER",
               "A stack's axes, such as NHW, HWC or NWH: N counts the images, H and W are their "
               "height and width, and C their channels. Default: by its shape",
               Arity::one, [&stack](const std::string& given) { stack.axes = parse_axes(given); }});
}

void add_label_options(Options& options, LabelRequest& request) {
  const Options::Section section(options, "Labels");
  options.string("--labels", "TABLE", request.table,
                 "Take labels from a table with a header row, joined by file name, or by position "
                 "if it names no files");
  options.string("--label-column", "NAME", request.column,
                 "Its column of labels. Default: label, class, category or condition, or the only "
                 "one");
}

}  // namespace hmax::cli
