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
    add_output_options(options, output_, type_of(Content::features).formats).required();
  }

  Exit run(Console& console) override {
    const auto [record, changed] = merge(shards_, output_, console);
    return console.finish(changed
                              ? text("wrote ", counted(record.rows(), "row"), " to ", output_.path)
                              : output_.path + " is up to date",
                          record.refused, output_.path);
  }

 private:
  std::vector<std::string> shards_;
  OutputRequest output_;
};

}  // namespace

std::unique_ptr<Command> merge_command() {
  return std::make_unique<Merge>();
}

}  // namespace hmax::cli
