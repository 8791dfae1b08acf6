#include "timing.h"
#include "require.h"

enum { SAMPLES = 7 };
static const double SAMPLE_SECONDS = 0.005;

static double slowest_rank_seconds(void (*operation)(void *), void *state, long calls)
{
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (long call = 0; call < calls; call++)
        operation(state);
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

long measure(const char *name, size_t bytes, void (*operation)(void *), void *state)
{
    /* The first call pays for page faults and connections, and would end the calibration too early. */
    operation(state);
    long total_calls = 1, calls = 1;
    double best = 0;
    for (int samples = 0; samples < SAMPLES;) {
        double seconds = slowest_rank_seconds(operation, state, calls);
        total_calls += calls;
        if (seconds < SAMPLE_SECONDS)
            calls *= 2;
        else if (samples++ == 0 || seconds / calls < best)
            best = seconds / calls;
    }
    if (world_rank() == 0)
        printf("%s\t%zu\t%.6e\n", name, bytes, best);
    return total_calls;
}
