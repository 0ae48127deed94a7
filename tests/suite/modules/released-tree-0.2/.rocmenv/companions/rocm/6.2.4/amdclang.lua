-- rocmenv-stamp 1 9c17ac2a27585cce
-- Written by rocmenv, which leaves this file alone once it is edited.
help("ROCm's C, C++ and Fortran compilers, for rocm/6.2.4.")
whatis("Version: 6.2.4")
whatis("Description: ROCm's C, C++ and Fortran compilers")
family("compiler")
prereq("rocm/6.2.4")
setenv("CXX", "/srv/opt/rocm-6.2.4/lib/llvm/bin/clang++")
prepend_path("PATH", "/srv/opt/rocm-6.2.4/lib/llvm/bin")
