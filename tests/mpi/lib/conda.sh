# shellcheck shell=bash
# netCDF-Fortran from conda-forge, since Debian does not build it for MPI, and with it HDF5 2.

install_conda_libraries() {
  local family=$1 prefix=$2/prefix soname version=4.6.2 compiler=()
  # Debian's compiler cannot read the module of the build for Open MPI.
  [[ $family == mpich ]] || version=4.6.4 compiler=(gfortran)
  install_from_conda "netcdf-fortran=$version=mpi_$family*" "hdf5=2.2=mpi_$family*" "${compiler[@]}" "$2"
  # These libraries' run path would prefer conda-forge's MPI to the one under test.
  rm "$prefix"/lib/libmpi* "$prefix"/include/mpi*
  # PnetCDF asks for these, and calls nothing in them.
  [[ $family != mpich ]] || for soname in libmpicxx.so.12 libmpifort.so.12; do
    gcc -shared -Wl,-soname,"$soname" -o "$prefix/lib/$soname" -x c /dev/null
  done
}

need_conda_libraries() {
  cached "netcdf-${FAMILY:-mpich}" install_conda_libraries "${FAMILY:-mpich}"
  CONDA_LIBRARIES=$CACHE/netcdf-${FAMILY:-mpich}/prefix
}
