# shellcheck shell=bash
# Lays out the ROCm and LLVM of the root `$system` as AMD's builds do. Sourced after common.sh and components.sh.
# shellcheck disable=SC2154,SC2164 # the caller sets the variables, and `set -e`

release=$(sed -En 's/^libamdhip64-dev\S*\t([0-9]+\.[0-9]+\.[0-9]+).*/\1/p' "$system/packages.tsv")
llvm=$(sed -En 's/^rocm-device-libs-([0-9]+)\t.*/\1/p' "$system/packages.tsv")
[[ -n $release && -n $llvm ]] || die "$system/packages.tsv does not give the versions of HIP and its LLVM"
# The compiler may be newer than the bitcode.
clang=${clang-$llvm}
compilers=(amdclang amdclang++ amdlld)
programs=(hipcc hipconfig rocminfo rocm_agent_enumerator)

# Sets `root` to a copy of `latest` that has no ROCm and no LLVM.
start_root() {
  root=$lab/$1
  start_afresh "$1"
  cp -al "$lab/latest/." "$root"
  (
    cd "$root"
    cat var/lib/packages/{hip,roc,clang,lld,llvm,lib{amd,hip,hsa,roc,clang,llvm}}*.list | grep -v '/$' | xargs -d '\n' rm -f
    find usr/include usr/lib usr/share -type d -empty -delete
  )
  chroot "$root" /usr/sbin/ldconfig
}

# alternative LINK NAME TARGET, all as seen inside the root.
alternative() {
  mkdir -p "$root/etc/alternatives"
  ln -s "$3" "$root/etc/alternatives/$2"
  ln -s "/etc/alternatives/$2" "$root$1"
}

# search_from FOLDER SEARCH_PATH [--force-rpath]: where the programs and libraries in FOLDER look for libraries.
search_from() {
  local file
  for file in "$1"/*; do
    if [[ -f $file && ! -L $file && $(head -c 4 "$file") == $'\x7fELF' ]]; then
      patchelf "${@:3}" --set-rpath "$2" "$file"
    fi
  done
}

# put_stack PREFIX [--force-rpath]: what AMD's packages and TheRock have in common.
# shellcheck disable=SC2016 # the loader expands $ORIGIN
put_stack() {
  local prefix=$1 component name
  for component in hip hsa comgr rocminfo; do "put_$component" "$prefix"; done
  put_cmake "$prefix" hiprtc
  copy_into "$prefix/lib" "$libraries"/lib{amdocl64,roctx64}.so*
  copy_into "$prefix/include" "$system/usr/include/roctracer"
  put_llvm "$prefix/lib/llvm" "$clang"
  cp -an "$system/usr/lib/llvm-$llvm/lib/clang/$llvm/amdgcn" "$prefix/lib/llvm/lib/clang/$clang/"
  put_bitcode_cmake "$prefix" "$system/usr/lib/llvm-$llvm/lib/cmake/AMDDeviceLibs"
  copy_into "$prefix/lib/llvm/lib" "$libraries"/libclang-cpp.so.*

  search_from "$prefix/lib" '$ORIGIN:$ORIGIN/llvm/lib:$ORIGIN/rocm_sysdeps/lib:$ORIGIN/..' "${@:2}"
  for name in bin lib/llvm/bin lib/llvm/lib; do search_from "$prefix/$name" '$ORIGIN/../lib' "${@:2}"; done
  cp -al "$libraries"/libLLVM.so.* "$prefix/lib/llvm/lib"

  cc -o "$prefix/lib/llvm/bin/amdllvm" "$here/forward.c"
  for name in "${compilers[@]}"; do
    ln -s amdllvm "$prefix/lib/llvm/bin/$name"
    ln -s "../lib/llvm/bin/$name" "$prefix/bin/$name"
  done
  ln -s lib/llvm "$prefix/llvm"
  # AMD's hipcc looks for clang in lib/llvm; Debian's is patched to look here.
  ln -s llvm "$prefix/lib/llvm-$llvm"
}

put_clang_settings() {
  local name
  printf '%s\n' -Wl,--enable-new-dtags "--rocm-path='<CFGDIR>/../../..'" -frtlib-add-rpath >"$1/lib/llvm/bin/rocm.cfg"
  for name in clang clang++ "clang-$clang"; do echo @rocm.cfg >"$1/lib/llvm/bin/$name.cfg"; done
}

# TheRock ships its own libdrm under another name.
# shellcheck disable=SC2016 # the loader expands $ORIGIN
put_sysdeps() {
  local folder=$1/lib/rocm_sysdeps/lib name renamed=()
  mkdir -p "$folder"
  for name in drm.so.2 drm_amdgpu.so.1; do
    cp -L "$libraries/lib$name" "$folder/librocm_sysdeps_$name"
    patchelf --set-soname "librocm_sysdeps_$name" "$folder/librocm_sysdeps_$name"
    renamed+=(--replace-needed "lib$name" "librocm_sysdeps_$name")
  done
  patchelf "${renamed[@]}" "$folder/librocm_sysdeps_drm_amdgpu.so.1" "$(realpath "$1/lib/libhsa-runtime64.so")"
  search_from "$folder" '$ORIGIN'
}

# A launcher picks the debugger whose Python is installed. None of these is.
put_rocgdb() {
  local minor
  # shellcheck disable=SC2016 # the launcher's own words
  printf '#!/bin/sh\nexec "$0-pynone" "$@"\n' >"$1/bin/rocgdb"
  chmod 755 "$1/bin/rocgdb"
  cp "$system/usr/bin/true" "$1/bin/rocgdb-pynone"
  for minor in 10 11 12; do
    patchelf --add-needed "libpython3.$minor.so.1.0" --output "$1/bin/rocgdb-py3.$minor" "$1/bin/rocgdb-pynone"
    chmod 755 "$1/bin/rocgdb-py3.$minor"
  done
}

# put_therock PREFIX VERSION PACKAGE_VERSION [--force-rpath]
put_therock() {
  local prefix=$1
  put_stack "$prefix" "${@:4}"
  put_sysdeps "$prefix"
  put_rocgdb "$prefix"
  mv "$prefix/lib/llvm/lib/clang/$clang/amdgcn" "$prefix/lib/llvm/"
  ln -s lib/llvm/amdgcn "$prefix/amdgcn"
  mkdir -p "$prefix"/{.info,lib/opencl,share/therock}
  mv "$prefix"/lib/libamdocl64.so* "$prefix/lib/opencl/"
  copy_into "$prefix/lib" "$libraries"/libOpenCL.so*
  echo "$2" >"$prefix/.info/version"
  echo "{\"rocm_version\": \"$2\", \"rocm_package_version\": \"$3\"}" >"$prefix/share/therock/therock_manifest.json"
}

# install_core VERSION: TheRock's packages. Sets `core` to their prefix, as seen inside the root.
install_core() {
  local name
  core=/opt/rocm/core-${1%.*}
  put_therock "$root$core" "$1" "$1" --force-rpath
  for name in core "core-${1%%.*}"; do alternative "/opt/rocm/$name" "$name" "$core"; done
  for name in bin lib include llvm amdgcn share; do alternative "/opt/rocm/$name" "rocm-$name" "$core/$name"; done
  for name in "${programs[@]}" "${compilers[@]}" rocgdb; do alternative "/usr/bin/$name" "$name" "$core/bin/$name"; done
}
