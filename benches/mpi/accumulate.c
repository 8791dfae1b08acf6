/* Each rank adds a contiguous array to a strided part of the other's window. */
#include "cases.h"
#include "require.h"
#include "timing.h"

enum { BLOCK_LENGTH = 2, STRIDE = 4 };

typedef struct {
    MPI_Datatype element;
    int elements, peer;
    void *addends;
    Layout target;
    MPI_Win window;
} Accumulate;

static void accumulate(void *state)
{
    const Accumulate *job = state;
    MPI_Accumulate(job->addends, job->elements, job->element, job->peer, 0, 1, job->target.type, MPI_SUM, job->window);
    MPI_Win_fence(0, job->window);
}

/* Small, so that the sum of all calls is exact in either element type. */
static int addend(int index)
{
    return 1 + index % 97;
}

static void store(MPI_Datatype element, void *array, int index, int value)
{
    if (element == MPI_INT)
        ((int *)array)[index] = value;
    else
        ((double *)array)[index] = value;
}

static double load(MPI_Datatype element, const void *array, int index)
{
    return element == MPI_INT ? ((const int *)array)[index] : ((const double *)array)[index];
}

void time_accumulate(const char *name, MPI_Datatype element, size_t bytes)
{
    int size;
    MPI_Type_size(element, &size);
    int blocks = bytes / size / BLOCK_LENGTH;
    Accumulate job = {
        .element = element,
        .elements = blocks * BLOCK_LENGTH,
        .peer = 1 - world_rank(),
        .addends = allocate_zeroed(bytes, 1),
        .target = strided_layout(blocks, BLOCK_LENGTH, STRIDE, element),
    };
    for (int index = 0; index < job.elements; index++)
        store(element, job.addends, index, addend(index));
    void *sums = allocate_zeroed(job.target.span, 1);
    MPI_Win_create(sums, job.target.span, size, MPI_INFO_NULL, MPI_COMM_WORLD, &job.window);
    MPI_Win_fence(0, job.window);
    long calls = measure(name, bytes, accumulate, &job);
    MPI_Win_free(&job.window);

    for (int cell = 0; cell < blocks * STRIDE; cell++) {
        int block = cell / STRIDE, within = cell % STRIDE;
        long expected = within < BLOCK_LENGTH ? calls * addend(block * BLOCK_LENGTH + within) : 0;
        REQUIRE(load(element, sums, cell) == expected);
    }
    free(sums);
    free(job.addends);
    free_layout(job.target);
}
