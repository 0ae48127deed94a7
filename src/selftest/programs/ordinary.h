// What ordinary programs use: the maths library, half precision, atomics and shuffles. The host checks each result.
// Each header is read in only one of the two passes, which keeps the build short.
#if __HIP_DEVICE_COMPILE__
#include <hip/hip_complex.h>
#include <hip/hip_fp16.h>
#else
// Only to see that they compile.
#include <cinttypes>
#if __has_include(<hip/hip_cooperative_groups.h>)
#include <hip/hip_cooperative_groups.h>
#endif
#if __has_include(<hip/hip_bfloat16.h>)
#include <hip/hip_bfloat16.h>
static_assert(sizeof(hip_bfloat16) == 2, "hip_bfloat16.h defines it");
#endif
#if HIP_VERSION_MAJOR >= 6 && __has_include(<hip/hip_bf16.h>)
#include <hip/hip_bf16.h>
#endif
#if HIP_VERSION_MAJOR >= 6 && __has_include(<hip/hip_math_constants.h>)
#include <hip/hip_math_constants.h>
// Each constant is there in both precisions, so one checks the other.
#define TWINS(name) \
  static_assert(HIP_##name##_F == (float)HIP_##name, "amd_hip_math_constants.h has a wrong HIP_" #name);
TWINS(PI) TWINS(PIO2) TWINS(PIO4) TWINS(3PIO4) TWINS(2_OVER_PI) TWINS(SQRT_TWO) TWINS(SQRT_HALF) TWINS(THIRD)
TWINS(L2E) TWINS(L2T) TWINS(LG2) TWINS(LGE) TWINS(LN2) TWINS(LNT) TWINS(LNPI)
#endif
#ifdef __SSE2__
#include <emmintrin.h>
#endif
#endif

#include <cfloat>
#include <cmath>

#include "report.h"

static const int THREADS = 64;

// Each as the device and the host both spell it.
#define EACH_FLOAT(F) F(sinf(x)) F(expf(x)) F(logf(x)) F(sqrtf(x)) F(tanhf(x)) F(powf(x, y)) F(hypotf(x, y))
#define EACH_DOUBLE(F) F(exp(x)) F(sqrt(x))
#define PLUS_ONE(call) +1

static const float ARGUMENTS[][2] = {
    {0.5f, 2}, {1.75f, -3}, {7.25f, 0.5f}, {0.015625f, 1.5f},
#if !__FINITE_MATH_ONLY__ && !defined(__CLANG_GPU_APPROX_TRANSCENDENTALS__)
    {-2.5f, 3}, {0, 0}, {-0.0f, -1}, {INFINITY, NAN}, {-INFINITY, 3}, {NAN, 0}, {1, NAN}, {-90, 2}, {3e30f, 4e30f},
#endif
};
static const int PAIRS = sizeof ARGUMENTS / sizeof ARGUMENTS[0];

struct Ordinary {
  struct {
    float x, y, floats[EACH_FLOAT(PLUS_ONE)];
    double doubles[EACH_DOUBLE(PLUS_ONE)];
    float half, halves, complex;
    int shuffled, mirrored, voters;
  } of[THREADS];
  float smallest, float_sum;
  double double_sum;
  int sum, greatest, shared_sum;
};

__global__ void ordinary(Ordinary *all) {
#if __HIP_DEVICE_COMPILE__
  __shared__ int shared_sum;
  int t = threadIdx.x, slot = 0;
  auto &mine = all->of[t];
#define STORE(call) results[slot++] = call;
  {
    float x = mine.x, y = mine.y, *results = mine.floats;
    EACH_FLOAT(STORE)
  }
  {
    double x = mine.x, *results = mine.doubles;
    slot = 0;
    EACH_DOUBLE(STORE)
  }
  __half h = __float2half(t), quarter = __float2half(0.25f);
  mine.half = __half2float(__hfma(h, quarter, h));
  mine.halves = __high2float(__hmul2(__halves2half2(quarter, h), __halves2half2(h, quarter)));
  mine.complex = hipCimagf(hipCmulf(make_hipFloatComplex(t, 1), make_hipFloatComplex(2, 3)));
  mine.shuffled = __shfl(t, (t + 5) % 32, 32);
  mine.mirrored = __shfl_xor(t, warpSize - 1) + t % warpSize - t / warpSize * warpSize - warpSize;
  mine.voters = __popcll(__ballot(t % 4 == 0)) * 4 - warpSize;

  if (t == 0) shared_sum = 0;
  __syncthreads();
  atomicAdd(&shared_sum, t);
  atomicAdd(&all->sum, t);
  atomicMax(&all->greatest, t);
  atomicAdd(&all->float_sum, t * 0.5f);
  atomicAdd(&all->double_sum, t * 0.25);
  __syncthreads();
  if (t == 0) all->shared_sum = shared_sum, all->smallest *= 0.5f;
#endif
}

// The rest runs once, on the host, and optimising it would only slow the build.
#pragma clang optimize off

static Ordinary ordinary_input() {
  Ordinary all = {};
  for (int t = 0; t < THREADS; t++) all.of[t].x = ARGUMENTS[t % PAIRS][0], all.of[t].y = ARGUMENTS[t % PAIRS][1];
  all.smallest = FLT_MIN;
  return all;
}

// `error` is relative, and `floor` is absolute.
static bool is_near(double got, double wanted, double error, double floor) {
  if (wanted != wanted) return got != got;
  return got == wanted || (!std::isinf(wanted) && fabs(got - wanted) <= error * fabs(wanted) + floor);
}

// Reports the first wrong result.
static void check_ordinary(const Ordinary &all, int device) {
  // A build may ask for the smallest numbers to become zero, and the hardware then does so too.
  double floor = all.smallest == 0 ? FLT_MIN : FLT_MIN / 1e5, got, wanted;
#define MATHS(call)                                                                                              \
  if (got = results[slot++], wanted = call, !is_near(got, wanted, error, floor))                                 \
    return (void)REPORT("maths %d %s is %.9g, not %.9g, for x = %g and y = %g", device, #call, got, wanted, x, y);
#define EXACTLY(what, got, wanted) \
  if ((got) != (wanted)) return (void)REPORT("wrong %d %s gives %g, not %g", device, what, 1.0 * (got), 1.0 * (wanted))
  for (int t = 0; t < THREADS; t++) {
    auto &mine = all.of[t];
    int slot = 0;
    {
      float x = mine.x, y = mine.y, error = 1e-4f;
      const float *results = mine.floats;
      EACH_FLOAT(MATHS)
    }
    {
      double x = mine.x, y = mine.y, error = 1e-7;
      const double *results = mine.doubles;
      slot = 0;
      EACH_DOUBLE(MATHS)
    }
    EXACTLY("__hfma", mine.half, t * 1.25f);
    EXACTLY("__hmul2", mine.halves, t * 0.25f);
    EXACTLY("hipCmulf", mine.complex, 3 * t + 2);
    EXACTLY("__shfl", mine.shuffled, t / 32 * 32 + (t + 5) % 32);
    EXACTLY("__shfl_xor", mine.mirrored, -1);
    EXACTLY("__ballot", mine.voters, 0);
  }
  int sum = THREADS * (THREADS - 1) / 2;
  EXACTLY("atomicAdd in shared memory", all.shared_sum, sum);
  EXACTLY("atomicAdd", all.sum, sum);
  EXACTLY("atomicMax", all.greatest, THREADS - 1);
  EXACTLY("atomicAdd of floats", all.float_sum, sum * 0.5f);
  EXACTLY("atomicAdd of doubles", all.double_sum, sum * 0.25);
}
