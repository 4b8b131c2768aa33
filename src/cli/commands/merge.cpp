
#include "jobs/merge.h"
#include "cli/report.h"
#include "cli/shared_options.h"

namespace hmax::cli {
namespace {

class Merge : public Command {
 public:
  About about() const override {
    return {"merge", "Join the outputs of a sharded run",
            "hmax merge part0.npz part1.npz part2.npz part3.npz -o merged.npz\n"
            "hmax merge features.npz -o features.csv    # one whole file changes format"};
  }

  void declare(Options& options) override {
    options
        .strings("shards", "SHARD", request_.shards,
                 "The output of every hmax extract --shard, in any order")
        .required();
    add_output_options(options, request_.output, type_of(Content::features).formats).required();
  }

  Exit run(Console& console) override {
    ConsoleObserver observer(console);
    const auto [record, changed] = merge(request_, observer);
    console.note(changed
                     ? text("wrote ", counted(record.rows(), "row"), " to ", request_.output.path)
                     : request_.output.path + " is up to date");
    return report_refusals(std::ssize(record.refused), request_.output.path, console);
  }

 private:
  MergeRequest request_;
};

}  // namespace

std::unique_ptr<Command> merge_command() {
  return std::make_unique<Merge>();
}

}  // namespace hmax::cli
