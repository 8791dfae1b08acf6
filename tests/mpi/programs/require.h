#ifndef REQUIRE_H
#define REQUIRE_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* Ends the whole job unless the condition holds. */
#define REQUIRE(condition) ((condition) ? (void)0 : abort_job(__FILE__, __LINE__, #condition))

/* For HDF5, whose calls fail with a negative status or identifier. */
#define REQUIRE_H5(call) REQUIRE((call) >= 0)

static inline _Noreturn void abort_job(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: false: %s\n", file, line, condition);
    MPI_Abort(MPI_COMM_WORLD, 1);
    abort();
}

static inline void *allocate_zeroed(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    REQUIRE(memory != NULL);
    return memory;
}

static inline int world_rank(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

static inline int world_size(void)
{
    int size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return size;
}

/* The harness takes this line as the sign that every rank reached the end. */
static inline void report_verified_and_finalize(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank() == 0)
        puts("verified");
    MPI_Finalize();
}

#endif
