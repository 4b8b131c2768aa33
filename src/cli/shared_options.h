// Options that mean the same in every command that has them.
#pragma once

#include "cli/options.h"
#include "image/inputs.h"
#include "io/model_file.h"
#include "pipeline/device.h"

namespace hmax::cli {

class Console;

/// -o, --output. `formats` is for the help, such as ".npz or .txt".
Option& add_output_option(Options& options, std::string& output, const std::string& formats);

/// --model, --dictionary and --set.
void add_model_options(Options& options, ModelRequest& request);
/// --resize, --crop, --fit and --background, which are settings of the model's input.
void add_image_options(Options& options, ModelRequest& request);
/// --device and --threads.
void add_device_options(Options& options, DeviceRequest& request);

/// INPUT... and --list.
class InputOptions {
 public:
  void declare(Options& options);
  bool empty() const { return inputs_.empty() && lists_.empty(); }
  /// Says what was skipped. Throws UsageError if there is no image.
  std::vector<InputImage> list(Console& console) const;

 private:
  std::vector<std::string> inputs_;
  std::vector<std::string> lists_;
};

}  // namespace hmax::cli
