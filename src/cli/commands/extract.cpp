#include "cli/shared_options.h"
#include "core/stopwatch.h"
#include "system/process.h"

namespace hmax::cli {
namespace {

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
    return {
        "extract", "Turn images into one row of features each",
        "hmax extract photos -o features.npz\n"
        "hmax extract faces houses --model serre2007 --resize 160x160 --layers c1,c2 -o "
        "stimuli.mat\n"
        "hmax extract movie.mp4 --fps 4 --average 2 -o movie.h5\n"
        "hmax extract stimuli.npy --labels stimuli.csv --label-column category -o features.npz\n"
        "hmax extract --list paths.txt --shard 0/4 -o part0.npz"};
  }

  void declare(Options& options) override {
    add_input_options(options, request_.inputs);
    add_output_options(options, request_.output, type_of(Content::features).formats).required();
    options.list("--layers", "STAGE,...", request_.layers, "Stages to write. Default: the last");
    options.flag("--matches", request_.matches,
                 "Also write the band and pixel position behind each value of the last layer");
    options.number(
        "--average", "SECONDS", request_.inputs.video.average,
        "Of a video, write a row for each such interval: the mean features of its frames",
        kAverageLimits);
    options.add({"--shard", "I/N",
                 "Do part I (from 0) of N of the input; hmax merge joins the parts", Arity::one,
                 [this](const std::string& given) { request_.shard = parse_shard(given); }});
    options.flag("--dry-run", dry_run_,
                 "Make the checks and say what would be done, but write nothing");
    add_label_options(options, request_.labels);
    add_model_options(options, model_);
    add_image_options(options, model_.settings);
    add_device_options(options, request_.device);
  }

  Exit run(Console& console) override {
    // From then on there is something to resume, and every finished row is already in the journal.
    console.on_begin = [] {
      announce_interruption("\nhmax: interrupted; the same command resumes\n");
    };
    if (dry_run_) request_.dry_run = [](const std::string& line) { print(line + '\n'); };
    const Stopwatch clock;
    const auto [record, changed] = extract(load(model_), request_, console);
    if (dry_run_) {
      if (!changed) print(request_.output.path + " is up to date\n");
      return Exit::done;
    }
    return console.finish(changed
                              ? text("wrote ", counted(record.rows(), "row"), " to ",
                                     request_.output.path, " in ", format_duration(clock.seconds()))
                              : request_.output.path + " is up to date",
                          record.refused, request_.output.path);
  }

 private:
  ModelSpec model_;
  ExtractRequest request_;
  bool dry_run_ = false;
};

}  // namespace

std::unique_ptr<Command> extract_command() {
  return std::make_unique<Extract>();
}

}  // namespace hmax::cli
