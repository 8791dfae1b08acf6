#!/usr/bin/env bash
# Builds libyaksa and libdtpack_preload, and installs them under $DESTDIR$PREFIX. See docs/mpi.md.
set -euo pipefail

usage() { echo "usage: [DESTDIR=DIR] $0 [--target TRIPLE] PREFIX"; }

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cargo=(cargo)
case ${1-} in
  -h | --help)
    usage
    exit
    ;;
  --target)
    cargo=("$repository/scripts/cross" "${2-}")
    shift 2 || shift
    ;;
esac
if (($# != 1)) || [[ -z $1 || $1 == -* ]]; then
  usage >&2
  exit 2
fi
case $1 in
  /*) prefix=$1 ;;
  *) prefix=$PWD/$1 ;;
esac
prefix=${prefix%/}
root=${DESTDIR-}$prefix

# Cargo's report says where the output went, whatever its settings.
report=$("${cargo[@]}" build --release --locked --manifest-path "$repository/Cargo.toml" \
  --package dtpack-capi --package dtpack-preload --message-format json-render-diagnostics)
built() { tr '"' '\n' <<<"$report" | sed -n "/\/lib${2-yaksa}\.$1\$/p"; }
archive=$(built a)
if [[ $(built so) ]]; then
  extension=so versioned=libyaksa.so.0
elif [[ $(built dylib) ]]; then
  extension=dylib versioned=libyaksa.0.dylib
else
  echo "$0: Cargo built neither libyaksa.so nor libyaksa.dylib" >&2
  exit 1
fi
version=$(sed -n 's/^#define YAKSA_VERSION "\(.*\)"/\1/p' "$repository/capi/include/yaksa.h")

install -d "$root/include" "$root/lib/pkgconfig"
install -m 644 "$repository"/capi/include/*.h "$root/include"
install -m 644 "$archive" "$root/lib"
install -m 755 "$(built $extension)" "$root/lib/$versioned"
# Preloading works only on Linux.
[[ $extension != so ]] || install -m 755 "$(built so dtpack_preload)" "$root/lib"
ln -sf "$versioned" "$root/lib/libyaksa.$extension"
cat >"$root/lib/pkgconfig/yaksa.pc" <<END
prefix=${prefix// /\\ }
libdir=\${prefix}/lib
includedir=\${prefix}/include

Name: yaksa
Description: Yaksa's datatype interface, implemented by dtpack
Version: $version
Libs: -L\${libdir} -lyaksa
Libs.private: -lpthread -ldl -lm
Cflags: -I\${includedir}
END
chmod 644 "$root/lib/pkgconfig/yaksa.pc"
