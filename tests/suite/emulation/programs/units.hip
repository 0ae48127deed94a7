// Blocks that each need all of a compute unit's shared memory are never on one unit at once, and use all four.
#include "check.h"

__global__ void occupy(unsigned *tenants, unsigned *visits, unsigned *clashes) {
  unsigned unit = __smid();
  if (atomicAdd(&tenants[unit], 1) != 0) atomicAdd(clashes, 1);
  atomicAdd(&visits[unit], 1);
  // The first four wait for each other.
  atomicAdd(&clashes[1], 1);
  while (atomicAdd(&clashes[1], 0) < 4) {}
  for (int i = 0; i < 50; i++) __builtin_amdgcn_s_sleep(1);
  atomicSub(&tenants[unit], 1);
}

int main() {
  Buffer<unsigned> tenants(4), visits(4), clashes(2);
  occupy<<<24, 1, 65536>>>(tenants.data, visits.data, clashes.data);
  REQUIRE(clashes.read()[0] == 0);
  for (unsigned count : visits.read()) REQUIRE(count > 0);
  puts("each unit held one block at a time");
}
