# shellcheck shell=bash
# netCDF-Fortran, writing in parallel.

# Debian 12's HDF5 hangs on s390x when it compresses in parallel, with dtpack or without, so this builds Debian 13's.
build_hdf5_for_s390x() {
  cmake "$CACHE/hdf5-source" -DCMAKE_INSTALL_PREFIX="$1" -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=s390x \
    -DCMAKE_C_COMPILER=mpicc -DCMAKE_C_FLAGS=-w -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_FLAGS_RELEASE=-DNDEBUG \
    -DCMAKE_CROSSCOMPILING_EMULATOR="${RANK_EMULATOR// /;};-E;LD_LIBRARY_PATH=$RANK_LIBRARIES" -DHDF5_ENABLE_PARALLEL=ON \
    -DZLIB_INCLUDE_DIR="$ZLIB" -DZLIB_LIBRARY="$DEBIAN_ROOT/lib/s390x-linux-gnu/libz.so.1" \
    -D{BUILD_TESTING,BUILD_STATIC_LIBS,HDF5_BUILD_{TOOLS,UTILS,EXAMPLES},HDF5_ENABLE_SZIP_SUPPORT}=OFF
  make -j"$JOBS" install
}

# Debian does not build netCDF for MPICH.
build_netcdf_for_s390x() {
  local prefix=$1 hdf5=$CACHE/hdf5-s390x
  local options=(--prefix="$prefix" --host=s390x-linux-gnu --disable-static --disable-dependency-tracking CC=mpicc CFLAGS=-O0
    CPPFLAGS="-I$prefix/include -I$hdf5/include -I$ZLIB"
    LDFLAGS="-L$prefix/lib -L$hdf5/lib -L$DEBIAN_ROOT/usr/lib/s390x-linux-gnu -Wl,-rpath,$prefix/lib:$hdf5/lib,--allow-shlib-undefined")
  "$CACHE/netcdf-source/configure" "${options[@]}" --disable-{dap,byterange,nczarr,libxml2,utilities,testsets,plugins,filter-testing,examples}
  make -j"$JOBS" install
  mkdir second
  cd second || exit
  "$CACHE/netcdf-fortran-source/configure" "${options[@]}" {FC,F77}=s390x-linux-gnu-gfortran {FCFLAGS,FFLAGS}=-O0 --disable-fortran-type-check
  make -C fortran install
}

# Sets NETCDF to its prefix, and FORTRAN_COMPILER.
need_netcdf() {
  if [[ $ARCH != s390x ]]; then
    need_packages gfortran
    need_conda_libraries
    NETCDF=$CONDA_LIBRARIES FORTRAN_COMPILER=gfortran
    [[ ! -x $NETCDF/bin/gfortran ]] || FORTRAN_COMPILER=$NETCDF/bin/gfortran
    return
  fi
  need_packages {gfortran,g++}-s390x-linux-gnu cmake m4
  need_debian_root zlib1g-dev
  ZLIB=$DEBIAN_ROOT/usr/include
  cached hdf5-source fetch_source "$MPICH_SUITE" hdf5
  cached netcdf-source fetch_source "$(this_suite)" netcdf
  cached netcdf-fortran-source fetch_source "$(this_suite)" netcdf-fortran
  cached hdf5-s390x build_hdf5_for_s390x
  cached netcdf-s390x build_netcdf_for_s390x
  NETCDF=$CACHE/netcdf-s390x FORTRAN_COMPILER=s390x-linux-gnu-gfortran
  RANK_LIBRARIES+=:$DEBIAN_ROOT/lib/s390x-linux-gnu
}

step_netcdf() {
  use_mpi ch3
  use_romio
  need_netcdf
  "$FORTRAN_COMPILER" -std=f2018 -O1 -Wall -Werror -fcheck=all -I"$NETCDF/include" -c "$HERE/programs/netcdf-compressed.f90"
  compile_program netcdf-compressed "$HERE/programs/netcdf-job.c" netcdf-compressed.o \
    -L"$NETCDF/lib" -Wl,-rpath,"$NETCDF/lib",--allow-shlib-undefined -lnetcdff -lgfortran
  run_mpi_case verified 2 ./netcdf-compressed
  [[ $ARCH == s390x ]] || run_mpi_case verified 4 ./netcdf-compressed
}
