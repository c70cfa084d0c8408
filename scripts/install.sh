#!/bin/sh
# Copies a build into a prefix, which may be moved afterwards. Usage: install.sh BUILD PREFIX
set -eu
build=$1 prefix=$2
source=$(dirname "$0")/..
version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$source/Cargo.toml")
major=${version%%.*}
lib=$prefix/lib

install -d "$prefix/bin" "$prefix/include" "$lib/pkgconfig" "$lib/cmake/meshbuf" \
    "$prefix/share/doc/meshbuf"
install -m 755 "$build/meshbuf" "$prefix/bin"
install -m 644 "$source/include/meshbuf.h" "$source/include/meshbuf.hpp" "$prefix/include"
install -m 644 "$build/libmeshbuf.a" "$lib"
if [ -f "$build/libmeshbuf.dylib" ]; then
    shared=libmeshbuf.dylib soname=@rpath/libmeshbuf.dylib
    # shellcheck disable=SC2016
    rpath=' -Wl,-rpath,${libdir}'
    install -m 755 "$build/$shared" "$lib"
else
    shared=libmeshbuf.so.$version soname=libmeshbuf.so.$major rpath=
    install -m 755 "$build/libmeshbuf.so" "$lib/$shared"
    ln -sf "$shared" "$lib/$soname"
    ln -sf "$soname" "$lib/libmeshbuf.so"
fi
install -m 644 "$source"/LICENSE-* "$source/README.md" "$prefix/share/doc/meshbuf"

for template in "$source"/packaging/*.in; do
    name=$(basename "$template" .in)
    case $name in *.pc) folder=pkgconfig ;; *) folder=cmake/meshbuf ;; esac
    sed "s|@VERSION@|$version|g; s|@SHARED@|$shared|g; s|@SONAME@|$soname|g; s|@RPATH@|$rpath|g" "$template" >"$lib/$folder/$name"
    chmod 644 "$lib/$folder/$name"
done
echo "Installed meshbuf $version in $prefix"
