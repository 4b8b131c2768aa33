// Options that mean the same in every command that has them.
#pragma once

#include "cli/command.h"
#include "jobs/jobs.h"

namespace hmax::cli {

/// -o, --output and --force. The help lists `formats`, and then the `remark`.
Option& add_output_options(Options& options, OutputRequest& output, const FileFormats& formats,
                           const std::string& remark = "");
void add_force_option(Options& options, OutputRequest& output);
/// --seed. `what` is for the help, such as "splits".
void add_seed_option(Options& options, std::uint64_t& seed, const std::string& what);
/// --threads. It leaves 0 for the default.
void add_threads_option(Options& options, int& threads);
/// FEATURES and --layer.
void add_feature_options(Options& options, std::string& file, std::string& layer);
/// --penalty and --class-weight.
void add_ridge_options(Options& options, RidgeSettings& settings);
/// --depth. `fallback` is for the help.
void add_depth_option(Options& options, std::optional<int>& depth, const std::string& fallback);

/// --model, --dictionary and --set.
void add_model_options(Options& options, ModelSpec& spec);
/// --resize, --crop, --fit, --range and --background, which are settings of the model's input.
void add_image_options(Options& options, std::vector<Setting>& settings);
/// The last two alone.
void add_pixel_options(Options& options, std::vector<Setting>& settings);
/// CLASSIFIER, the inputs, -o and --force.
void add_classifier_options(Options& options, ClassifierUse& use, Content output);
/// --device and --threads.
void add_device_options(Options& options, DeviceRequest& request);

/// INPUT..., --list, --frames, --fps, and the options for stacks.
void add_input_options(Options& options, InputRequest& request);
/// --dataset and --axes.
void add_stack_options(Options& options, StackChoice& stack);
/// --labels and --label-column.
void add_label_options(Options& options, LabelRequest& request);

}  // namespace hmax::cli
