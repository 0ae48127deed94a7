// emulator_matrices s|d: the best time of a 1024-cubed product in rocBLAS and in OpenBLAS, in milliseconds.
#include <hip/hip_runtime.h>
#include <rocblas/rocblas.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

constexpr int SIDE = 1024, ROUNDS = 3;

template <class T>
using HostGemm = void(const char *, const char *, const int *, const int *, const int *, const T *, const T *,
                      const int *, const T *, const int *, const T *, T *, const int *);
extern "C" HostGemm<float> sgemm_;
extern "C" HostGemm<double> dgemm_;

template <class Work> double best_time(Work work) {
  double best = 1e30;
  for (int round = 0; round < ROUNDS; round++) {
    auto start = std::chrono::steady_clock::now();
    work();
    best = std::min(best, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

// The elements are small integers, so both results are exact.
template <class T, class DeviceGemm> int compare(DeviceGemm on_device, HostGemm<T> *on_host) {
  std::vector<T> a(SIDE * SIDE), b(a), expected(a), result(a);
  for (int i = 0; i < SIDE * SIDE; i++) a[i] = i % 11 - 5, b[i] = i % 13 - 6;
  size_t bytes = a.size() * sizeof(T);
  T *x, *y, *z, one = 1, zero = 0;
  rocblas_handle handle;
  if (rocblas_create_handle(&handle) || hipMalloc(&x, bytes) || hipMalloc(&y, bytes) || hipMalloc(&z, bytes)) return 1;
  if (hipMemcpy(x, a.data(), bytes, hipMemcpyDefault) || hipMemcpy(y, b.data(), bytes, hipMemcpyDefault)) return 1;
  double device = best_time([&] {
    on_device(handle, rocblas_operation_none, rocblas_operation_none, SIDE, SIDE, SIDE, &one, x, SIDE, y, SIDE, &zero, z, SIDE);
    (void)hipDeviceSynchronize();
  });
  double host = best_time(
      [&] { on_host("N", "N", &SIDE, &SIDE, &SIDE, &one, a.data(), &SIDE, b.data(), &SIDE, &zero, expected.data(), &SIDE); });
  printf("%f %f\n", device, host);
  return hipMemcpy(result.data(), z, bytes, hipMemcpyDefault) || result != expected;
}

int main(int, char **argv) {
  return argv[1][0] == 's' ? compare<float>(rocblas_sgemm, sgemm_) : compare<double>(rocblas_dgemm, dgemm_);
}
