/* Two ranks move the oracle's random types in every way, and compare whole buffers with its typemaps.
 *
 *   random-types CASES         checks the cases in a file from the oracle's `mpi-cases`
 *   random-types CASES screen  prints the numbers of those that go wrong, as some do in an MPI's own engine
 *   random-types CASES N...    checks all but those */
#include "read-type.h"
#include "require.h"

#include <dlfcn.h>
#include <stdint.h>
#include <sys/param.h>
#include <sys/uio.h>

enum { GUARD = 64 };

typedef struct {
    long offset, length;
} Run;

static struct {
    MPI_Datatype type;
    int count, is_disjoint, bytes, short_bytes;
    long span, origin, run_count;
    Run *runs;
} it;

static int rank, peer, is_screening, has_gone_wrong;

#define EXPECT(condition) (is_screening ? (void)(has_gone_wrong |= !(condition)) : REQUIRE(condition))

static char *pattern(long size, unsigned seed)
{
    char *bytes = allocate_zeroed(size + 1, 1);
    for (long index = 0; index < size; index++)
        bytes[index] = (seed = seed * 1664525 + 1013904223) >> 24;
    return bytes;
}

static char *typed_pattern(unsigned seed) { return pattern(it.span + 2 * GUARD, seed); }

static char *origin_of(char *typed) { return (char *)((uintptr_t)typed + GUARD + it.origin); }

static char *stream_of(int sender)
{
    char *typed = typed_pattern(sender), *packed = pattern(it.bytes, 0), *next = packed;
    for (Run *run = it.runs; run < it.runs + it.run_count; next += run++->length)
        memcpy(next, typed + GUARD + run->offset, run->length);
    free(typed);
    return packed;
}

/* A buffer that began as pattern `seed` must now hold the first `bytes` of the stream of `sender`. Frees it. */
static void expect_typed(char *found, unsigned seed, int sender, long bytes)
{
    char *expected = typed_pattern(seed), *packed = stream_of(sender), *next = packed;
    for (Run *run = it.runs; next < packed + bytes; next += run++->length)
        memcpy(expected + GUARD + run->offset, next, MIN(run->length, packed + bytes - next));
    EXPECT(memcmp(found, expected, it.span + 2 * GUARD) == 0);
    free(found), free(expected), free(packed);
}

static void expect_stream(char *found, int sender)
{
    char *expected = stream_of(sender);
    EXPECT(memcmp(found, expected, it.bytes) == 0);
    free(found), free(expected);
}

static void check_pack(char *source)
{
    char *packed = pattern(it.bytes + 3, 9), *target = typed_pattern(7);
    int position = 3;
    MPI_Pack(origin_of(source), it.count, it.type, packed, it.bytes + 3, &position, MPI_COMM_WORLD);
    EXPECT(position == it.bytes + 3);
    position = 3;
    if (it.is_disjoint)
        MPI_Unpack(packed, it.bytes + 3, &position, origin_of(target), it.count, it.type, MPI_COMM_WORLD);
    expect_typed(target, 7, rank, position - 3);
    expect_stream(memmove(packed, packed + 3, it.bytes), rank);
}

