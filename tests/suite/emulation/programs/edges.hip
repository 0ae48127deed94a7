// IEEE operations on the device and on the host, for every pair of values that lie at the edges of their format:
// around powers of two, at ties, among the denormals and next to overflow. Build it with -ffp-contract=off.
#include <cmath>
#include <cstdint>
#include <cstring>

#include "check.h"

#define BOTH __host__ __device__
constexpr int RESULTS = 8;

template <class T, class Narrow> BOTH void evaluate(T a, T b, T *out) {
  T sum = a + b, product = a * b;
  T results[RESULTS] = {sum, product, a / b, std::fma(a, b, -product), std::fma(a, b, a), std::sqrt(std::fabs(sum)),
                        T(Narrow(sum)), std::rint(sum)};
  for (int i = 0; i < RESULTS; i++) out[i] = results[i];
}

template <class T, class Narrow> __global__ void evaluate_all(const T *values, T *out, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x)
    evaluate<T, Narrow>(values[blockIdx.x], values[i], out + (size_t(blockIdx.x) * count + i) * RESULTS);
}

// `gap` is the difference of exponents from which a GPU scales a division.
template <class T, class Word, class Narrow> int count_wrong(int gap, int narrow_fraction, int narrow_bias) {
  constexpr int FRACTION = std::numeric_limits<T>::digits - 1, BIAS = std::numeric_limits<T>::max_exponent - 1;
  const Word all = (Word(1) << FRACTION) - 1, tie = Word(1) << (FRACTION - narrow_fraction - 1);
  const int powers[] = {0, FRACTION + 1, gap, BIAS - FRACTION - 1, BIAS - 2, narrow_bias, narrow_bias + narrow_fraction};
  std::vector<T> values;
  for (int power : powers)
    for (int exponent : {BIAS - power - 2, BIAS - power - 1, BIAS - power, BIAS + power, BIAS + power + 1, BIAS + power + 2})
      for (Word fraction : {Word(0), Word(1), all, all - 1, all / 2 + 1, all / 3, tie, 3 * tie, all - tie + 1}) {
        Word word = Word(values.size() % 2) << (8 * sizeof(T) - 1) | Word(exponent) << FRACTION | fraction;
        memcpy(&values.emplace_back(), &word, sizeof word);
      }
  values.push_back(INFINITY);

  size_t count = values.size();
  Buffer<T> in(values), out(count * count * RESULTS);
  evaluate_all<T, Narrow><<<count, 128>>>(in.data, out.data, count);
  std::vector<T> got = out.read();
  int wrong = 0;
  for (size_t pair = 0; pair < count * count; pair++) {
    T a = values[pair / count], b = values[pair % count], host[RESULTS], *device = &got[pair * RESULTS];
    evaluate<T, Narrow>(a, b, host);
    for (int i = 0; i < RESULTS; i++)
      if (memcmp(host + i, device + i, sizeof(T)) && !(std::isnan(host[i]) && std::isnan(device[i])) && wrong++ < 20)
        printf("result %d of %a and %a: %a on the host, %a on the device\n", i, a, b, host[i], device[i]);
  }
  return wrong;
}

int main() {
  int wrong = count_wrong<float, uint32_t, _Float16>(96, 10, 15) + count_wrong<double, uint64_t, float>(768, 23, 127);
  REQUIRE(wrong == 0);
  puts("device and host agree");
}
