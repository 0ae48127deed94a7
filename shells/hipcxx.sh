# shellcheck shell=sh disable=SC2154
# The compiler of a stack with no hipcc: clang, with the targets and the runtime that hipcc would add.

builds_hip=false links=true has_target=false
for argument; do
  case $argument in
    hip | -xhip | *.hip | --hip-link) builds_hip=true ;;
    -c | -S | -E | -M | -MM | -fsyntax-only | --*-device-only | --version | -print-* | --print-* | -dump*) links=false ;;
    # A response file may name targets too.
    --offload-arch=* | --cuda-gpu-arch=* | @*) has_target=true ;;
  esac
done

# Without a target, clang silently builds for gfx906.
if $builds_hip && ! $has_target; then
  targets=${HCC_AMDGPU_TARGET:+$HCC_AMDGPU_TARGET,}
  while [ -n "$targets" ]; do
    set -- "--offload-arch=${targets%%,*}" "$@"
    targets=${targets#*,}
  done
fi
# With no input, as in `-v`, clang must not be asked to link.
for argument; do
  case $argument in
    -*) ;;
    *) if $links; then exec "$clang" --hip-link "$@"; fi ;;
  esac
done
exec "$clang" "$@"
