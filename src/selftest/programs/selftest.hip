// selftest SALT SECONDS: runs two kernels on each device in turn, and prints the first one's values for rocmenv to check.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <unistd.h>

#include "report.h"

// A block is two waves, and the last block is partly masked.
static const unsigned COUNT = 200, BLOCK = 128;

// kernel.rs does the same sums. Each floating-point result is one rounded product, which no optimisation may change.
__global__ void scramble(unsigned *out, const unsigned *in, unsigned salt, unsigned count) {
  __shared__ unsigned salted[BLOCK];
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  salted[threadIdx.x] = (i < count ? in[i] : 0) + salt;
  __syncthreads();
  // From the other wave.
  unsigned other = salted[BLOCK - 1 - threadIdx.x];
  unsigned narrow = __float_as_uint((float)(other >> 8) * 1.1f);
  unsigned long long wide = __double_as_longlong((double)other * 1.1);
  if (i < count) out[i] = salted[threadIdx.x] * 0x6d2b79f5u ^ narrow ^ (unsigned)wide ^ (unsigned)(wide >> 32);
}

#include "ordinary.h"

// Needs a `device` in scope, which is -1 before one is chosen.
#define CHECK(call)                                                     \
  do {                                                                  \
    hipError_t status = (call);                                         \
    if (status != hipSuccess) {                                         \
      REPORT("error %s %s %d", hipGetErrorName(status), #call, device); \
      return false;                                                     \
    }                                                                   \
  } while (0)

// The runtime fills the structure as its own header laid it out, which need not be the one that was included.
#define SAME(member, attribute)                                         \
  do {                                                                  \
    int value = 0;                                                      \
    CHECK(hipDeviceGetAttribute(&value, attribute, device));            \
    if (value != properties.member) {                                   \
      REPORT("layout %s is %d, not %d", #member, properties.member, value); \
      return false;                                                     \
    }                                                                   \
  } while (0)

static bool run_on(int device, unsigned salt) {
  hipDeviceProp_t properties;
  CHECK(hipSetDevice(device));
  CHECK(hipGetDeviceProperties(&properties, device));
  SAME(warpSize, hipDeviceAttributeWarpSize);
  SAME(multiProcessorCount, hipDeviceAttributeMultiprocessorCount);
  SAME(pciBusID, hipDeviceAttributePciBusId);
  REPORT("device %x:%x:%x %s", properties.pciDomainID, properties.pciBusID, properties.pciDeviceID,
         properties.gcnArchName);

  unsigned values[COUNT], *in, *out;
  for (unsigned i = 0; i < COUNT; i++) values[i] = i * i + device;
  CHECK(hipMalloc((void **)&in, sizeof values));
  CHECK(hipMalloc((void **)&out, sizeof values));
  CHECK(hipMemcpy(in, values, sizeof values, hipMemcpyHostToDevice));
  hipLaunchKernelGGL(scramble, dim3((COUNT + BLOCK - 1) / BLOCK), dim3(BLOCK), 0, 0, out, in, salt, COUNT);
  CHECK(hipGetLastError());
  CHECK(hipDeviceSynchronize());
  CHECK(hipMemcpy(values, out, sizeof values, hipMemcpyDeviceToHost));
  CHECK(hipFree(in));
  CHECK(hipFree(out));

  Ordinary all = ordinary_input(), *on_device;
  CHECK(hipMalloc((void **)&on_device, sizeof all));
  CHECK(hipMemcpy(on_device, &all, sizeof all, hipMemcpyHostToDevice));
  hipLaunchKernelGGL(ordinary, dim3(1), dim3(THREADS), 0, 0, on_device);
  CHECK(hipGetLastError());
  CHECK(hipMemcpy(&all, on_device, sizeof all, hipMemcpyDeviceToHost));
  CHECK(hipFree(on_device));
  // Before the values, so that no device has those and was not checked.
  check_ordinary(all, device);

  char text[COUNT * 9 + 1];
  for (unsigned i = 0; i < COUNT; i++) snprintf(text + i * 9, 10, " %08x", values[i]);
  REPORT("values %d%s", device, text);
  return true;
}

static bool run_on_each_device(unsigned salt) {
  int version = 0, count = 0, device = -1;
  CHECK(hipRuntimeGetVersion(&version));
  REPORT("versions %d %d", (int)HIP_VERSION, version);
  hipError_t counted = hipGetDeviceCount(&count);
  if (counted != hipSuccess) REPORT("error %s hipGetDeviceCount -1", hipGetErrorName(counted));
  REPORT("devices %d", count);
  bool all_ran = counted == hipSuccess && count > 0;
  for (device = 0; device < count; device++) all_ran &= run_on(device, salt);
  return all_ran;
}

int main(int argc, char **argv) {
  if (argc != 3) return fprintf(stderr, "usage: %s SALT SECONDS\n", argv[0]), 2;
  // Ends the program even where rocmenv cannot reach it.
  alarm(strtoul(argv[2], NULL, 10));
  report_crashes();
  // Twice: the runtime may crash, and it loads some libraries late.
  report_libraries();
  bool all_ran = run_on_each_device(strtoul(argv[1], NULL, 10));
  report_libraries();
  return !all_ran;
}
