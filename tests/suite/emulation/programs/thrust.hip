// A sort, a scan and a reduction by AMD's rocThrust and rocPRIM, against the standard library's.
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "check.h"

int main() {
  std::vector<unsigned> host(100003);
  std::generate(host.begin(), host.end(), std::mt19937(1));
  thrust::device_vector<unsigned> device(host.begin(), host.end());
  auto agree = [&] { return std::equal(host.begin(), host.end(), thrust::host_vector<unsigned>(device).begin()); };

  REQUIRE(thrust::reduce(device.begin(), device.end()) == std::accumulate(host.begin(), host.end(), 0u));
  thrust::sort(device.begin(), device.end());
  std::sort(host.begin(), host.end());
  REQUIRE(agree());
  thrust::inclusive_scan(device.begin(), device.end(), device.begin());
  std::partial_sum(host.begin(), host.end(), host.begin());
  REQUIRE(agree());

  // A value too wide to share a word with its flag makes the scan load slots that nothing wrote.
  thrust::device_vector<int> keys(9001, 1), key(1);
  thrust::device_vector<double> values(9001, 1), sum(1);
  thrust::reduce_by_key(keys.begin(), keys.end(), values.begin(), key.begin(), sum.begin());
  REQUIRE(sum[0] == 9001);
  puts("sorted, scanned and reduced");
}
