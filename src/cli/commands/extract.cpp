#include <unistd.h>

#include <csignal>
#include <iostream>

#include "cli/report.h"
#include "cli/shared_options.h"
#include "jobs/extraction.h"
#include "system/output_file.h"

namespace hmax::cli {
namespace {

/// Every finished row is already in the journal, so there is nothing to do but say so and stop.
void stop_at_once(int signal) {
  constexpr std::string_view kMessage = "\nhmax: interrupted; the same command resumes\n";
  std::ignore = ::write(STDERR_FILENO, kMessage.data(), kMessage.size());
  std::raise(signal);  // Its default action is back, and tells the shell how the run ended.
  ::_exit(128 + signal);
}

void catch_interruptions() {
  struct sigaction action {};
  action.sa_handler = stop_at_once;
  action.sa_flags = SA_RESETHAND | SA_NODEFER;
  for (const int signal : {SIGINT, SIGTERM}) ::sigaction(signal, &action, nullptr);
}

Shard parse_shard(const std::string& given) {
  const std::size_t slash = given.find('/');
  if (slash == std::string::npos)
    throw UsageError("expected I/N, such as 0/4, not \"" + given + '"');
  const Shard shard{parse_option_number<std::int64_t>(given.substr(0, slash), 0),
                    parse_option_number<std::int64_t>(given.substr(slash + 1), 1, kMostShards)};
  if (shard.index >= shard.count) {
    throw UsageError(text("parts count from 0, so the last of ", shard.count, " is ",
                          shard.count - 1, '/', shard.count));
  }
  return shard;
}

class Extract : public Command {
 public:
  About about() const override {
    return {"extract", "Turn images into one row of features each",
            "hmax extract photos -o features.npz\n"
            "hmax extract faces houses --model serre2007 --resize 160x160 --layers c1,c2 -o "
            "stimuli.mat\n"
            "hmax extract --list paths.txt --shard 0/4 -o part0.npz"};
  }

  void declare(Options& options) override {
    inputs_.declare(options);
    add_output_option(options, output_, ".npz, .npy, .mat, .csv or .libsvm").required();
    options.list("--layers", "STAGE,...", layers_, "Stages to write. Default: the last");
    options.flag("--matches", matches_,
                 "Also write the band and pixel position behind each value of the last layer");
    options.add({"--shard", "I/N",
                 "Do part I (from 0) of N of the input; hmax merge joins the parts", Arity::one,
                 [this](const std::string& given) { shard_ = parse_shard(given); }});
    add_force_option(options, existing_);
    options.flag("--dry-run", dry_run_,
                 "Make the checks and say what would be done, but write nothing");
    add_model_options(options, model_);
    add_image_options(options, model_);
    add_device_options(options, device_);
  }

  Exit run(Console& console) override {
    check_output(output_, feature_extensions());
    const Model model = read_model(model_);
    const Exports exports{find_stages(model, layers_), matches_};
    std::vector<InputImage> images = inputs_.list(console);
    Engine engine(load_through(model, exports.stages, console.warnings()), exports, device_,
                  console.warnings());
    Extraction extraction(engine, std::move(images),
                          {output_, exports, shard_, existing_,
                           dry_run_ ? Journal::Access::inspect : Journal::Access::write});
    for (const std::string& line : describe(extraction.forecast(), engine)) {
      if (dry_run_) {
        std::cout << line << '\n';
      } else {
        console.note(line);
      }
    }
    if (dry_run_) return Exit::done;
    work(extraction, console);
    return report_refusals(std::ssize(extraction.provenance().refused), output_, console);
  }

 private:
  std::vector<std::string> describe(const Forecast& forecast, const Engine& engine) const {
    if (forecast.finished) {
      if (forecast.remaining == 0)
        return dry_run_ ? std::vector{output_ + " is up to date"} : std::vector<std::string>{};
      return {text(output_, " is finished but for ", counted(forecast.remaining, "refused image"),
                   ", to be tried again")};
    }
    std::vector lines{text(
        counted(forecast.images, "image"), shard_.count > 1 ? " (shard " + shard_.name() + ')' : "",
        ", ", counted(forecast.features, "feature"), " each, on ", engine.device_description(),
        "; ", output_, " will be about ", format_size(forecast.size_bytes))};
    if (forecast.remaining < forecast.images) {
      lines.push_back(text("resuming: ", forecast.images - forecast.remaining, " done, ",
                           forecast.remaining, " to go"));
    }
    if (forecast.outdated > 0) {
      lines.push_back(text("dropping ", counted(forecast.outdated, "saved row"),
                           " whose image has changed or left the input"));
    }
    return lines;
  }

  void work(Extraction& extraction, Console& console) const {
    const Stopwatch clock;
    ImageReport report(console);
    bool written = false;
    catch_interruptions();
    try {
      written = extraction.run(report.observer());
    } catch (const Error& error) {
      if (extraction.saved_rows() == 0) throw;
      throw Error(text(error.what(), "; the finished rows are kept, and the same command resumes"));
    }
    report.finish();
    if (!written) return console.note(output_ + " is up to date");
    console.note(text("wrote ", counted(extraction.provenance().rows(), "row"), " to ", output_,
                      " in ", format_duration(clock.seconds())));
  }

  InputOptions inputs_;
  std::string output_;
  std::vector<std::string> layers_;
  bool matches_ = false;
  ModelRequest model_;
  DeviceRequest device_;
  Shard shard_;
  Existing existing_ = Existing::keep;
  bool dry_run_ = false;
};

}  // namespace

std::unique_ptr<Command> extract_command() {
  return std::make_unique<Extract>();
}

}  // namespace hmax::cli
