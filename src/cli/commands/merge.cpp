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
        .strings("shards", "SHARD", shards_,
                 "The output of every hmax extract --shard, in any order")
        .required();
    add_output_option(options, output_, ".npz, .npy, .mat, .csv or .libsvm").required();
    add_force_option(options, existing_);
  }

  Exit run(Console& console) override {
    const Merged merged = merge_shards(shards_, output_, existing_);
    console.note(merged.written
                     ? text("wrote ", counted(merged.provenance.rows(), "row"), " to ", output_)
                     : output_ + " is up to date");
    return report_refusals(std::ssize(merged.provenance.refused), output_, console);
  }

 private:
  std::vector<std::string> shards_;
  std::string output_;
  Existing existing_ = Existing::keep;
};

}  // namespace

std::unique_ptr<Command> merge_command() {
  return std::make_unique<Merge>();
}

}  // namespace hmax::cli
