/* MPI_MINLOC and MPI_MAXLOC accumulates into every pair type, with the pairs touching or apart.
 * MPICH walks the target's segment list for these, and steps through a segment by the pair's extent. */

#include "require.h"

#include <stddef.h>
#include <string.h>

enum { PAIRS = 6, GUARD = 256, WINDOW = 2 * GUARD + PAIRS * 64, FILLER = 0xa5 };

struct kind {
    MPI_Datatype type;
    int extent, span;
    /* Writes a pair at any address, and leaves its padding alone. */
    void (*store)(char *at, int value, int index);
};

#define DEFINE_PAIR(name, value_type) \
    struct name { \
        value_type value; \
        int index; \
    }; \
    static void store_##name(char *at, int value, int index) \
    { \
        /* Static, so that the unused bytes of a long double are zero. */ \
        static value_type converted; \
        converted = value; \
        memcpy(at, &converted, sizeof converted); \
        memcpy(at + offsetof(struct name, index), &index, sizeof index); \
    }

DEFINE_PAIR(short_int, short)
DEFINE_PAIR(int_int, int)
DEFINE_PAIR(long_int, long)
DEFINE_PAIR(float_int, float)
DEFINE_PAIR(double_int, double)
DEFINE_PAIR(long_double_int, long double)

#define KIND(type, name) { type, sizeof(struct name), offsetof(struct name, index) + sizeof(int), store_##name }

static _Alignas(16) char window_memory[WINDOW];
static MPI_Win window;

/* Rank 0 accumulates into `count` items of `target` on rank 1, whose pairs lie `step` bytes apart. */
static void check(const struct kind *kind, MPI_Datatype target, int count, int step, MPI_Op op)
{
    _Alignas(16) char source[PAIRS * 32] = { 0 };
    char expected[WINDOW];
    memset(window_memory, FILLER, WINDOW);
    memset(expected, FILLER, WINDOW);
    for (int i = 0; i < PAIRS; i++) {
        int old = 10 + i, new = i % 2 ? 20 + i : i, new_wins = (new > old) == (op == MPI_MAXLOC);
        kind->store(source + i * kind->extent, new, 50 + i);
        kind->store(window_memory + GUARD + i * step, old, 70 + i);
        kind->store(expected + GUARD + i * step, new_wins ? new : old, (new_wins ? 50 : 70) + i);
    }
    MPI_Type_commit(&target);
    MPI_Win_fence(0, window);
    if (world_rank() == 0)
        MPI_Accumulate(source, PAIRS, kind->type, 1, GUARD, count, target, op, window);
    MPI_Win_fence(0, window);
    REQUIRE(world_rank() == 0 || memcmp(window_memory, expected, WINDOW) == 0);
    MPI_Type_free(&target);
}

/* The same pairs, described so that they meet inside a loop, between blocks, between members and between items. */
static void check_each_description(const struct kind *kind, int step, MPI_Op op)
{
    MPI_Datatype target, members[PAIRS];
    MPI_Aint displacements[PAIRS];
    int ones[PAIRS];
    for (int i = 0; i < PAIRS; i++) {
        members[i] = kind->type;
        displacements[i] = i * step;
        ones[i] = 1;
    }
    MPI_Type_create_hvector(PAIRS, 1, step, kind->type, &target);
    check(kind, target, 1, step, op);
    MPI_Type_create_hindexed(PAIRS, ones, displacements, kind->type, &target);
    check(kind, target, 1, step, op);
    MPI_Type_create_struct(PAIRS, ones, displacements, members, &target);
    check(kind, target, 1, step, op);
    MPI_Type_create_resized(kind->type, 0, step, &target);
    check(kind, target, PAIRS, step, op);
}

int main(int argc, char **argv)
{
    const struct kind kinds[] = {
        KIND(MPI_SHORT_INT, short_int), KIND(MPI_2INT, int_int),
        KIND(MPI_LONG_INT, long_int), KIND(MPI_FLOAT_INT, float_int),
        KIND(MPI_DOUBLE_INT, double_int), KIND(MPI_LONG_DOUBLE_INT, long_double_int),
    };
    MPI_Init(&argc, &argv);
    REQUIRE(world_size() == 2);
    MPI_Win_create(window_memory, WINDOW, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    for (const struct kind *kind = kinds; kind < kinds + sizeof kinds / sizeof *kinds; kind++) {
        const int steps[] = { kind->span, kind->extent, 2 * kind->extent };
        for (int i = 0; i < 3; i++) {
            check_each_description(kind, steps[i], MPI_MAXLOC);
            check_each_description(kind, steps[i], MPI_MINLOC);
        }
    }
    MPI_Win_free(&window);
    report_verified_and_finalize();
}
