// rocBLAS's products in each type, at sizes that end inside a tile, against the host's. The elements are small
// integers, so every sum is exact. Matrices are allocated to the byte, so that a stray access is a fault.
#include <rocblas/rocblas.h>

#include "check.h"

struct Brain {
  uint16_t bits;
  Brain(float value = 0) : bits(__builtin_bit_cast(uint32_t, value) >> 16) {}
  operator float() const { return __builtin_bit_cast(float, uint32_t(bits) << 16); }
};

rocblas_handle handle;

template <class In, class Out, class Sum>
void compare(rocblas_datatype in, rocblas_datatype out, rocblas_datatype sum, int m, int n, int k, bool a_turned, bool b_turned) {
  const int batches = 2;
  std::vector<In> a(batches * m * k), b(batches * k * n);
  std::vector<Out> c(batches * m * n);
  for (In &value : a) value = rand() % 3 - 1;
  for (In &value : b) value = rand() % 3 - 1;
  for (Out &value : c) value = rand() % 9;
  Buffer<In> x(a), y(b);
  Buffer<Out> z(c);
  Sum alpha = 2, beta = -1;
  auto operation = [](bool turned) { return turned ? rocblas_operation_transpose : rocblas_operation_none; };
  REQUIRE(rocblas_gemm_strided_batched_ex(handle, operation(a_turned), operation(b_turned), m, n, k, &alpha, x.data, in,
                                          a_turned ? k : m, m * k, y.data, in, b_turned ? n : k, k * n, &beta, z.data, out,
                                          m, m * n, z.data, out, m, m * n, batches, sum, rocblas_gemm_algo_standard, 0,
                                          0) == rocblas_status_success);
  std::vector<Out> got = z.read();
  for (int at = 0; at < batches * m * n; at++) {
    int i = at % m, j = at / m % n, batch = at / m / n;
    float total = 0;
    for (int l = 0; l < k; l++)
      total += float(a[batch * m * k + (a_turned ? l + i * k : i + l * m)]) * float(b[batch * k * n + (b_turned ? j + l * n : l + j * k)]);
    if (float(got[at]) == 2 * total - float(c[at])) continue;
    printf("type %d, %d by %d by %d, turned %d %d: element %d is %g\n", in, m, n, k, a_turned, b_turned, at, float(got[at]));
    exit(1);
  }
}

// The result goes below an operand in one matrix, as in a blocked factorisation, so a whole tile of that covers both.
void within_one_matrix() {
  using Complex = rocblas_float_complex;
  const int block = 32, size = 192;
  Buffer<Complex> a(std::vector<Complex>(size * size, 1)), x(std::vector<Complex>(size * size, 1));
  Complex one = 1, zero = 0;
  REQUIRE(rocblas_cgemm(handle, rocblas_operation_none, rocblas_operation_none, block, size, block, &one, a.data, size,
                        x.data, size, &zero, x.data + block, size) == rocblas_status_success);
  REQUIRE(x.read()[block] == Complex(block));
}

int main() {
  REQUIRE(rocblas_create_handle(&handle) == rocblas_status_success);
  within_one_matrix();
  const rocblas_datatype F64 = rocblas_datatype_f64_r, F32 = rocblas_datatype_f32_r, F16 = rocblas_datatype_f16_r,
                         BF16 = rocblas_datatype_bf16_r, I8 = rocblas_datatype_i8_r, I32 = rocblas_datatype_i32_r;
  const int sizes[][3] = {{1, 3, 5}, {33, 31, 35}, {129, 70, 101}};
  for (auto [m, n, k] : sizes)
    for (int turned : {0, 3}) {
      compare<double, double, double>(F64, F64, F64, m, n, k, turned & 1, turned & 2);
      compare<float, float, float>(F32, F32, F32, m, n, k, turned & 1, turned & 2);
      compare<_Float16, _Float16, float>(F16, F16, F32, m, n, k, turned & 1, turned & 2);
      compare<Brain, Brain, float>(BF16, BF16, F32, m, n, k, turned & 1, turned & 2);
      compare<int8_t, int, int>(I8, I32, I32, m, n, k, turned & 1, turned & 2);
    }
  puts("device and host agree");
}
