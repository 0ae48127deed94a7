//! The emulator's library is loaded into the user's programs, so it must do with RHEL 8's C library.

use super::*;
use crate::support::release::release_binary;

/// Its loader runs a program on that C library, and binds every symbol at the start.
const ON_OLD_GLIBC: &str = r#"on_old_glibc() {
    LD_BIND_NOW=1 "$GLIBC/lib64/ld-2.28.so" --library-path "$GLIBC/lib64:${LD_LIBRARY_PATH-}" "$@"
}; export -f on_old_glibc"#;

const KERNEL: &str = r#"#include <gnu/libc-version.h>
#include <hip/hip_runtime.h>
#include <stdio.h>

__global__ void roots(float *out) { out[blockIdx.x * 64 + threadIdx.x] = sqrtf(blockIdx.x * 64 + threadIdx.x); }

int main() {
  float *out;
  if (hipMallocManaged(&out, 4096 * sizeof *out) != hipSuccess) return 1;
  roots<<<64, 64>>>(out);
  if (hipDeviceSynchronize() != hipSuccess) return 1;
  printf("%g on glibc %s\n", out[3969], gnu_get_libc_version());
}
"#;

fn sandbox() -> Sandbox {
    let mut sandbox = Sandbox::with_real_stacks(&["hybrid"]);
    sandbox.install(release_binary());
    sandbox.var("GLIBC", lab::part("glibc-2.28"));
    sandbox
}

/// conda-forge builds its ROCm for a C library that is older still.
#[test(NeedsTheRelease)]
fn a_kernel_runs_on_glibc_2_28() {
    let sandbox = sandbox();
    sandbox.write("roots.hip", KERNEL);
    let script = format!(
        r#"{ON_OLD_GLIBC}; eval "$(rocmenv activate 6.3 --arch gfx90a)"
        "$HIP_CLANG_PATH/clang++" --offload-arch=gfx90a -O2 -fPIC -c roots.hip
        gcc --sysroot "$GLIBC" -B "$GLIBC/usr/lib64" -L "$GLIBC/lib64" -L "$GLIBC/usr/lib64" \
            roots.o -L "$ROCM_PATH/lib" -lamdhip64 -o roots
        rocmenv exec current --emulate -- bash -c 'on_old_glibc ./roots'"#
    );
    assert_eq!(sandbox.bash(&script).ok().stdout, "63 on glibc 2.28\n");
}

#[test(NeedsTheRelease)]
fn a_library_that_needs_a_later_glibc_would_be_noticed() {
    let sandbox = sandbox();
    // Like the emulator's, this library records no version of the symbol.
    sandbox.write("later.c", "int gettid(void); int unused(void) { return gettid(); }");
    let script = format!("{ON_OLD_GLIBC}; gcc -shared -nostdlib -fPIC later.c -o later.so");
    let getconf = r#"on_old_glibc "$GLIBC/usr/bin/getconf" GNU_LIBC_VERSION"#;
    sandbox.bash(&format!("{script}; {getconf}")).ok().prints("glibc 2.28");
    sandbox.bash(&format!("{script}; LD_PRELOAD=./later.so {getconf}")).exits(127).says("undefined symbol: gettid");
}
