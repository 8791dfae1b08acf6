# shellcheck shell=bash
# netCDF-Fortran on our MPICH.

step_netcdf() {
  use_mpich ch3
  need_packages gfortran
  need_conda_libraries
  gfortran -std=f2018 -O1 -Wall -Werror -fcheck=all -I"$CONDA_LIBRARIES/include" -o netcdf-compressed \
    "$HERE/programs/netcdf-compressed.f90" -L"$MPICH_PREFIX/lib" -lmpi \
    -L"$CONDA_LIBRARIES/lib" -Wl,-rpath,"$CONDA_LIBRARIES/lib" -lnetcdff
  run_mpi_case verified 4 ./netcdf-compressed
}
