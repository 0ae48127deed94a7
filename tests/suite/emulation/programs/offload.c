// A sum on the GPU, by OpenMP or by OpenACC. It fails if the loop fell back to the host.
#include <stdio.h>
#ifdef _OPENACC
#include <openacc.h>
#define ON_GPU acc_on_device(acc_device_radeon)
#else
#include <omp.h>
#define ON_GPU !omp_is_initial_device()
#endif

int main(void) {
  long sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
#pragma acc parallel loop reduction(+ : sum)
  for (int i = 1; i <= 1000; i++) sum += ON_GPU ? i : 0;
  printf("sum %ld\n", sum);
  return sum != 500500;
}
