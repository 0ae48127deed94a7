"""sample-rocblas-cases.py ALL SOME COUNT: copies COUNT small GEMM cases of each function and type from rocblas-test's data.

The whole file holds 1.5 million cases, and rocblas-test takes a minute just to list them.
"""

import collections
import mmap
import random
import struct
import sys

# Offsets in rocBLAS 7.2's `Arguments`.
SIZE, CATEGORY, SIDES, LEADING, BATCHES, TYPES = 576, 128, 344, 384, 432, 480

with open(sys.argv[1], "rb") as file:
    data = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
start = data.find(b"ROCblas\0") + 8
assert start == 8 + SIZE + 8, "the layout of a case has changed"

kinds = collections.defaultdict(list)
for at in range(start, len(data), SIZE):
    function = data[at : at + 64].split(b"\0")[0]
    if function.split(b"_")[0] != b"gemm" or b"bad_arg" in function or b"solutions" in function:
        continue
    m, n, k = struct.unpack_from("3q", data, at + SIDES)
    (batches,) = struct.unpack_from("q", data, at + BATCHES)
    is_small = min(m, n, k, batches) > 0 and m * n * k * batches <= 2e7 and batches < 300
    is_small = is_small and max(m, n, k, *struct.unpack_from("4q", data, at + LEADING)) < 5000
    if is_small and data[at + CATEGORY : at + CATEGORY + 5] in (b"quick", b"pre_c"):
        kinds[function, data[at + TYPES : at + TYPES + 20]].append(at)

random.seed(0)
chosen = sorted(at for cases in kinds.values() for at in random.sample(cases, min(int(sys.argv[3]), len(cases))))
with open(sys.argv[2], "wb") as file:
    file.write(data[:start] + b"".join(data[at : at + SIZE] for at in chosen))
