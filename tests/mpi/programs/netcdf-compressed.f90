! Two or four ranks write a compressed 4-D variable collectively, a time step at once, and read it back split another way.

! Not every MPI here has Fortran bindings for this compiler, so netcdf-job.c starts and ends the job.
module job
  use, intrinsic :: iso_c_binding, only: c_int
  implicit none
  interface
    subroutine start_job(comm, info, rank, ranks) bind(c)
      import
      integer(c_int), intent(out) :: comm, info, rank, ranks
    end subroutine
    subroutine wait_for_all_ranks() bind(c)
    end subroutine
    subroutine end_job() bind(c)
    end subroutine
  end interface
end module

program netcdf_compressed
  use job
  use netcdf
  implicit none
  integer, parameter :: nx = 180, ny = 120, nz = 16, steps = 6, deflate_level = 2
  character(*), parameter :: file_name = 'compressed.nc', variable_name = 'field'
  integer :: comm_world, info_null, rank, ranks

  call start_job(comm_world, info_null, rank, ranks)
  call write_file()
  call wait_for_all_ranks()
  call verify_serially_and_collectively()
  call end_job()

contains

  subroutine check(status)
    integer, intent(in) :: status
    if (status /= 0) error stop trim(nf90_strerror(status))
  end subroutine

  ! Each value is its cell's position in the variable, which is below 2**24 and so exact.
  function values_of(start, count) result(values)
    integer, intent(in) :: start(4), count(4)
    integer :: x, y, z, step
    real, allocatable :: values(:, :, :, :)
    allocate (values(count(1), count(2), count(3), count(4)))
    do concurrent(x=1:count(1), y=1:count(2), z=1:count(3), step=1:count(4))
      values(x, y, z, step) = real(dot_product(start + [x, y, z, step] - 2, [1, nx, nx*ny, nx*ny*nz]))
    end do
  end function

  subroutine write_file()
    integer :: file, variable, dimensions(4), start(4), count(4), step
    call check(nf90_create(file_name, nf90_netcdf4, file, comm=comm_world, info=info_null))
    call check(nf90_def_dim(file, 'x', nx, dimensions(1)))
    call check(nf90_def_dim(file, 'y', ny, dimensions(2)))
    call check(nf90_def_dim(file, 'z', nz, dimensions(3)))
    call check(nf90_def_dim(file, 'time', nf90_unlimited, dimensions(4)))
    ! The chunks straddle the ranks' borders, so ranks must pass parts of chunks to each other.
    call check(nf90_def_var(file, variable_name, nf90_float, dimensions, variable, &
                            chunksizes=[40, 25, 4, 1], shuffle=.true., deflate_level=deflate_level))
    call check(nf90_enddef(file))
    call check(nf90_var_par_access(file, variable, nf90_collective))
    count = [nx/2, 2*ny/ranks, nz, 1]
    do step = 1, steps
      start = [1 + mod(rank, 2)*count(1), 1 + rank/2*count(2), 1, step]
      call check(nf90_put_var(file, variable, values_of(start, count), start, count))
    end do
    call check(nf90_close(file))
  end subroutine

  ! The serial read uses no MPI, so a fault in the write cannot cancel out in it.
  subroutine verify_serially_and_collectively()
    integer :: file
    call check(nf90_open(file_name, nf90_nowrite, file))
    call verify_and_close(file, collectively=.false.)
    call check(nf90_open(file_name, nf90_nowrite, file, comm=comm_world, info=info_null))
    call verify_and_close(file, collectively=.true.)
  end subroutine

  subroutine verify_and_close(file, collectively)
    integer, intent(in) :: file
    logical, intent(in) :: collectively
    integer :: variable, stored_level, start(4), count(4)
    real, allocatable :: values(:, :, :, :)
    call check(nf90_inq_varid(file, variable_name, variable))
    call check(nf90_inquire_variable(file, variable, deflate_level=stored_level))
    if (stored_level /= deflate_level) error stop 'the variable is not compressed'
    if (collectively) call check(nf90_var_par_access(file, variable, nf90_collective))
    count = [nx, ny/ranks, nz, steps]
    start = [1, 1 + rank*count(2), 1, 1]
    allocate (values(count(1), count(2), count(3), count(4)), source=-1.0)
    call check(nf90_get_var(file, variable, values, start, count))
    if (any(values /= values_of(start, count))) error stop 'wrong values were read back'
    call check(nf90_close(file))
  end subroutine

end program
