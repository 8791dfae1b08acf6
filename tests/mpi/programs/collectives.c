/* Every blocking collective that moves data must give, with scattered types, what it gives with a contiguous one.
 * With LARGE_COUNTS it calls the `_c` forms, which the preloaded library has even where the MPI lacks them. */
#include "require.h"

#include <stdbool.h>
#include <string.h>

#ifndef LARGE_COUNTS
#define CALL(name) MPI_##name
typedef int Count, Place;
#else
#include <dlfcn.h>
#define CALL(name) ((int (*)())dlsym(RTLD_DEFAULT, "MPI_" #name "_c"))
typedef MPI_Count Count;
typedef MPI_Aint Place;
#endif

enum { INTS = 6, MOST_BLOCKS = 4, LAYOUTS = 4, HOLE = -7 };

enum Call {
    BCAST, GATHER, GATHERV, SCATTER, SCATTERV, ALLGATHER, ALLGATHERV, ALLTOALL, ALLTOALLV, ALLTOALLW,
    NEIGHBOR_ALLGATHER, NEIGHBOR_ALLGATHERV, NEIGHBOR_ALLTOALL, NEIGHBOR_ALLTOALLV, NEIGHBOR_ALLTOALLW, CALLS
};

/* An item of six ints, with their places and its extent in ints. The first is the contiguous one. */
typedef struct {
    int places[INTS], extent;
    MPI_Datatype type;
} Layout;

static Layout layouts[LAYOUTS] = {
    {{0, 1, 2, 3, 4, 5}, 6, 0}, {{0, 1, 5, 6, 10, 11}, 13, 0}, {{7, 6, 4, 2, 1, 0}, 8, 0}, {{1, 2, 3, 4, 5, 6}, 9, 0}};

/* The arguments for one buffer. Its blocks differ in length, and lie in reverse order with gaps. */
typedef struct {
    const Layout *layout;
    int *ints, items;
    Count count, counts[MOST_BLOCKS];
    Place places[MOST_BLOCKS], bytes[MOST_BLOCKS];
    MPI_Aint addresses[MOST_BLOCKS];
    MPI_Datatype type, types[MOST_BLOCKS];
} Side;

/* In the communicator that is in use. */
static int rank, is_between_groups;

static Side create_side(const Layout *layout, int count, enum Call call, int first_value)
{
    Side side = {.layout = layout, .items = MOST_BLOCKS * (count + 2), .count = count, .type = layout->type};
    side.ints = allocate_zeroed(side.items * layout->extent, sizeof(int));
    for (int index = 0; index < side.items * layout->extent; index++)
        side.ints[index] = HOLE;
    for (int index = 0; index < side.items * INTS; index++)
        side.ints[index / INTS * layout->extent + layout->places[index % INTS]] = first_value + index;
    for (int block = 0; block < MOST_BLOCKS; block++) {
        int pair = call == ALLTOALLV || call == ALLTOALLW ? rank + block : block;
        side.counts[block] = call >= NEIGHBOR_ALLGATHER ? count : pair % 3 == 2 ? 0 : count + (count > 1) * pair % 3;
        side.places[block] = (MOST_BLOCKS - 1 - block) * (count + 2);
        side.addresses[block] = side.bytes[block] = side.places[block] * layout->extent * sizeof(int);
        side.types[block] = layout->type;
    }
    return side;
}

#define EQUAL(side) side.count, side.type
#define OWN(side) side.counts[rank], side.type
#define VARYING(side) side.counts, side.places, side.type

static void run(enum Call call, Side s, Side r, bool in_place, int root, MPI_Comm comm)
{
    bool has_root = call <= SCATTERV, scatters = call == SCATTER || call == SCATTERV;
    in_place = in_place && !is_between_groups && call != BCAST && call < NEIGHBOR_ALLGATHER && (!has_root || rank == root);
    void *from = in_place && !scatters ? MPI_IN_PLACE : s.ints, *into = in_place && scatters ? MPI_IN_PLACE : r.ints;
    /* Arguments that MPI ignores may be anything. */
    if (in_place || (has_root && call != BCAST && !is_between_groups && rank != root))
        (scatters == in_place ? &r : &s)->type = MPI_DATATYPE_NULL;
    switch (call) {
    case BCAST: CALL(Bcast)(into, EQUAL(r), root, comm); break;
    case GATHER: CALL(Gather)(from, EQUAL(s), into, EQUAL(r), root, comm); break;
    case GATHERV: CALL(Gatherv)(from, OWN(s), into, VARYING(r), root, comm); break;
    case SCATTER: CALL(Scatter)(from, EQUAL(s), into, EQUAL(r), root, comm); break;
    case SCATTERV: CALL(Scatterv)(from, VARYING(s), into, OWN(r), root, comm); break;
    case ALLGATHER: CALL(Allgather)(from, EQUAL(s), into, EQUAL(r), comm); break;
    case ALLGATHERV: CALL(Allgatherv)(from, OWN(s), into, VARYING(r), comm); break;
    case ALLTOALL: CALL(Alltoall)(from, EQUAL(s), into, EQUAL(r), comm); break;
    case ALLTOALLV: CALL(Alltoallv)(from, VARYING(s), into, VARYING(r), comm); break;
    case ALLTOALLW: CALL(Alltoallw)(from, s.counts, s.bytes, s.types, into, r.counts, r.bytes, r.types, comm); break;
    case NEIGHBOR_ALLGATHER: CALL(Neighbor_allgather)(from, EQUAL(s), into, EQUAL(r), comm); break;
    case NEIGHBOR_ALLGATHERV: CALL(Neighbor_allgatherv)(from, EQUAL(s), into, VARYING(r), comm); break;
    case NEIGHBOR_ALLTOALL: CALL(Neighbor_alltoall)(from, EQUAL(s), into, EQUAL(r), comm); break;
    case NEIGHBOR_ALLTOALLV: CALL(Neighbor_alltoallv)(from, VARYING(s), into, VARYING(r), comm); break;
    default: CALL(Neighbor_alltoallw)(from, s.counts, s.addresses, s.types, into, r.counts, r.addresses, r.types, comm);
    }
}

