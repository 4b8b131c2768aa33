// What only an emulated card can be made to do, or be seen doing.
#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "cuda/cuda_backend.h"
#include "cuda/emulator/control.h"
#include "cuda/scene.h"

namespace hmax::test {
namespace {

using emulator::settings;
using emulator::tally;

struct FreshCard {
  FreshCard() { emulator::reset(); }
  ~FreshCard() {
    CHECK(emulator::live_allocations() == 0);
    emulator::reset();
  }

  const Model model = small_search();
  const Model dots = small_dot_search();
  const std::vector<Image> images = mixed_images(8);
};

/// Leaves the card `size_bytes` of free memory, as another process might.
void leave_free(std::int64_t size_bytes) {
  settings().cards[0].foreign_bytes =
      settings().cards[0].total_bytes - emulator::used_bytes() - size_bytes;
}

/// False too if a sanitizer stops the child, whose report is not shown.
template <class Test>
bool holds_in_a_child(const Test& test) {
  const pid_t child = fork();
  if (child == 0) {
    for (const int fatal : {SIGABRT, SIGSEGV}) std::signal(fatal, SIG_DFL);
    close(STDERR_FILENO);
    _exit(test() ? 0 : 1);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return status == 0;
}

/// The device memory that a back end's first run of `images` takes.
std::int64_t bytes_for(const Model& model, std::span<const Image> images) {
  const auto card = open_card(model);
  const std::int64_t before = emulator::used_bytes();
  Batch(model, images).run(*card);
  return emulator::used_bytes() - before;
}

TEST_CASE_FIXTURE(FreshCard, "results are the same bits in any order of blocks, warps and lanes") {
  for (const auto& [variant, search] : {std::pair{model, "cascade"},
                                        {model, "tensor"},
                                        {model, "float32"},
                                        {dots, "tensor"},
                                        {imprinted_search(images[3], {4, 6, 6}, 40), "cascade"}}) {
    const auto card = open_card(variant, search);
    std::vector<std::vector<Output>> results;
    using enum emulator::Order;
    for (const emulator::Order order : {forward, reversed, shuffled, shuffled}) {
      settings().order = order;
      results.push_back(Batch(variant, std::span(images).first(2)).run(*card));
      CHECK(results.back() == results.front());
    }
  }
}

TEST_CASE_FIXTURE(FreshCard, "the loss of any one barrier of a search is noticed") {
  for (const Model& variant : {model, dots}) {
    emulator::reset();
    Batch batch(variant, std::span(images).first(1));
    const std::vector<Output> expected = batch.run(*open_card(variant));
    const auto holds = [&] { return batch.run(*open_card(variant)) == expected; };
    int tried = 0;
    for (const emulator::Place& barrier : std::vector(tally().barriers)) {
      INFO(barrier.file, ":", barrier.line);
      settings().skipped_barrier = ++tried;
      CHECK_FALSE(holds_in_a_child(holds));
    }
    CHECK(tried >= 5);
    settings().skipped_barrier = 0;
    CHECK(holds_in_a_child(holds));
  }
}

TEST_CASE_FIXTURE(FreshCard,
                  "the profile counts what the tensor cores did, and float32 uses none") {
  for (const Model& variant : {model, dots}) {
    for (const std::string search : {"cascade", "tensor", "float32"}) {
      tally() = {};
      Profile profile;
      Batch(variant, std::span(images).first(1)).run(*open_card(variant, search), &profile);
      CHECK(profile.tensor_flop == tally().tensor_instructions * 2 * 16 * 8 * 16);
      CHECK((profile.tensor_flop == 0) == (search == "float32"));
    }
  }
}

TEST_CASE_FIXTURE(FreshCard, "the first batches run both searches, and the faster is kept") {
  const std::array image{blobs({27, 27}, 1)};
  const Model pruned = imprinted_search(image[0], {4, 12, 12}, 130);
  Batch batch(pruned, image);
  for (const auto& [launch_seconds, faster] : {std::pair{0.0, "cascade"}, {1.0, "tensor"}}) {
    settings().cards[0].launch_seconds = launch_seconds;
    const auto card = open_card(pruned, "auto");
    std::vector<std::int64_t> uploads;
    for (int call = 0; call < 6; ++call) {
      tally() = {};
      batch.run(*card);
      uploads.push_back(tally().uploads);
    }
    CHECK(uploads == std::vector<std::int64_t>{2, 2, 2, 2, 2, 1});
    CHECK(card->search() == faster);
    const std::int64_t instructions = std::exchange(tally(), {}).tensor_instructions;
    batch.run(*open_card(pruned, faster));
    CHECK(tally().tensor_instructions == instructions);
  }
}

TEST_CASE_FIXTURE(FreshCard, "a model with nothing to cascade runs each batch once") {
  Batch(dots, std::span(images).first(1)).run(*open_card(dots, "auto"));
  CHECK(tally().uploads == 1);
}

TEST_CASE_FIXTURE(FreshCard, "searches that disagree end the run") {
  Batch batch(model, std::span(images).first(1));
  batch.run(*open_card(model, "tensor"));
  const std::int64_t dense_kernels = std::ssize(tally().kernels);
  settings().cards[0].idle_kernel = dense_kernels + 2;  // The second that only the cascade has.
  CHECK_THROWS_WITH_AS(batch.run(*open_card(model, "auto")), doctest::Contains("searches disagree"),
                       Error);
}

TEST_CASE_FIXTURE(FreshCard, "the tables of a localized search do not grow with the dictionary") {
  const auto table_bytes = [&](int count) {
    Random random(9);
    const Model local = five_stages(4, distances_to(grouped_bank({{{4, 2, 2}, count}}, random)),
                                    {.radius = 0.1, .unmatched = Unmatched::zero});
    tally() = {};
    const Profile profile =
        check_against_reference(*open_card(local), local, std::span(images).first(1));
    CHECK(profile.windows > count);
    return tally().uploaded_bytes;
  };
  CHECK(table_bytes(200) == table_bytes(2));
}

TEST_CASE_FIXTURE(FreshCard, "a batch takes the launches and copies of one image") {
  const auto card = open_card(model);
  Batch(model, std::span(images).first(1)).run(*card);
  const std::int64_t launches = std::exchange(tally(), {}).launches[0];
  Batch(model, images).run(*card);
  CHECK(tally().launches[0] == launches);
  CHECK(tally().uploads == 1);
  CHECK(tally().downloads == 1);
}

TEST_CASE_FIXTURE(FreshCard, "images of bytes are uploaded as bytes, and share their tables") {
  std::vector<Image> bytes(3);
  for (Image& image : bytes)
    image = paint<std::uint8_t>({32, 32}, [](int y, int x) { return x * y; });
  const auto card = open_card(model);
  Batch(model, std::span(bytes).first(1)).run(*card);
  const std::int64_t one = std::exchange(tally(), {}).uploaded_bytes;
  Batch(model, bytes).run(*card);
  CHECK(tally().uploaded_bytes - one <= 2 * (32 * 32 + 128));
}

TEST_CASE_FIXTURE(FreshCard, "calls overlap on streams of their own, and then allocate nothing") {
  const auto card = open_card(model);
  const int calls = card->batch_policy().batches_in_flight;
  const std::vector<Output> expected = Batch(model, images).run(*card);
  for (int round = 0; round < 3; ++round) {
    tally() = {};
    std::vector<std::vector<Output>> results(calls);
    emulator::gather_waiters(calls);
    std::vector<std::jthread> threads;
    threads.reserve(calls);
    for (int i = 0; i < calls; ++i) {
      threads.emplace_back([&, i] {
        Profile profile;
        results[i] = Batch(model, std::span(images).subspan(round + i, 2)).run(*card, &profile);
      });
    }
    threads.clear();
    CHECK(tally().most_busy_streams == calls);
    if (round == 2) CHECK(tally().allocations == 0);
    for (int i = 0; i < calls; ++i) {
      CHECK(std::ranges::equal(results[i], std::span(expected).subspan(round + i, 2)));
    }
  }
}

TEST_CASE_FIXTURE(FreshCard, "batches are cut to the memory that is free") {
  const std::vector<Output> expected = Batch(model, images).run(*open_card(model));
  const std::int64_t needed = bytes_for(model, images);
  tally() = {};

  SUBCASE("from the start, with no failed allocation") {
    leave_free(needed);
    CHECK(Batch(model, images).run(*open_card(model)) == expected);
    CHECK(tally().uploads > 1);
    CHECK(tally().refused_allocations == 0);
  }
  SUBCASE("by halving, when another process takes it later") {
    const auto card = open_card(model);
    leave_free(needed / 3);
    CHECK(Batch(model, images).run(*card) == expected);
    CHECK(std::exchange(tally(), {}).refused_allocations > 0);
    CHECK(Batch(model, images).run(*card) == expected);
    CHECK(tally().refused_allocations == 0);
  }
}

TEST_CASE_FIXTURE(FreshCard, "one large image gets the memory of idle streams, or a clear error") {
  const auto card = open_card(model);
  emulator::gather_waiters(2);
  {
    const auto run = [&] { Batch(model, std::span(images).first(2)).run(*card); };
    const std::jthread other(run);
    run();
  }
  const std::vector<Image> large = mixed_images(1, {40, 44});
  const std::int64_t held = bytes_for(model, std::span(images).first(2));
  const std::int64_t needed = bytes_for(model, large) * 4 / 5;
  REQUIRE(needed > held);
  leave_free(std::max<std::int64_t>(0, needed - 3 * held / 2));
  check_against_reference(*card, model, large);

  CHECK_THROWS_WITH_AS(Batch(model, mixed_images(1, {90, 80})).run(*card),
                       doctest::Contains("a 80x90 image needs"), Error);
  check_against_reference(*card, model, large);
}

TEST_CASE_FIXTURE(FreshCard, "a search whose records would crowd the card runs in float32") {
  Random random(9);
  const Model wide = five_stages(4, distances_to(grouped_bank({{{4, 1, 1}, 700}}, random)));
  settings().cards[0].total_bytes = 400'000;
  check_against_reference(*open_card(wide), wide, mixed_images(1, {28, 28}));
  CHECK(tally().tensor_instructions == 0);
}

TEST_CASE_FIXTURE(FreshCard, "a device fault is an error that leaves every row as it was") {
  const auto card = open_card(model);
  Batch batch(model, std::span(images).first(2));
  settings().cards[0].faulty_launch = 7;
  for (int attempt = 0; attempt < 2; ++attempt) {
    CHECK_THROWS_WITH_AS(batch.run(*card), doctest::Contains("the GPU failed while"), Error);
  }
  for (const Output& result : batch.results()) {
    CHECK(std::ranges::all_of(result.row, [](float value) { return std::isnan(value); }));
  }
}

TEST_CASE_FIXTURE(FreshCard, "the profile has every stage that is not fused with the one before") {
  Profile profile;
  Batch(model, std::span(images).first(1)).run(*open_card(model, "float32"), &profile);
  for (const int stage : {kInputStage, 0, 1, 3}) CHECK(profile.stage_seconds.contains(stage));
  // C1 is 16 x 20 and 14 x 18.
  CHECK(profile.windows == 70 * (13 * 17 + 11 * 15) + 9 * (8 * 15 + 6 * 13));
  CHECK(profile.windows_measured == profile.windows);
}

TEST_CASE_FIXTURE(FreshCard, "a tile whose windows are all dropped makes no NaN") {
  const Image blank = paint<std::uint8_t>({40, 37}, [](int, int) { return 177; });
  settings().count_invalid = true;
  Batch(model, {&blank, 1}).run(*open_card(model));
  CHECK(tally().tensor_instructions > 0);
  CHECK(tally().invalid_threads == 0);
}

TEST_CASE_FIXTURE(FreshCard, "the second card gives the first's bits, and leaves it closed") {
  Batch batch(model, std::span(images).first(2));
  const std::vector<Output> second = batch.run(*cuda::make_backend(model, 1, ""));
  CHECK(tally().launches[1] > 0);
  CHECK_FALSE(tally().opened[0]);
  CHECK(emulator::current_card() == std::nullopt);
  CHECK(batch.run(*open_card(model)) == second);
}

TEST_CASE_FIXTURE(FreshCard, "the caller's current card stays current, whatever happens") {
  REQUIRE(cudaSetDevice(0) == cudaSuccess);
  auto card = cuda::make_backend(model, 1, "");
  CHECK(emulator::current_card() == 0);
  Batch batch(model, std::span(images).first(1));
  batch.run(*card);
  CHECK(emulator::current_card() == 0);
  settings().cards[1].faulty_launch = tally().launches[1] + 1;
  CHECK_THROWS_AS(batch.run(*card), Error);
  CHECK(emulator::current_card() == 0);
  card.reset();
  CHECK(emulator::current_card() == 0);
  CHECK(tally().launches[0] == 0);
}

TEST_CASE_FIXTURE(FreshCard, "plans of one image size that differ in their input are kept apart") {
  const auto card = open_card(model);
  Model resized = model;
  resized.input.resize = 30;
  for (const Model& variant : {model, resized, model}) {
    check_against_reference(*card, variant, std::span(images).first(1));
  }
}

TEST_CASE_FIXTURE(FreshCard, "a host that cannot pin memory is not blamed on the card") {
  const std::vector<Output> expected = Batch(model, images).run(*open_card(model));
  const std::int64_t all_bytes = std::exchange(tally(), {}).uploaded_bytes;
  const auto card = open_card(model);
  settings().pinnable_bytes = all_bytes / 2;
  CHECK(Batch(model, images).run(*card) == expected);
  CHECK(tally().uploads > 1);
  settings().pinnable_bytes = 0;
  CHECK_THROWS_WITH_AS(Batch(model, images).run(*open_card(model)),
                       doctest::Contains("the host cannot pin 1 MiB"), Error);
}

TEST_CASE_FIXTURE(FreshCard, "a build without code for the card says what to build for") {
  settings().cards[1] = {.architecture = 86, .launch_status = cudaErrorNoKernelImageForDevice};
  CHECK_THROWS_WITH_AS(Batch(model, images).run(*cuda::make_backend(model, 1, "")),
                       doctest::Contains("-DCMAKE_CUDA_ARCHITECTURES=86"), Error);
}

TEST_CASE_FIXTURE(FreshCard, "one bad card does not hide the other") {
  std::string cause;
  SUBCASE("too old") {
    settings().cards[0].architecture = 70;
    cause = "cuda:0 (Emulator, sm_70, 16 GiB) is too old";
  }
  SUBCASE("lost") {
    settings().cards[0].status = cudaErrorUnknown;
    cause = "cuda:0 (unknown) does not answer";
  }
  const std::vector<cuda::Card> cards = cuda::list_cards().cards;
  REQUIRE(cards.size() == 2);
  CHECK(cards[1].description == "Emulator, sm_90, 16 GiB");
  CHECK(cards[1].problem.empty());
  CHECK_THROWS_WITH_AS(cuda::make_backend(model, 0, ""), doctest::Contains(cause.c_str()), Error);
  check_against_reference(*cuda::make_backend(model, 1, ""), model, std::span(images).first(1));
}

TEST_CASE_FIXTURE(FreshCard, "the list of cards says why it is empty") {
  const auto problem = [](cudaError_t status, int driver_version) {
    settings() = {.driver_status = status, .driver_version = driver_version};
    CHECK(cuda::list_cards().cards.empty());
    return cuda::list_cards().problem;
  };
  CHECK(problem(cudaErrorInsufficientDriver, 0) == "no NVIDIA driver is installed");
  CHECK(problem(cudaErrorStubLibrary, 0) == "no NVIDIA driver is installed");
  CHECK(problem(cudaErrorInsufficientDriver, 11040)
            .starts_with("the NVIDIA driver supports CUDA 11.4"));
  CHECK(problem(cudaErrorNoDevice, 13000) == "no NVIDIA GPU is visible to this process");
}

}  // namespace
}  // namespace hmax::test
