// checked CASE...: kernels for --sanitize. A faulty case's name marks the lines that its report must give.
#include "check.h"

#include <hip/hip_cooperative_groups.h>
#include <hip/hiprtc.h>
#include <unistd.h>

#include <map>
#include <memory>
#include <string>

#define THREAD threadIdx.x
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

template <class T = int> T *unwritten(size_t count) {
  T *data;
  HIP(hipMalloc(&data, count * sizeof(T)));
  return data;
}
template <class T = int> T *zeros(size_t count) { return (new Buffer<T>(count))->data; }
int *counting(size_t count) {
  std::vector<int> values(count);
  for (size_t i = 0; i < count; i++) values[i] = i + 1;
  return (new Buffer<int>(values))->data;
}

__global__ void rotate(int *out, int by, bool waits) {
  __shared__ int tile[256];
  tile[THREAD] = out[THREAD];  // read-early read-late
  if (waits) __syncthreads();
  if (THREAD + by < 256) out[THREAD] = tile[THREAD + by];  // read-early read-late
}

__global__ void reuse(int *out) {
  __shared__ int tile[128];
  for (int round = 0; round < 2; round++) {
    tile[THREAD] = THREAD;  // overwritten
    __syncthreads();
    out[THREAD] += tile[127 - THREAD];  // overwritten
  }
}

__global__ void whole_rows_then_a_word(int *out) {
  out[THREAD] = THREAD + 1;  // mixed-rows
  asm volatile("" ::: "memory");
  if (THREAD == 64) out[200] = out[37];  // mixed-rows
}

__global__ void one_wave_sums(int *total) {
  *total += THREAD;  // one-wave
}

__global__ void shift_in_place(int *values) {
  int next = values[INDEX + 1];  // between-blocks
  __syncthreads();
  values[INDEX] = next;  // between-blocks
}

__global__ void histogram(int *out, bool clears, bool waits) {
  __shared__ int bins[4];
  if (clears && THREAD < 4) bins[THREAD] = 0;
  __syncthreads();
  atomicAdd(&bins[THREAD % 4], 1);  // unfinished-sums uncleared-bins
  if (waits) __syncthreads();
  if (THREAD < 4) out[THREAD] = bins[THREAD];  // unfinished-sums
}

__global__ void count_positive(const int *in, int *count) {
  if (in[INDEX] > 0) atomicAdd(count, 1);  // short-copy
}

__global__ void smooth(float *out, int count, bool guards) {
  __shared__ float tile[129];
  if (THREAD < count) tile[THREAD] = THREAD;
  __syncthreads();
  float sum = tile[THREAD] + tile[THREAD + 1];  // no-halo
  out[THREAD] = !guards || THREAD + 1 < count ? sum : 0;
}

__global__ void compact(int *out, bool waits_before, bool waits_after) {
  __shared__ int count, list[128];
  if (THREAD == 0) count = 0;  // late-zero
  if (waits_before) __syncthreads();
  list[atomicAdd(&count, 1)] = THREAD + 1;  // late-zero early-list
  if (waits_after) __syncthreads();
  out[THREAD] = list[127 - THREAD];  // early-list
}

__global__ void halves(int2 *out) {
  __shared__ int2 tile[32];
  __builtin_memcpy((short *)tile + THREAD, &out[THREAD], 2);  // narrow-tile
  out[THREAD] = tile[31 - THREAD / 4];  // narrow-tile
}

__global__ void tree_sum(float *out, int count, bool guards) {
  __shared__ float tile[128];
  if (THREAD < count) tile[THREAD] = THREAD;
  for (int by = 64; by > 0; by /= 2) {
    __syncthreads();
    if (THREAD < by) tile[THREAD] += !guards || THREAD + by < count ? tile[THREAD + by] : 0;  // short-tree
  }
  if (THREAD == 0) *out = tile[0];
}

__global__ void sum_of_waves(int *out, int lanes) {
  __shared__ int parts[64];
  if (THREAD % 64 == 0) parts[THREAD / 64] = THREAD;
  __syncthreads();
  int sum = parts[THREAD % 64];  // idle-lanes
  for (int by = lanes / 2; by > 0; by /= 2) sum += __shfl_down(sum, by);
  if (THREAD == 0) *out = sum;
}

__global__ void sum_of_four(float *out, const float4 *in) {
  float4 four = in[THREAD];  // short-vector
  out[THREAD] = (four.x + four.z) * (four.y + four.w);
}

