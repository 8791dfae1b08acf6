/* The MPI calls of netcdf-compressed.f90. */
#include "require.h"

void start_job(int *comm, int *info, int *rank, int *ranks)
{
    MPI_Init(NULL, NULL);
    *comm = MPI_Comm_c2f(MPI_COMM_WORLD);
    *info = MPI_Info_c2f(MPI_INFO_NULL);
    *rank = world_rank();
    *ranks = world_size();
    REQUIRE(*ranks == 2 || *ranks == 4);
}

void wait_for_all_ranks(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

void end_job(void)
{
    report_verified_and_finalize();
}
