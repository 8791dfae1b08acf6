# shellcheck shell=bash
# What comes from conda-forge: netCDF-Fortran, which Debian does not build for MPICH, and with it HDF5 2.

CONDA_LIBRARIES=$CACHE/conda/prefix

install_conda_libraries() {
  local prefix=$1/prefix soname
  command -v micromamba || die "this step needs micromamba on PATH"
  micromamba create -y -p "$prefix" -c conda-forge 'netcdf-fortran=4.6.2=mpi_mpich*' 'hdf5=2.2=mpi_mpich*'
  # These libraries' run path would prefer conda-forge's MPICH to ours.
  rm "$prefix"/lib/libmpi* "$prefix"/include/mpi*
  # PnetCDF asks for these, and calls nothing in them.
  for soname in libmpicxx.so.12 libmpifort.so.12; do
    gcc -shared -Wl,-soname,"$soname" -o "$prefix/lib/$soname" -x c /dev/null
  done
}

need_conda_libraries() { cached conda install_conda_libraries; }
