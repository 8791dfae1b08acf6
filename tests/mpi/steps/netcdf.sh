# shellcheck shell=bash
# netCDF-Fortran, writing in parallel.

# Debian has HDF5 for MPICH on s390x, but not netCDF.
build_netcdf_for_s390x() {
  local prefix=$1 hdf5=$DEBIAN_ROOT/usr/lib/s390x-linux-gnu
  local links="-L$prefix/lib -L$hdf5/hdf5/mpich -L$hdf5 -Wl,-rpath-link,$prefix/lib:$hdf5:$DEBIAN_ROOT/lib/s390x-linux-gnu"
  local options=(--prefix="$prefix" --host=s390x-linux-gnu --disable-static --disable-dependency-tracking CC=mpicc CFLAGS=-O0
    CPPFLAGS="-I$prefix/include -I$DEBIAN_ROOT/usr/include/hdf5/mpich -idirafter $DEBIAN_ROOT/usr/include" LDFLAGS="$links")
  mkdir second
  "$CACHE/netcdf-source/configure" "${options[@]}" --disable-{dap,byterange,nczarr,libxml2,utilities,testsets,plugins,filter-testing,examples}
  make -j"$JOBS" install
  cd second || exit
  "$CACHE/netcdf-fortran-source/configure" "${options[@]}" FC=s390x-linux-gnu-gfortran F77=s390x-linux-gnu-gfortran FCFLAGS=-O0 FFLAGS=-O0 \
    --disable-fortran-type-check
  make -C fortran install
}

# Sets NETCDF to its prefix, and FORTRAN_COMPILER.
need_netcdf() {
  if [[ $ARCH != s390x ]]; then
    need_packages gfortran
    need_conda_libraries
    NETCDF=$CONDA_LIBRARIES FORTRAN_COMPILER=gfortran
    return
  fi
  need_packages {gfortran,g++}-s390x-linux-gnu m4
  need_debian_root libhdf5-mpich-dev
  cached netcdf-source fetch_source "$(this_suite)" netcdf
  cached netcdf-fortran-source fetch_source "$(this_suite)" netcdf-fortran
  cached netcdf-s390x build_netcdf_for_s390x
  NETCDF=$CACHE/netcdf-s390x FORTRAN_COMPILER=s390x-linux-gnu-gfortran
  RANK_LIBRARIES+=:$DEBIAN_ROOT/usr/lib/s390x-linux-gnu
}

step_netcdf() {
  use_mpi ch3
  need_netcdf
  "$FORTRAN_COMPILER" -std=f2018 -O1 -Wall -Werror -fcheck=all -I"$NETCDF/include" -c "$HERE/programs/netcdf-compressed.f90"
  compile_program netcdf-compressed "$HERE/programs/netcdf-job.c" netcdf-compressed.o \
    -L"$NETCDF/lib" -Wl,-rpath,"$NETCDF/lib",--allow-shlib-undefined -lnetcdff -lgfortran
  run_mpi_case verified 2 ./netcdf-compressed
  [[ $ARCH == s390x ]] || run_mpi_case verified 4 ./netcdf-compressed
}