__global__ void narrow_atomics(unsigned char *five) {
#if __clang_major__ > 15
  if (THREAD == 0) five[1] = 3;
  if (THREAD >= 64) __hip_atomic_fetch_or(five, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  __hip_atomic_fetch_add(five + 4, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
#endif
}

__global__ void chain(int *flags, int *sums) {
  if (THREAD != 0) return;
  while (blockIdx.x > 0 && atomicAdd(&flags[blockIdx.x - 1], 0) == 0) {}
  __threadfence();
  sums[blockIdx.x + 1] = sums[blockIdx.x] + 1;
  __threadfence();
  *(volatile int *)&flags[blockIdx.x] = 1;
}

// As in rocBLAS's trsv.
__global__ void take_turns(int *done, int *sums) {
  if (THREAD != 0) return;
  while (*done < (int)blockIdx.x) __threadfence();
  __threadfence();
  sums[blockIdx.x + 1] = sums[blockIdx.x] + 1;
  __threadfence();
  ++*done;
}

__global__ void same_value(int *flag, char *bytes) {
  __shared__ int agreed;
  for (int round = 0; round < 2; round++) {
    agreed = 7;
    asm volatile("" ::: "memory");
    *flag = agreed;
    __syncthreads();
  }
  bytes[INDEX * 65 % 256] = INDEX;
}

__global__ void early_return(int *out) {
  __shared__ int tile[192];
  tile[THREAD] = THREAD;
  if (THREAD >= 64) return;
  __syncthreads();
  out[THREAD] = tile[THREAD + 128];
}

__global__ void locked(int *lock, int *total) {
  if (THREAD % 64 != 0) return;
  while (atomicCAS(lock, 0, 1) != 0) {}
  __threadfence();
  *total += INDEX;
  __hip_atomic_store(lock, 0, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
}

__global__ void last_one_sums(int *parts, unsigned *done, int *out) {
  __shared__ bool is_last;
  parts[INDEX] = INDEX + 1;
  __threadfence();
  __syncthreads();
  if (THREAD == 0) is_last = atomicInc(done, gridDim.x) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  for (unsigned i = THREAD; i < gridDim.x * blockDim.x; i += blockDim.x) atomicAdd(out, parts[i]);
  if (THREAD == 0) *done = 0;
}

__global__ void hand_over(int *out, unsigned giver) {
  __shared__ int flag, message;
  if (THREAD == 0) flag = 0;
  __syncthreads();
  if (THREAD == giver) {
    message = 5;
    __hip_atomic_store(&flag, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_WORKGROUP);
  }
  if (THREAD == 64 - giver) {
    while (__hip_atomic_load(&flag, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_WORKGROUP) == 0) {}
    *out = message;
  }
}

__global__ void float_sums(float *total, double *largest) {
  atomicAdd(total, 1.5f);
  atomicMax((unsigned long long *)largest, __double_as_longlong(INDEX));
}

__global__ void across_the_grid(int *values, int *out) {
  values[INDEX] = INDEX + 1;
  cooperative_groups::this_grid().sync();
  out[INDEX] = values[(INDEX + 64) % 256];
}

struct alignas(64) Line { char tag; double value; };
__global__ void fill_lines(Line *lines) { lines[THREAD].tag = 1, lines[THREAD].value = THREAD; }
__global__ void copy_lines(Line *to, const Line *from) {
  Line line = from[THREAD];
  line.value += 1;
  to[THREAD] = line;
}

__global__ void unlocks_early(int *lock, int *total) {
  while (atomicCAS(lock, 0, 1) != 0) {}
  __threadfence();
  *lock = 0;
  asm volatile("" ::: "memory");
  *total += 1;  // after-unlock
}

__global__ void any_is_set(int *flag) {
  if (THREAD == 0) *flag = 0;  // late-clear
  asm volatile("" ::: "memory");
  if (THREAD % 50 == 49) *flag = 1;  // late-clear
}

struct Bits { unsigned a : 1, b : 9, c : 3; };
__global__ void set_bits(Bits *bits) { bits[THREAD].a = 1, bits[THREAD].b = THREAD, bits[THREAD].c = 4; }
__global__ void get_bits(int *out, const Bits *bits) {
  out[THREAD] = bits[THREAD].a;  // unset-bits
}

__global__ void touch_pages(char *pages) { pages[INDEX * 4096ul] = 2; }

__global__ void atomic_sum(int *total) {
  __shared__ int parts[64];
  if (THREAD < 40) parts[THREAD] = 1;
  __syncthreads();
  atomicAdd(total, parts[63 - THREAD]);  // atomic-sum
}

// As a scan looks back: it loads every slot, and then drops those whose flag is clear.
__global__ void flagged_slots(int *out, int *flags, int *slots, int fewest) {
  int flag = __hip_atomic_load(&flags[THREAD], __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  int value = __hip_atomic_load(&slots[THREAD], __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);  // empty-slots
  out[THREAD] = flag >= fewest ? value : 0;
}

__global__ void waits_for(volatile int *flag) { while (!*flag) {} }

__device__ int table[100];
__global__ void count_in_table() {
  table[2] += atomicAdd(&table[3], 1) + 1;  // named
}
__device__ __forceinline__ void put(int index) {
  table[index] = 1;  // variable
}
__global__ void fill_table() {
  put(THREAD);  // variable
}

void compiled_at_run_time() {
  const char *source = "extern \"C\" __global__ void sum(int *total) {\n*total += threadIdx.x; }", *options[] = {"-g"};
  hiprtcProgram program;
  size_t size;
  REQUIRE(!hiprtcCreateProgram(&program, source, "sum.hip", 0, nullptr, nullptr));
  REQUIRE(!hiprtcCompileProgram(program, 1, options) && !hiprtcGetCodeSize(program, &size));
  std::vector<char> code(size);
  REQUIRE(!hiprtcGetCode(program, code.data()));
  hipModule_t module;
  hipFunction_t function;
  HIP(hipModuleLoadData(&module, code.data()));
  HIP(hipModuleGetFunction(&function, module, "sum"));
  int *total = zeros(1);
  void *arguments[] = {&total};
  HIP(hipModuleLaunchKernel(function, 1, 1, 1, 64, 1, 1, 0, 0, arguments, nullptr));
  HIP(hipDeviceSynchronize());
}

std::unique_ptr<Buffer<int>> freed_at_exit;

void leaks_a_little() {
  void *memory;
  hipStream_t stream;
  HIP(hipMalloc(&memory, 5000));
  HIP(hipDeviceReset());
  HIP(hipStreamCreate(&stream));
  HIP(hipMallocAsync(&memory, 6000, stream));
  HIP(hipFreeAsync(memory, stream));
  freed_at_exit.reset(new Buffer<int>(64));
  one_wave_sums<<<1, 1>>>(freed_at_exit->data);
  for (int i = 0; i < 3; i++) unwritten(100);  // leak
  HIP(hipMallocManaged(&memory, 70));  // leak
}

void all_that_is_right() {
  rotate<<<3, 256>>>(zeros(256), 256, true);
  rotate<<<1, 256>>>(counting(256), 64, true);
  histogram<<<1, 256>>>(unwritten(4), true, true);
  smooth<<<1, 128>>>(unwritten<float>(128), 100, true);
  same_value<<<2, 128>>>(unwritten(1), unwritten<char>(256));
  compact<<<1, 128>>>(unwritten(128), true, true);
  tree_sum<<<1, 128>>>(unwritten<float>(1), 100, true);
  sum_of_waves<<<1, 256>>>(unwritten(1), 4);
  narrow_atomics<<<1, 192>>>(zeros<unsigned char>(5));
  take_turns<<<4, 64>>>(zeros(1), zeros(5));
  set_bits<<<1, 64>>>(unwritten<Bits>(64));
  chain<<<4, 64>>>(zeros(4), zeros(5));
  early_return<<<1, 192>>>(unwritten(64));
  locked<<<6, 128>>>(zeros(1), zeros(1));
  last_one_sums<<<6, 128>>>(unwritten(6 * 128), zeros<unsigned>(1), zeros(1));
  for (unsigned giver : {0, 64}) hand_over<<<1, 128>>>(unwritten(1), giver);
  float_sums<<<3, 128>>>(zeros<float>(1), zeros<double>(1));
  Line *lines = unwritten<Line>(64);
  fill_lines<<<1, 64>>>(lines);
  copy_lines<<<1, 64>>>(unwritten<Line>(64), lines);
  fill_table<<<1, 100>>>();
  flagged_slots<<<1, 64>>>(unwritten(64), zeros(64), unwritten(64), 1);

  int *values = unwritten(256), *out = unwritten(256), *managed, small[4] = {};
  void *arguments[] = {&values, &out};
  HIP(hipLaunchCooperativeKernel((void *)across_the_grid, dim3(4), dim3(64), arguments, 0, 0));
  HIP(hipMallocManaged(&managed, 64 * sizeof(int)));
  for (int i = 0; i < 64; i++) managed[i] = 0;
  int *filled = unwritten(64), *copied = unwritten(128), *count = unwritten(4);
  HIP(hipMemcpy(count, small, sizeof small, hipMemcpyHostToDevice));
  HIP(hipMemset(filled, 0, 64 * sizeof(int)));
  HIP(hipMemcpy(copied, filled, 64 * sizeof(int), hipMemcpyDeviceToDevice));
  for (int *in : {managed, filled, copied}) count_positive<<<1, 64>>>(in, count);
}

int main(int argc, char **argv) {
  std::map<std::string, void (*)()> cases = {
      {"right", all_that_is_right},
      {"read-early", [] { rotate<<<1, 256>>>(counting(256), 64, false); }},
      {"read-late", [] { rotate<<<1, 256>>>(counting(256), -64, false); }},
      {"overwritten", [] { reuse<<<1, 128>>>(zeros(128)); }},
      {"one-wave", [] { one_wave_sums<<<1, 64>>>(zeros(1)); }},
      {"between-blocks", [] { shift_in_place<<<2, 128>>>(zeros(257)); }},
      {"unfinished-sums", [] { histogram<<<1, 256>>>(zeros(4), true, false); }},
      {"uncleared-bins", [] { histogram<<<1, 256>>>(zeros(4), false, true); }},
      {"short-copy", [] {
         int *in = unwritten(64);
         HIP(hipMemset(in, 0, 64));
         count_positive<<<1, 64>>>(in, zeros(1));
       }},
      {"no-halo", [] { smooth<<<1, 128>>>(zeros<float>(128), 128, false); }},
      {"late-zero", [] { compact<<<1, 128>>>(zeros(128), false, true); }},
      {"early-list", [] { compact<<<1, 128>>>(zeros(128), true, false); }},
      {"narrow-tile", [] { halves<<<1, 128>>>(zeros<int2>(128)); }},
      {"short-tree", [] { tree_sum<<<1, 128>>>(zeros<float>(1), 100, false); }},
      {"idle-lanes", [] { sum_of_waves<<<1, 256>>>(zeros(1), 64); }},
      {"short-vector", [] {
         float4 *in = unwritten<float4>(64);
         HIP(hipMemset(in, 0, 254 * sizeof(float)));
         sum_of_four<<<1, 64>>>(zeros<float>(64), in);
       }},
      {"unset-bits", [] { get_bits<<<1, 64>>>(zeros(64), unwritten<Bits>(64)); }},
      {"after-unlock", [] { unlocks_early<<<2, 1>>>(zeros(1), zeros(1)); }},
      {"late-clear", [] { any_is_set<<<1, 128>>>(zeros(1)); }},
      {"atomic-sum", [] { atomic_sum<<<1, 64>>>(zeros(1)); }},
      {"empty-slots", [] { flagged_slots<<<1, 64>>>(zeros(64), zeros(64), unwritten(64), 0); }},
      {"no-wait", [] { one_wave_sums<<<1, 64>>>(zeros(1)); exit(0); }},
      {"left-running", [] { waits_for<<<1, 1>>>(zeros(1)); exit(0); }},
      {"named", [] { count_in_table<<<2, 1>>>(); }},
      {"two-buffers", [] {
         count_positive<<<1, 64>>>(unwritten(64), zeros(1));  // two-buffers
         count_positive<<<1, 64>>>(unwritten(64), zeros(1));  // two-buffers
       }},
      {"mixed-rows", [] { whole_rows_then_a_word<<<1, 128>>>(zeros(256)); }},
      {"huge", [] { touch_pages<<<600, 256>>>(unwritten<char>(600ul << 20)); }},
      {"leak", leaks_a_little},
      {"worker", [] { one_wave_sums<<<1, 64>>>(zeros(1)); HIP(hipDeviceSynchronize()); _exit(0); }},
      {"variable", [] { fill_table<<<1, 101>>>(); }},
      {"hiprtc", compiled_at_run_time},
  };
  for (int i = 1; i < argc; i++) {
    cases.at(argv[i])();
    HIP(hipDeviceSynchronize());
    printf("%s ran\n", argv[i]);
  }
}
