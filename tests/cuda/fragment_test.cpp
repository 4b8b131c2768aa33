// A mistake about the instruction's layout that kernel and emulator shared would pass every other
// test. The table here comes from NVIDIA's CuTe, through check_against_cute.sh.
#include <cuda_fp16.h>
#include <doctest/doctest.h>

#include <fstream>
#include <map>

#include "core/random.h"
#include "cuda/emulator/device.h"

namespace hmax::test {
namespace {

struct Element {
  int lane;
  int value;
  int row;
  int column;
};

std::map<char, std::vector<Element>> read_layout() {
  std::ifstream file("cuda/mma_layout.txt");
  std::string heading;
  std::getline(file, heading);
  std::map<char, std::vector<Element>> layout;
  char matrix = 0;
  for (int lane = 0, count = 0; file >> matrix >> lane >> count;) {
    for (Element element{lane}; element.value < count; ++element.value) {
      file >> element.row >> element.column;
      layout[matrix].push_back(element);
    }
  }
  return layout;
}

TEST_CASE("the emulated instruction holds every element where CuTe says that the real one does") {
  auto layout = read_layout();
  REQUIRE(layout['A'].size() + layout['B'].size() + layout['C'].size() == 512);

  // Small integers, so that every sum is exact.
  Random random(1);
  std::map<char, std::array<std::array<float, 16>, 16>> matrices;
  for (const char name : {'A', 'B', 'C'}) {
    for (auto& row : matrices[name]) {
      for (float& value : row) value = static_cast<float>(random.between(-200, 200));
    }
  }
  const auto bits = [&](char name, Element at) {
    const __half half = __float2half(matrices[name][at.row][at.column]);
    return unsigned{static_cast<__half_raw>(half).x} << at.value % 2 * 16;
  };
  unsigned a[emulator::kLanes][4] = {};
  unsigned b[emulator::kLanes][2] = {};
  float sums[emulator::kLanes][1][1][4] = {};
  for (const Element at : layout['A']) a[at.lane][at.value / 2] |= bits('A', at);
  for (const Element at : layout['B']) b[at.lane][at.value / 2] |= bits('B', at);
  for (const Element at : layout['C'])
    sums[at.lane][0][0][at.value] = matrices['C'][at.row][at.column];

  const auto kernel = [&] {
    const unsigned lane = threadIdx.x;
    const uint4 left[] = {{a[lane][0], a[lane][1], a[lane][2], a[lane][3]}};
    const uint2 right{b[lane][0], b[lane][1]};
    cuda::multiply_add(sums[lane], left, &right);
  };
  emulator::run_grid(kernel, dim3(1), emulator::kLanes, 0);

  for (const Element at : layout['C']) {
    float expected = matrices['C'][at.row][at.column];
    for (int k = 0; k < 16; ++k) expected += matrices['A'][at.row][k] * matrices['B'][k][at.column];
    CHECK(sums[at.lane][0][0][at.value] == expected);
  }
}

}  // namespace
}  // namespace hmax::test
