// runtime CASE...: uses the runtime as programs do, or makes one of their mistakes.
#include <hip/hip_runtime.h>
// HIP 5.2 needs that one first.
#include <hip/hip_cooperative_groups.h>
#include <hip/hiprtc.h>

#include <cassert>
#include <map>
#include <string>

#include "check.h"

constexpr int COUNT = 1000;

__global__ void add(int *values, int count, int amount) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) values[i] += amount + i;
}

void add_to(int *values, int amount, hipStream_t stream = 0, int count = COUNT) {
  add<<<(count + 63) / 64, 64, 0, stream>>>(values, count, amount);
}

void streams() {
  hipStream_t first, second;
  hipEvent_t start, added;
  int *pinned, *device;
  float milliseconds = 0;
  HIP(hipStreamCreate(&first)); HIP(hipStreamCreate(&second)); HIP(hipEventCreate(&start)); HIP(hipEventCreate(&added));
  HIP(hipHostMalloc(&pinned, COUNT * sizeof(int)));
  HIP(hipMallocAsync((void **)&device, COUNT * sizeof(int), first));
  HIP(hipMemsetAsync(device, 0, COUNT * sizeof(int), first));
  HIP(hipEventRecord(start, first));
  add_to(device, 1, first);
  HIP(hipEventRecord(added, first));
  HIP(hipStreamWaitEvent(second, added, 0));
  add_to(device, 2, second);
  HIP(hipMemcpyAsync(pinned, device, COUNT * sizeof(int), hipMemcpyDeviceToHost, second));
  HIP(hipFreeAsync(device, second));
  HIP(hipStreamSynchronize(second));
  HIP(hipEventElapsedTime(&milliseconds, start, added));
  REQUIRE(pinned[0] == 3 && pinned[999] == 3 + 2 * 999 && milliseconds > 0);
}

__managed__ int variable = 4;
__global__ void double_variable() { variable *= 2; }

void host_memory() {
  int *managed, *mapped;
  std::vector<int> own(COUNT, 5);
  HIP(hipMallocManaged(&managed, COUNT * sizeof(int)));
  std::fill_n(managed, COUNT, 7);
  HIP(hipHostRegister(own.data(), COUNT * sizeof(int), hipHostRegisterMapped));
  HIP(hipHostGetDevicePointer((void **)&mapped, own.data(), 0));
  add_to(managed, 1), add_to(mapped, 1);
  double_variable<<<1, 1>>>();
  HIP(hipDeviceSynchronize());
  HIP(hipHostUnregister(own.data()));
  REQUIRE(managed[999] == 8 + 999 && own[999] == 6 + 999 && variable == 8);
}

void rectangles() {
  int *pinned;
  HIP(hipHostMalloc(&pinned, COUNT * sizeof(int)));
  Buffer<int> device(COUNT);
  add_to(device.data, 0);
  HIP(hipMemcpy2D(pinned, 16 * sizeof(int), device.data + 4, 100 * sizeof(int), 12 * sizeof(int), 10, hipMemcpyDeviceToHost));
  REQUIRE(pinned[0] == 4 && pinned[9 * 16 + 11] == 915);
  // Each copy pins the same pageable memory, with another size than the last.
  std::vector<int> pageable(3000);
  for (int i = 0; i < 200; i++) {
    HIP(hipMemcpy2D(pageable.data(), 1000, device.data, 400, 40, i % 2 ? 1 : 10, hipMemcpyDeviceToHost));
    if (i % 3) HIP(hipDeviceSynchronize());
  }
  REQUIRE(pageable[9 * 250 + 9] == 909);
}

void compiled_at_run_time() {
  hiprtcProgram program;
  hipModule_t module;
  hipFunction_t function;
  size_t size;
  const char *source = "extern \"C\" __global__ void root(float *x) { x[threadIdx.x] = sqrtf(threadIdx.x); }";
  REQUIRE(!hiprtcCreateProgram(&program, source, "root.hip", 0, nullptr, nullptr) && !hiprtcCompileProgram(program, 0, nullptr));
  REQUIRE(!hiprtcGetCodeSize(program, &size));
  std::vector<char> code(size);
  REQUIRE(!hiprtcGetCode(program, code.data()));
  HIP(hipModuleLoadData(&module, code.data()));
  HIP(hipModuleGetFunction(&function, module, "root"));
  Buffer<float> roots(50);
  void *arguments[] = {&roots.data};
  HIP(hipModuleLaunchKernel(function, 1, 1, 1, 50, 1, 1, 0, 0, arguments, nullptr));
  REQUIRE(roots.read()[49] == 7);
}

__global__ void reverse_blocks(int *values) {
  values[blockIdx.x] = blockIdx.x;
  cooperative_groups::this_grid().sync();
  values[gridDim.x + blockIdx.x] = values[gridDim.x - 1 - blockIdx.x];
}

void grid_barrier() {
  Buffer<int> values(16);
  void *arguments[] = {&values.data};
  HIP(hipLaunchCooperativeKernel((void *)reverse_blocks, dim3(8), dim3(128), arguments, 0, 0));
  HIP(hipDeviceSynchronize());
  REQUIRE(values.read()[8] == 7 && values.read()[14] == 1);
}

__global__ void count_to(unsigned limit, volatile unsigned *counter) { while (*counter < limit) *counter += 1; }
__global__ void greet(double value) { if (threadIdx.x == 70) printf("thread %d says %s %.2f\n", (int)threadIdx.x, "hello", value); }
__global__ void insist(int value) { assert(value == 42); }
__global__ void overrun_shared(int *out, int stride) {
  __shared__ int tile[64];
  tile[threadIdx.x * stride] = 1;
  __syncthreads();
  *out = tile[stride];
}
__global__ void round_down() { asm volatile("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 2"); }

void count(unsigned limit) {
  Buffer<unsigned> counter(1);
  count_to<<<1, 1>>>(limit, counter.data);
  REQUIRE(counter.read()[0] == limit);
}

int main(int argc, char **argv) {
  std::map<std::string, void (*)()> cases = {
      {"streams", streams},
      {"host-memory", host_memory},
      {"rectangles", rectangles},
      {"hiprtc", compiled_at_run_time},
      {"grid-barrier", grid_barrier},
      {"reset", [] { HIP(hipMemset((new Buffer<int>(COUNT))->data, 0, 4)); HIP(hipDeviceReset()); }},
      {"long", [] { count(200000); }},
      {"endless", [] { count(~0u); }},
      {"printf", [] { greet<<<1, 128>>>(2.5); }},
      {"assert", [] { insist<<<1, 1>>>(41); }},
      {"overrun", [] { add_to(Buffer<int>(COUNT).data, 0, 0, COUNT + 1); }},
      {"host-pointer", [] { static int values[COUNT]; add_to(values, 0); }},
      {"overrun-shared", [] { overrun_shared<<<1, 64>>>(Buffer<int>(1).data, 2); }},
      {"ipc", [] { hipIpcMemHandle_t handle; HIP(hipIpcGetMemHandle(&handle, Buffer<int>(1).data)); }},
      {"rounding", [] { round_down<<<1, 64>>>(); }},
  };
  for (int i = 1; i < argc; i++) {
    cases.at(argv[i])();
    HIP(hipDeviceSynchronize());
    printf("%s ran\n", argv[i]);
  }
}
