! Two ranks swap rows of a matrix through mpif.h, the module mpi or mpi_f08, as BINDING is 77, 90 or 2008.
program bindings
#if BINDING == 2008
  use mpi_f08
  implicit none
  type(MPI_Datatype) :: row
  type(MPI_Request) :: requests(2)
#else
#if BINDING == 90
  use mpi
  implicit none
#else
  implicit none
  include 'mpif.h'
#endif
  integer :: row, requests(2)
#endif
  integer, parameter :: n = 50
  integer, asynchronous :: sent(n, n), received(n, n)
  integer :: packed(n, 1), rank, peer, position, error, i

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  peer = 1 - rank
  call MPI_Type_vector(n, 1, n, MPI_INTEGER, row, error)
  call MPI_Type_commit(row, error)
  sent = reshape([(i + 10000*rank, i=1, n*n)], [n, n])

  received = 0
  call MPI_Irecv(received, 1, row, peer, 0, MPI_COMM_WORLD, requests(1), error)
  call MPI_Isend(sent, 1, row, peer, 0, MPI_COMM_WORLD, requests(2), error)
  call MPI_Wait(requests(1), MPI_STATUS_IGNORE, error)
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
  call expect_row_of(peer)

  position = 0
  call MPI_Pack(sent, 1, row, packed, storage_size(i)/8*n, position, MPI_COMM_WORLD, error)
  position = 0
  call MPI_Unpack(packed, storage_size(i)/8*n, position, received, 1, row, MPI_COMM_WORLD, error)
  call expect_row_of(rank)

  if (rank == 0) received(1, :) = sent(1, :)
  call MPI_Bcast(received, 1, row, 0, MPI_COMM_WORLD, error)
  call expect_row_of(0)

  call MPI_Type_free(row, error)
  call MPI_Finalize(error)
  if (rank == 0) print '(a)', 'verified'

contains

  subroutine expect_row_of(sender)
    integer, intent(in) :: sender
    if (any(received(1, :) /= sent(1, :) + 10000*(sender - rank)) .or. any(received(2:, :) /= 0)) error stop 'wrong row'
    received = 0
  end subroutine

end program
