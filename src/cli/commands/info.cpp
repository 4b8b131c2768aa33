#include "info/facts.h"

#include <algorithm>

#include "cli/help.h"
#include "cli/shared_options.h"
#include "info/methods.h"
#include "model_files/model_json.h"

namespace hmax::cli {
namespace {

std::string as_text(const Facts& facts) {
  constexpr std::size_t kAroundTerm = 4;
  std::size_t longest = 0;
  for (const auto& [term, description] : facts.terms) longest = std::max(longest, term.size());
  std::string shown = join(facts.lines, "\n") + '\n';
  for (const auto& [term, description] : facts.terms)
    shown += help_line(term, description, longest + kAroundTerm) + '\n';
  return shown;
}

class Info : public Command {
 public:
  About about() const override {
    return {"info", "Show devices and presets, or what a model, filter or feature file holds",
            "hmax info\nhmax info features.npz\nhmax info features.npz --methods\nhmax info "
            "serre2007 --set s2.response=gaussian "
            "--json > my-model.json"};
  }

  void declare(Options& options) override {
    options.string("file", "FILE", request_.file,
                   "A preset, a model, an image, a video, stack or archive, a .partial file, or a "
                   "file of features, filters, layers, distances or a classifier");
    options.flag("--json", json_, "Print JSON; for a model, a model file with every setting");
    options.flag("--schema", schema_, "Print the JSON Schema of model files, for editors");
    options.flag("--columns", columns_,
                 "Of a feature file, print each column's layer, band, channel, y and x as CSV");
    options.flag(
        "--methods", methods_,
        "Of a feature file, print a paragraph for a paper's methods, and BibTeX for what to cite");
    add_stack_options(options, request_.stack);
    add_depth_option(options, request_.depth, "4");
    add_model_options(options, request_.model);
    add_image_options(options, request_.model.settings);
  }

  Exit run(Console& console) override {
    if (columns_) {
      if (request_.file.empty() || json_ || schema_ || methods_)
        throw UsageError("--columns takes a feature file, and prints CSV");
      write_columns(request_.file, print);
      return Exit::done;
    }
    if (methods_) {
      if (request_.file.empty() || schema_) throw UsageError("--methods takes a feature file");
      const auto [paragraph, bibtex] = write_methods(request_.file, console.warnings());
      json_ ? print_json({{"methods", paragraph}, {"bibtex", bibtex}})
            : print(paragraph + "\n\n" + bibtex);
      return Exit::done;
    }
    const Facts facts = schema_ ? Facts{{}, model_schema()} : describe(request_, console);
    json_ || schema_ ? print_json(facts.json) : print(as_text(facts));
    return Exit::done;
  }

 private:
  InfoRequest request_;
  bool json_ = false;
  bool schema_ = false;
  bool columns_ = false;
  bool methods_ = false;
};

}  // namespace

std::unique_ptr<Command> info_command() {
  return std::make_unique<Info>();
}

}  // namespace hmax::cli
