/* Prints what wrong and unusual calls return. The lines must be the same with the library as without it.
 * With an argument it has its own error handler, after which MPICH returns MPI_SUCCESS. */
#include "require.h"

#include <string.h>

enum { INTS = 64 };

static int handled, source[4 * INTS], target[4 * INTS];

static void count_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
    handled++;
}

static int class_of(int code)
{
    int class;
    MPI_Error_class(code, &class);
    return class;
}

/* With the number of ints that have changed beyond the first so many, which a failed call leaves undefined. */
static void show(const char *call, int code, int undefined)
{
    int changed = 0;
    for (int index = undefined; index < 4 * INTS; index++)
        changed += target[index] != 0;
    printf("%s: class %d, handled %d times, %d changed\n", call, class_of(code), handled, changed);
    memset(target, handled = 0, sizeof target);
}

#define SHOW(call) show(#call, call, 0)

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm comm;
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(count_error, &handler);
    handler = argc > 1 ? handler : MPI_ERRORS_RETURN;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    for (int index = 0; index < 4 * INTS; index++)
        source[index] = 1 + index;
    MPI_Datatype type, uncommitted, absolute;
    MPI_Aint addresses[2];
    MPI_Type_vector(INTS, 1, 2, MPI_INT, &type);
    MPI_Type_vector(INTS, 1, 2, MPI_INT, &uncommitted);
    MPI_Get_address(&source[9], &addresses[0]);
    MPI_Get_address(&source[3], &addresses[1]);
    MPI_Type_create_hindexed_block(2, 2, addresses, MPI_INT, &absolute);
    MPI_Type_commit(&type);
    MPI_Type_commit(&absolute);
    MPI_Request requests[4];
    MPI_Status status, statuses[4];
    int position = 0, size = INTS * sizeof(int), count;

    SHOW(MPI_Pack(source, 1, type, target, size, &position, comm));
    SHOW(MPI_Sendrecv(MPI_BOTTOM, 1, absolute, 0, 0, target, 4, MPI_INT, 0, 0, comm, &status));
    SHOW(MPI_Pack(source, 1, uncommitted, target, size, &(int){0}, comm));
    SHOW(MPI_Pack(source, 1, MPI_DATATYPE_NULL, target, size, &(int){0}, comm));
    SHOW(MPI_Pack(source, -1, type, target, size, &(int){0}, comm));
    SHOW(MPI_Pack(source, 1, type, target, size, NULL, comm));
    SHOW(MPI_Pack(source, 1, type, target, size, &(int){0}, MPI_COMM_NULL));
    SHOW(MPI_Pack(source, 1, type, target, size - 1, &(int){0}, comm));
    SHOW(MPI_Unpack(source, size, &(int){0}, target, 1, uncommitted, comm));
    SHOW(MPI_Send(source, 1, uncommitted, 0, 0, comm));
    SHOW(MPI_Send(source, 1, type, 1, 0, comm));
    SHOW(MPI_Send(source, 1, type, 0, -5, comm));
    SHOW(MPI_Send(source, 1, type, MPI_PROC_NULL, 0, comm));
    SHOW(MPI_Recv(target, 1, type, MPI_PROC_NULL, 0, comm, &status));
    SHOW(MPI_Recv(target, 1, type, 1, 0, comm, &status));
    SHOW(MPI_Irecv(target, 1, MPI_DATATYPE_NULL, 0, 0, comm, requests));
    SHOW(MPI_Irecv(target, 1, type, 1, 0, comm, requests));
    SHOW(MPI_Bcast(target, 1, type, 1, comm));
    SHOW(MPI_Gather(source, 1, uncommitted, target, 1, type, 0, comm));
    SHOW(MPI_Sendrecv(source, 5, MPI_INT, 0, 0, target, 1, type, 0, 0, comm, &status));
    MPI_Get_elements(&status, type, &count);
    printf("%d elements\n", count);

    MPI_Isend(source, INTS + 1, MPI_INT, 0, 0, comm, requests);
    show("a truncated receive", MPI_Recv(target, 1, type, 0, 0, comm, &status), 2 * INTS - 1);
    MPI_Wait(requests, MPI_STATUS_IGNORE);

    /* A receive that is truncated must not cost the others theirs. */
    MPI_Irecv(target + 2 * INTS, 1, type, 0, 1, comm, &requests[0]);
    MPI_Irecv(target, 1, type, 0, 2, comm, &requests[1]);
    MPI_Isend(source, INTS, MPI_INT, 0, 1, comm, &requests[2]);
    MPI_Isend(source, INTS + 1, MPI_INT, 0, 2, comm, &requests[3]);
    show("a truncated receive among others", MPI_Waitall(4, requests, statuses), 2 * INTS - 1);
    printf("classes %d and %d\n", class_of(statuses[0].MPI_ERROR), class_of(statuses[1].MPI_ERROR));
    SHOW(MPI_Waitall(4, requests, statuses));

    MPI_Type_free(&type);
    MPI_Type_free(&uncommitted);
    MPI_Type_free(&absolute);
    return MPI_Finalize();
}
