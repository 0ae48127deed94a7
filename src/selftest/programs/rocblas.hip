// rocblas LIBRARY: multiplies matrices with that rocBLAS on the first GPU, and checks every element.
// It declares its functions itself, since a stack may have the library without its headers.
#include <dlfcn.h>
#include <hip/hip_runtime.h>

#include "report.h"

// No tile divides these. The elements are small integers, so every sum is exact.
enum { M = 70, N = 45, K = 37, NOT_TRANSPOSED = 111 };

static void *library;

static void require(bool holds, const char *what, const char *why) {
  if (holds) return;
  fprintf(stderr, "error: %s: %s\n", what, why);
  exit(1);
}

static void check(hipError_t status, const char *what) { require(status == hipSuccess, what, hipGetErrorName(status)); }

static void *function(const char *name) {
  void *address = dlsym(library, name);
  require(address, name, "the library has no such function");
  return address;
}

static void check_rocblas(int status, const char *what) {
  require(status == 0, what, ((const char *(*)(int))function("rocblas_status_to_string"))(status));
}

template <class T> static void multiply(void *handle, const char *name) {
  static struct Matrices { T a[M * K], b[K * N], c[M * N]; } host;
  for (int i = 0; i < M * K; i++) host.a[i] = i % 11 - 5;
  for (int i = 0; i < K * N; i++) host.b[i] = i % 13 - 6;
  for (int i = 0; i < M * N; i++) host.c[i] = i % 7;
  Matrices *device;
  check(hipMalloc((void **)&device, sizeof host), "hipMalloc");
  check(hipMemcpy(device, &host, sizeof host, hipMemcpyHostToDevice), "hipMemcpy");

  typedef int Gemm(void *, int, int, int, int, int, const T *, const T *, int, const T *, int, const T *, T *, int);
  const T alpha = 2, beta = 3;
  Gemm *gemm = (Gemm *)function(name);
  check_rocblas(gemm(handle, NOT_TRANSPOSED, NOT_TRANSPOSED, M, N, K, &alpha, device->a, M, device->b, K, &beta, device->c, M), name);
  check(hipMemcpy(host.c, device->c, sizeof host.c, hipMemcpyDeviceToHost), name);

  int wrong = 0;
  for (int i = 0; i < M * N; i++) {
    T sum = 0;
    for (int k = 0; k < K; k++) sum += host.a[i % M + k * M] * host.b[k + i / M * K];
    wrong += host.c[i] != alpha * sum + beta * (i % 7);
  }
  printf("%s: %d of %d wrong\n", name, wrong, M * N);
}

int main(int, char **argv) {
  library = dlopen(argv[1], RTLD_NOW);
  if (!library) require(false, "cannot load rocBLAS", dlerror());
  report_libraries();
  void *handle;
  check_rocblas(((int (*)(void **))function("rocblas_create_handle"))(&handle), "rocblas_create_handle");
  multiply<float>(handle, "rocblas_sgemm");
  multiply<double>(handle, "rocblas_dgemm");
}
