# shellcheck shell=bash disable=SC2154
# Installs the compiler and the old glibc that releases are built with.

toolchain=$cache_folder/toolchain-gcc13-glibc2.17

require_toolchain() (
  claim_cache_folder
  exec 9<"$cache_folder"
  flock 9
  [[ ! -e $toolchain/complete ]] || exit 0
  command -v micromamba >/dev/null ||
    die "micromamba is not on PATH. Install it, or run cpack in the folder of scripts/build," \
      "for packages that need this machine's glibc"
  say "installing the compiler in $toolchain"
  rm -rf "$toolchain"
  micromamba create -y -q -p "$toolchain" -c conda-forge gxx_impl_linux-64=13 sysroot_linux-64=2.17 >/dev/null

  # As it comes, it has every program look for libraries in the toolchain's folder.
  sed -i -E 's,-rpath +[^}]*/lib\b,,' "$toolchain"/lib/gcc/*/*/specs
  touch "$toolchain/complete"
)
