/* Times what MPI users do with derived datatypes, each at a small and a large size. */
#include "cases.h"
#include "require.h"

#include <sched.h>

enum { SIZES = 2 };
static const size_t MESSAGE_BYTES[SIZES] = {4 << 10, 1 << 20};
static const int CUBE_EDGES[SIZES] = {16, 96};
static const int PARTICLES[SIZES] = {2000, 200000};
static const int MATRIX_ORDERS[SIZES] = {48, 720};

/* Both ranks poll, so each needs a core to itself. */
static void bind_to_own_core(void)
{
    cpu_set_t allowed, own;
    REQUIRE(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    /* The launcher may have seen to it. */
    if (CPU_COUNT(&allowed) < RANKS)
        return;
    CPU_ZERO(&own);
    for (int core = 0, seen = 0; seen <= world_rank(); core++)
        if (CPU_ISSET(core, &allowed) && seen++ == world_rank())
            CPU_SET(core, &own);
    REQUIRE(sched_setaffinity(0, sizeof own, &own) == 0);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    REQUIRE(world_size() == RANKS);
    bind_to_own_core();
    for (int size = 0; size < SIZES; size++) {
        size_t bytes = MESSAGE_BYTES[size];
        time_pack("MPI_Pack, vector", vector_layout(bytes));
        time_pack("MPI_Pack, structs", struct_layout(bytes));
        time_pack("MPI_Pack, index list", index_list_layout(bytes));
        time_ping_pong("Ping-pong, vector", vector_layout(bytes));
        time_ping_pong("Ping-pong, structs", struct_layout(bytes));
        time_ping_pong("Ping-pong, index list", index_list_layout(bytes));
        time_halo_exchange(CUBE_EDGES[size]);
        time_transpose(MATRIX_ORDERS[size]);
        /* MPICH hands sums of ints to the engine, and by default adds doubles itself. */
        time_accumulate("MPI_Accumulate, int", MPI_INT, bytes);
        time_accumulate("MPI_Accumulate, double", MPI_DOUBLE, bytes);
        time_particle_steps(PARTICLES[size]);
#ifdef WITH_HDF5
        time_hdf5_write(CUBE_EDGES[size]);
#endif
    }
    report_verified_and_finalize();
}
