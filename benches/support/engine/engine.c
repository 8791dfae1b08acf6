/* Builds types in one datatype engine and times operations on them, as ../src/bin/peers/engine.rs asks.
 *
 * Requests are 64-bit words on standard input, and each answer is a line. The arguments are the descriptor and
 * length of the memory that all engines share, and where the stream starts in it. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum operation { PACK, UNPACK, ONESHOT, USES4, USES32, PIECES, SUM, IOV, IOV_GATHER, OPEN };
enum constructor { BASIC, CONTIG, VECTOR, HVECTOR, INDEXED, HINDEXED, BLKINDX, BLKHINDX, STRUCT, RESIZED, SUBARRAY };

#define REQUIRE(condition) ((condition) ? (void) 0 : (fprintf(stderr, "failed: %s\n", #condition), exit(2)))

static char *typed, *packed;
static intptr_t count, size;

#ifdef WITH_MPI
#include "mpi-calls.h"
#else
#include "yaksa-calls.h"
#endif

/* Held in both of the widths that constructors take, so that no conversion is timed. */
struct list {
    int length;
    number *numbers;
    address *bytes;
};

/* A constructor and its arguments. Children are earlier calls, and the last call is the layout. */
struct call {
    enum constructor constructor;
    struct list children, a, b, c;
    handle *members, made;
};

static struct call *calls;
static int call_count;

static int64_t read_word(void)
{
    int64_t word;
    REQUIRE(fread(&word, sizeof word, 1, stdin) == 1);
    return word;
}

static void *allocate(size_t length, size_t width)
{
    void *memory = calloc(length + 1, width);
    REQUIRE(memory);
    return memory;
}

static struct list read_list(void)
{
    int length = read_word();
    struct list list = {length, allocate(length, sizeof(number)), allocate(length, sizeof(address))};
    for (int i = 0; i < length; i++)
        list.numbers[i] = list.bytes[i] = read_word();
    return list;
}

static void construct(struct call *call)
{
    for (int i = 0; i < call->children.length; i++)
        call->members[i] = calls[call->children.numbers[i]].made;
    const number *a = call->a.numbers, *b = call->b.numbers, *c = call->c.numbers;
    const address *bytes = call->b.bytes;
    int length = call->b.length;
    handle child = call->members[0], *made = &call->made;
    switch (call->constructor) {
    case BASIC: *made = basic(*a); break;
    case CONTIG: CREATE(contiguous, contig, made, *a, child); break;
    case VECTOR: CREATE(vector, vector, made, a[0], a[1], *b, child); break;
    case HVECTOR: CREATE(create_hvector, hvector, made, a[0], a[1], *bytes, child); break;
    case INDEXED: CREATE(indexed, indexed, made, length, a, b, child); break;
    case HINDEXED: CREATE(create_hindexed, hindexed, made, length, a, bytes, child); break;
    case BLKINDX: CREATE(create_indexed_block, indexed_block, made, length, *a, b, child); break;
    case BLKHINDX: CREATE(create_hindexed_block, hindexed_block, made, length, *a, bytes, child); break;
    case STRUCT: CREATE(create_struct, struct, made, length, a, bytes, call->members); break;
    case RESIZED: CREATE(create_resized, resized, made, child, bytes[0], bytes[1]); break;
    case SUBARRAY: CREATE(create_subarray, subarray, made, length, a, b, c, ORDER_C, child); break;
    }
}

static handle build(void)
{
    for (int i = 0; i < call_count; i++)
        construct(&calls[i]);
    for (int i = 0; i < call_count - 1; i++)
        if (calls[i].constructor != BASIC)
            release(calls[i].made);
    return commit(calls[call_count - 1].made);
}

static void discard(handle type)
{
    if (call_count > 1)
        release(type);
}

static void read_layout(void)
{
    for (struct call *call = calls; call_count > 0; call++, call_count--) {
        struct list lists[] = {call->children, call->a, call->b, call->c};
        for (int i = 0; i < 4; i++) {
            free(lists[i].numbers);
            free(lists[i].bytes);
        }
        free(call->members);
    }
    free(calls);
    count = read_word();
    size = read_word();
    call_count = read_word();
    calls = allocate(call_count, sizeof *calls);
    for (struct call *call = calls; call < calls + call_count; call++) {
        call->constructor = read_word();
        call->children = read_list();
        call->a = read_list();
        call->b = read_list();
        call->c = read_list();
        call->members = allocate(call->children.length, sizeof(handle));
    }
}

static int64_t nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static int64_t time_repeats(enum operation operation, handle type, int64_t repeats)
{
    int64_t start = nanoseconds();
    int uses = operation == ONESHOT ? 1 : operation == USES4 ? 4 : operation == USES32 ? 32 : 0;
    if (uses > 0) {
        while (repeats--) {
            handle fresh = build();
            for (int use = 0; use < uses; use++)
                perform(PACK, fresh);
            discard(fresh);
        }
    } else {
        while (repeats--)
            perform(operation, type);
    }
    return nanoseconds() - start;
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 4);
    typed = mmap(NULL, atol(argv[2]), PROT_READ | PROT_WRITE, MAP_SHARED, atoi(argv[1]), 0);
    REQUIRE(typed != MAP_FAILED);
    packed = typed + atol(argv[3]);
    setvbuf(stdout, NULL, _IOLBF, 0);
    start_and_introduce();

    handle type = basic(0);
    for (int64_t operation; fread(&operation, sizeof operation, 1, stdin) == 1;) {
        int64_t taken = 0;
        if (operation == OPEN) {
            discard(type);
            read_layout();
            type = build();
        } else {
            taken = time_repeats(operation, type, read_word());
        }
        printf("%lld\n", (long long) taken);
    }
    discard(type);
    return finish();
}
