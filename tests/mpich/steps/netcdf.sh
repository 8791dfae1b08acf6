# shellcheck shell=bash
# netCDF-Fortran on our MPICH. It comes from conda-forge, because Debian builds parallel netCDF only for Open MPI.

install_netcdf() {
  local prefix=$1/conda soname
  command -v micromamba || die "the netcdf step needs micromamba on PATH"
  micromamba create -y -p "$prefix" -c conda-forge 'netcdf-fortran=4.6.2=mpi_mpich*'
  # netCDF's run path would prefer conda-forge's MPICH to ours.
  rm "$prefix"/lib/libmpi*
  # PnetCDF asks for these, and calls nothing in them.
  for soname in libmpicxx.so.12 libmpifort.so.12; do
    gcc -shared -Wl,-soname,"$soname" -o "$prefix/lib/$soname" -x c /dev/null
  done
}

step_netcdf() {
  local prefix=$CACHE/netcdf/conda
  use_mpich ch3
  need_packages gfortran
  cached netcdf install_netcdf
  gfortran -std=f2018 -O1 -Wall -Werror -fcheck=all -I"$prefix/include" -o netcdf-compressed \
    "$HERE/programs/netcdf-compressed.f90" -L"$MPICH_PREFIX/lib" -lmpi -L"$prefix/lib" -lnetcdff -Wl,-rpath,"$prefix/lib"
  run_mpi_case verified 4 ./netcdf-compressed
}
