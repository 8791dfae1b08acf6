#include "cases.h"
#include "require.h"
#include "timing.h"

#include <string.h>

typedef struct {
    Layout layout;
    unsigned char *data, *packed;
} Pack;

static void pack(void *state)
{
    const Pack *job = state;
    int position = 0;
    MPI_Pack(job->data, job->layout.count, job->layout.type, job->packed, job->layout.packed_size, &position,
             MPI_COMM_WORLD);
}

void time_pack(const char *name, Layout layout)
{
    Pack job = {layout, create_pattern(layout.span, 1), allocate_zeroed(layout.packed_size, 1)};
    measure(name, layout.packed_size, pack, &job);

    unsigned char *expected = allocate_zeroed(layout.packed_size, 1);
    gather_runs(layout, job.data, expected);
    REQUIRE(memcmp(job.packed, expected, layout.packed_size) == 0);
    free(expected);
    free(job.data);
    free(job.packed);
    free_layout(layout);
}
