// Kernels with one fault each, which the emulator must stop. The program runs the one that its
// argument names: first without the fault, and then with it.
#include <iostream>
#include <map>
#include <string>

#include "cuda/kernels/work.cuh"

namespace hmax::cuda {
namespace {

constexpr int kThreads = 32;

struct Shared {
  float values[kThreads];
};

/// The arena holds a float for each thread.
__device__ float* values_of(Batch batch) {
  return batch.images->arena();
}

/// 1 for the faulty run, and else 0.
__device__ unsigned fault_of(Batch batch) {
  return batch.list;
}

__global__ void shared_overrun(Batch batch) {
  float* values = shared_memory<Shared>().values;
  values[threadIdx.x + fault_of(batch)] = 1;
}

__global__ void global_overrun(Batch batch) {
  values_of(batch)[threadIdx.x + fault_of(batch)] = 1;
}

__global__ void misaligned_load(Batch batch) {
  const float4 loaded = *reinterpret_cast<const float4*>(values_of(batch) + fault_of(batch));
  values_of(batch)[threadIdx.x] = loaded.w;
}

__global__ void partial_shuffle(Batch batch) {
  if (threadIdx.x >= fault_of(batch)) values_of(batch)[threadIdx.x] = __shfl_xor_sync(~0U, 1.0F, 1);
}

__global__ void partial_barrier(Batch batch) {
  if (threadIdx.x >= fault_of(batch)) __syncthreads();
}

void run(void (*kernel)(Batch), int fault) {
  DeviceBuffer<float> arena(kThreads);
  DeviceBuffer<ImageMemory> on_card(1);
  PinnedBuffer<ImageMemory> image(1);
  *image.data() = {};
  image.data()->regions[static_cast<int>(Region::arena)] =
      reinterpret_cast<std::byte*>(arena.data());

  const Stream stream = make_stream();
  check(cudaMemcpyAsync(on_card.data(), image.data(), sizeof(ImageMemory), cudaMemcpyHostToDevice,
                        stream.get()),
        "copying");
  launch_blocks(kernel, kThreads, sizeof(Shared), {{on_card.data(), fault}, 1, 1, stream.get()});
  check(cudaStreamSynchronize(stream.get()), "running");
}

}  // namespace
}  // namespace hmax::cuda

int main(int /*count*/, char** arguments) try {
  using namespace hmax::cuda;
  const std::map<std::string, void (*)(Batch)> kernels{{"shared_overrun", shared_overrun},
                                                       {"global_overrun", global_overrun},
                                                       {"misaligned_load", misaligned_load},
                                                       {"partial_shuffle", partial_shuffle},
                                                       {"partial_barrier", partial_barrier}};
  run(kernels.at(arguments[1]), 0);
  std::cerr << "The sound kernel ran.\n";
  run(kernels.at(arguments[1]), 1);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