static void check(enum Call call, int count, int round, MPI_Comm comm)
{
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_test_inter(comm, &is_between_groups);
    bool has_the_root = (world_rank() == 0) == round % 2;
    int root = !is_between_groups ? round % world_size() : !has_the_root ? 0 : rank == 0 ? MPI_ROOT : MPI_PROC_NULL;
    /* MPICH's MPI_Allgatherv needs the same extent on every rank. */
    int shift = call == ALLGATHERV ? 0 : rank;
    const Layout *sent[] = {&layouts[0], &layouts[(round + rank) % LAYOUTS]};
    const Layout *received[] = {&layouts[0], &layouts[(round / 2 + shift + 1) % LAYOUTS]};
    Side results[2];
    for (int scattered = 0; scattered < 2; scattered++) {
        Side source = create_side(sent[scattered], count, call, 1000000 * (world_rank() + 1));
        results[scattered] = create_side(received[scattered], count, call, -1000000 * (world_rank() + 1));
        run(call, source, results[scattered], round % 3 == 2, root, comm);
        free(source.ints);
    }
    const Layout *layout = received[1];
    for (int index = 0; index < results[0].items * INTS; index++) {
        int *found = &results[1].ints[index / INTS * layout->extent + layout->places[index % INTS]];
        REQUIRE(*found == results[0].ints[index]);
        *found = HOLE;
    }
    for (int index = 0; index < results[1].items * layout->extent; index++)
        REQUIRE(results[1].ints[index] == HOLE);
    free(results[0].ints);
    free(results[1].ints);
}

/* Runs this long are left to the MPI, all but the rank's own share. */
static void check_long_rows(int ranks)
{
    enum { ROWS = 3, ROW = 2000 };
    int length = ROWS * ROW * ranks, *from = allocate_zeroed(length, sizeof(int)), *into = allocate_zeroed(length, sizeof(int));
    Side side;
    MPI_Type_vector(ROWS, ROW, ROW * ranks, MPI_INT, &side.type);
    MPI_Type_commit(&side.type);
    for (int block = 0; block < ranks; block++)
        side.counts[block] = 1, side.bytes[block] = block * sizeof(int[ROW]), side.types[block] = side.type;
    for (int index = 0; index < length; index++)
        from[index] = world_rank() * length + index;
    CALL(Alltoallw)(from, side.counts, side.bytes, side.types, into, side.counts, side.bytes, side.types, MPI_COMM_WORLD);
    for (int index = 0, sender; sender = index / ROW % ranks, index < length; index++)
        REQUIRE(into[index] == sender * length + index + (world_rank() - sender) * ROW);
    MPI_Type_free(&side.type);
    free(from), free(into);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int ranks = world_size();
    rank = world_rank();
    REQUIRE(ranks >= 3 && ranks <= MOST_BLOCKS);
    for (Layout *layout = layouts; layout < layouts + LAYOUTS; layout++) {
        MPI_Datatype list;
        MPI_Type_create_indexed_block(INTS, 1, layout->places, MPI_INT, &list);
        MPI_Type_create_resized(list, 0, layout->extent * sizeof(int), &layout->type);
        MPI_Type_commit(&layout->type);
        MPI_Type_free(&list);
    }
    /* The grid has edges, beyond which the neighbours are MPI_PROC_NULL. */
    MPI_Comm topologies[2], group, between;
    int before[] = {(rank + ranks - 1) % ranks, (rank + ranks - 2) % ranks}, after[] = {(rank + 1) % ranks, (rank + 2) % ranks};
    MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){ranks, 1}, (int[]){0, 0}, 0, &topologies[0]);
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 2, before, (int[]){1, 1}, 2, after, (int[]){1, 1}, MPI_INFO_NULL, 0, &topologies[1]);
    MPI_Comm_split(MPI_COMM_WORLD, rank == 0, rank, &group);
    MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, rank == 0, 0, &between);
    for (enum Call call = 0; call < CALLS; call++)
        for (int round = 0; round < (call < NEIGHBOR_ALLGATHER ? 16 : 12); round++)
            check(call, (int[]){1, 5, 300, 3, 12000}[round % 5], round, round < 12 ? topologies[round / 3 % 2] : between);
    for (Layout *layout = layouts; layout < layouts + LAYOUTS; layout++)
        MPI_Type_free(&layout->type);
    check_long_rows(ranks);
    MPI_Comm_free(&between);
    MPI_Comm_free(&group);
    MPI_Comm_free(&topologies[0]);
    MPI_Comm_free(&topologies[1]);
    report_verified_and_finalize();
}
