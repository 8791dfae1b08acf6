/* A profiler, which must see each call once and with the program's own arguments. */
#include <mpi.h>
#include <stdio.h>

static int sends, receives, waits, packed;

int MPI_Send(const void *buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm)
{
    sends++, packed += type == MPI_PACKED;
    return PMPI_Send(buffer, count, type, peer, tag, comm);
}

int MPI_Irecv(void *buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request *request)
{
    receives++, packed += type == MPI_PACKED;
    return PMPI_Irecv(buffer, count, type, peer, tag, comm, request);
}

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    waits++;
    return PMPI_Wait(request, status);
}

int MPI_Finalize(void)
{
    printf("%d sends, %d receives, %d waits, %d packed\n", sends, receives, waits, packed);
    return PMPI_Finalize();
}