static void check_send(char *source)
{
    char *packed = pattern(it.bytes, 9);
    MPI_Sendrecv(origin_of(source), it.count, it.type, peer, 0, packed, it.bytes, MPI_PACKED, peer, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    expect_stream(packed, peer);
}

static void check_short_receive(void)
{
    char *packed = stream_of(rank), *target = typed_pattern(7);
    int bytes = it.short_bytes, arrived;
    MPI_Request request;
    MPI_Message message;
    MPI_Status status;
    MPI_Isend(packed, bytes, MPI_PACKED, peer, 1, MPI_COMM_WORLD, &request);
    MPI_Mprobe(peer, 1, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(origin_of(target), it.count, it.type, &message, &status);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Get_count(&status, MPI_PACKED, &arrived);
    EXPECT(arrived == bytes && status.MPI_SOURCE == peer && status.MPI_TAG == 1);
    expect_typed(target, 7, peer, bytes);
    free(packed);
}

static void check_type_freed_in_flight(char *source)
{
    char *target = typed_pattern(7);
    MPI_Datatype copy;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Type_dup(it.type, &copy);
    MPI_Irecv(origin_of(target), it.count, copy, peer, 2, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(origin_of(source), it.count, copy, peer, 2, MPI_COMM_WORLD, &requests[1]);
    MPI_Type_free(&copy);
    MPI_Waitall(2, requests, statuses);
    expect_typed(target, 7, peer, it.bytes);
}

/* So many starts take the type through the engine's tiers. */
static void check_persistent(char *source, int starts)
{
    char *target = typed_pattern(7);
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Recv_init(origin_of(target), it.count, it.type, peer, 3, MPI_COMM_WORLD, &requests[0]);
    MPI_Send_init(origin_of(source), it.count, it.type, peer, 3, MPI_COMM_WORLD, &requests[1]);
    for (int start = 0; start < starts; start++) {
        char *fresh = typed_pattern(start);
        memcpy(target, fresh, it.span + 2 * GUARD);
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, statuses);
        expect_typed(memcpy(fresh, target, it.span + 2 * GUARD), start, peer, it.bytes);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    free(target);
}

static void check_replace(void)
{
    char *buffer = typed_pattern(rank);
    MPI_Sendrecv_replace(origin_of(buffer), it.count, it.type, peer, 4, peer, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    expect_typed(buffer, rank, peer, it.bytes);
}

/* A rank's own share of a collective is a copy: between equal types, and to and from the stream. */
static void check_own_share(char *source)
{
    char *target = typed_pattern(7), *packed = pattern(it.bytes, 9);
    int zero = 0;
    MPI_Datatype bytes = MPI_BYTE, types[2] = {it.type, it.type};
    MPI_Alltoallw(origin_of(source), &it.count, &zero, types, origin_of(target), &it.count, &zero, types + 1, MPI_COMM_SELF);
    expect_typed(target, 7, rank, it.bytes);
    MPI_Alltoallw(origin_of(source), &it.count, &zero, types, packed, &it.bytes, &zero, &bytes, MPI_COMM_SELF);
    target = typed_pattern(8);
    MPI_Alltoallw(packed, &it.bytes, &zero, &bytes, origin_of(target), &it.count, &zero, types, MPI_COMM_SELF);
    expect_typed(target, 8, rank, it.bytes);
    expect_stream(packed, rank);
}

#ifdef OPEN_MPI
static void check_put(char *source)
{
    char *target = typed_pattern(7), *window_memory;
    long size = it.span + 2 * GUARD;
    MPI_Win window;
    if (GUARD + it.origin < 0) {
        free(target);
        return;
    }
    MPI_Win_allocate(size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window_memory, &window);
    memcpy(window_memory, target, size);
    MPI_Win_fence(0, window);
    MPI_Put(origin_of(source), it.count, it.type, peer, GUARD + it.origin, it.count, it.type, window);
    MPI_Win_fence(0, window);
    expect_typed(memcpy(target, window_memory, size), 7, peer, it.bytes);
    MPI_Win_free(&window);
}

static unsigned below(unsigned bound)
{
    static unsigned state = 1;
    state = state * 1664525 + 1013904223;
    return (state >> 8) % bound;
}

#define PRIVATE(result, name, ...) ((result (*)(__VA_ARGS__))dlsym(RTLD_DEFAULT, #name))

/* Moves the stream in shuffled fragments that split elements, as a network with several paths may. */
static void move_shuffled(char *typed, char *packed, bool is_send)
{
    enum { FRAGMENTS = 12 };
    size_t starts[FRAGMENTS + 1] = {[FRAGMENTS] = it.bytes};
    for (int cut = 1; cut < FRAGMENTS; cut++)
        starts[cut] = starts[cut - 1] + below(2 * (it.bytes - starts[cut - 1]) / (FRAGMENTS - cut + 1) + 1);
    uint32_t *machine = dlsym(RTLD_DEFAULT, "opal_local_arch");
    void *convertor = PRIVATE(void *, opal_convertor_create, int32_t, int32_t)(*machine, 0);
    int (*prepare)(void *, MPI_Datatype, size_t, void *) =
        dlsym(RTLD_DEFAULT, is_send ? "opal_convertor_prepare_for_send" : "opal_convertor_prepare_for_recv");
    int (*move)(void *, struct iovec *, uint32_t *, size_t *) =
        dlsym(RTLD_DEFAULT, is_send ? "opal_convertor_pack" : "opal_convertor_unpack");
    for (int turn = 0, first = below(FRAGMENTS); turn < FRAGMENTS; turn++) {
        int fragment = (first + 5 * turn) % FRAGMENTS;
        /* A send may stop early, at the end of an element. */
        for (size_t at = starts[fragment], end = starts[fragment + 1], moved; at < end; at += moved) {
            struct iovec piece = {packed + at, end - at};
            uint32_t pieces = 1;
            prepare(convertor, it.type, it.count, origin_of(typed));
            PRIVATE(int, opal_convertor_set_position_nocheck, void *, size_t *)(convertor, &(size_t){at});
            REQUIRE(move(convertor, &piece, &pieces, &moved) == (at + moved == (size_t)it.bytes) && moved > 0);
        }
    }
    free(convertor);
}

static void check_fragments_out_of_order(char *source)
{
    char *target = typed_pattern(7), *packed = pattern(it.bytes, 9);
    move_shuffled(source, packed, true);
    move_shuffled(target, packed, false);
    expect_typed(target, 7, rank, it.bytes);
    expect_stream(packed, rank);
}
#endif

/* Returns false if this MPI gives the type another extent than the oracle does. */
static bool read_case(void)
{
    it.count = number();
    MPI_Aint lb, extent, expected_extent = number();
    it.span = number(), it.origin = number(), it.is_disjoint = number(), it.short_bytes = number();
    it.run_count = number(), it.bytes = 0;
    it.runs = realloc(it.runs, it.run_count * sizeof(Run));
    for (Run *run = it.runs; run < it.runs + it.run_count; run++) {
        run->offset = number(), run->length = number();
        it.bytes += run->length;
    }
    MPI_Type_commit(&types[type_count - 1]);
    it.type = types[type_count - 1];
    MPI_Type_get_extent(it.type, &lb, &extent);
    return extent == expected_extent;
}

static void check_case(int index)
{
    char *source = typed_pattern(rank);
    check_pack(source);
    check_send(source);
    if (it.is_disjoint) {
        check_short_receive();
        check_type_freed_in_flight(source);
        check_persistent(source, index % 7 == 0 && it.span < 1 << 18 ? 80 : 2);
        check_replace();
        check_own_share(source);
#ifdef OPEN_MPI
        check_put(source);
        /* Open MPI's own engine cannot start a send inside an element. */
        const char *takes_over = getenv("DTPACK_TAKE_OVER");
        if (takes_over && !strcmp(takes_over, "always") && !strcmp(getenv("PRELOADED"), "all") && it.run_count > 1)
            check_fragments_out_of_order(source);
#endif
    }
    free(source);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    REQUIRE(argc >= 2 && world_size() == 2 && freopen(argv[1], "r", stdin));
    rank = world_rank(), peer = 1 - rank;
    is_screening = argc == 3 && !strcmp(argv[2], "screen");
    if (is_screening)
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN), MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    int cases = 0, checked = 0;
    char **left_out = argv + 2 + is_screening;
    for (char word[16]; scanf("%15s", word) == 1;) {
        if (strcmp(word, "case") != 0) {
            add_type(word);
            continue;
        }
        bool is_left_out = *left_out && atoi(*left_out) == cases;
        left_out += is_left_out;
        if (read_case() && !is_left_out)
            check_case(cases), checked++;
        MPI_Allreduce(MPI_IN_PLACE, &has_gone_wrong, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
        if (has_gone_wrong && rank == 0)
            printf("%d\n", cases);
        has_gone_wrong = false;
        while (type_count > 0)
            MPI_Type_free(&types[--type_count]);
        cases++;
    }
    REQUIRE(checked > cases * 3 / 4);
    report_verified_and_finalize();
}
