/* Segment lists, as MPICH reads them. */

#include "check.h"

static uintptr_t segments(uintptr_t count, yaksa_type_t type) {
    uintptr_t number;
    OK(yaksa_iov_len(count, type, &number));
    return number;
}

/* Lists from a null base in batches of every size, and expects `number` pairs of offset and length. */
static void expect(uintptr_t count, yaksa_type_t type, uintptr_t number, const intptr_t *pairs) {
    struct iovec list[8];
    uintptr_t listed;
    CHECK(segments(count, type) == number);
    for (uintptr_t capacity = 1; capacity <= 8; capacity++) {
        for (uintptr_t first = 0; first <= number; first++) {
            OK(yaksa_iov(NULL, count, type, first, list, capacity, &listed));
            CHECK(listed == (number - first < capacity ? number - first : capacity));
            for (uintptr_t i = 0; i < listed; i++) {
                CHECK((intptr_t) list[i].iov_base == pairs[2 * (first + i)]);
                CHECK((intptr_t) list[i].iov_len == pairs[2 * (first + i) + 1]);
            }
        }
    }
    OK(yaksa_iov(NULL, count, type, 0, NULL, 0, &listed));
    CHECK(listed == 0);
    listed = 99;
    OK(yaksa_iov(NULL, count, type, number + 1, list, 8, &listed));
    CHECK(listed == 0);
}

/* MPICH steps through a segment by the pair's extent, so touching pairs may merge only if that is their size. */
static void touching_pairs(yaksa_type_t pair, intptr_t size, intptr_t extent) {
    yaksa_type_t tight = MAKE(resized, pair, 0, size);
    const yaksa_type_t threes[] = {
        MAKE(hvector, 3, 1, size, pair),
        MAKE(hindexed, 3, LIST(1, 1, 1), LIST(0, size, 2 * size), pair),
        MAKE(hindexed_block, 3, 1, LIST(0, size, 2 * size), pair),
        MAKE(struct, 2, LIST(1, 2), LIST(0, size), TYPES(pair, tight)),
        MAKE(contig, 3, tight),
    };
    uintptr_t number = size == extent ? 1 : 3;
    const intptr_t *list = size == extent ? LIST(0, 3 * size) : LIST(0, size, size, size, 2 * size, size);
    for (size_t i = 0; i < sizeof threes / sizeof *threes; i++)
        expect(1, threes[i], number, list);
    expect(3, tight, number, list);
    CHECK(segments(2, tight) == (size == extent ? 1 : 2));
}

#define TOUCHING_PAIRS(name, value_type) \
    touching_pairs(T(name), sizeof(value_type) + sizeof(int), sizeof(struct { value_type value; int index; }))

static void pair_types(void) {
    TOUCHING_PAIRS(2INT, int);
    TOUCHING_PAIRS(FLOAT_INT, float);
    TOUCHING_PAIRS(LONG_INT, long);
    TOUCHING_PAIRS(DOUBLE_INT, double);
    TOUCHING_PAIRS(LONG_DOUBLE_INT, long double);
    expect(2, T(SHORT_INT), 4, LIST(0, 2, 4, 4, 8, 2, 12, 4));
    expect(1, MAKE(contig, 2, T(SHORT_INT)), 4, LIST(0, 2, 4, 4, 8, 2, 12, 4));
}

int main(void) {
    OK(yaksa_init(NULL));
    pair_types();
    yaksa_type_t pairs = MAKE(vector, 4, 2, 3, T(INT));
    expect(3, T(INT), 1, LIST(0, 12));
    expect(0, pairs, 0, NULL);
    expect(2, MAKE(vector, 2, 1, 2, T(INT)), 3, LIST(0, 4, 8, 8, 20, 4));
    expect(1, MAKE(vector, 3, 1, -1, T(INT)), 3, LIST(0, 4, -4, 4, -8, 4));
    expect(2, MAKE(resized, MAKE(struct, 2, LIST(1, 2), LIST(8, 12), TYPES(T(INT), T(INT))), 0, 32), 2,
           LIST(8, 12, 40, 12));
    expect(2, T(NULL), 1, LIST(0, 0));
    expect(2, MAKE(hvector, 3, 0, 16, T(INT)), 1, LIST(0, 0));

    /* Two of these exceed the address range, but MPICH still asks. */
    CHECK(segments(2, MAKE(contig, INTPTR_MAX / 4 * 3, T(BYTE))) == 1);
    CHECK(segments(2, MAKE(vector, INTPTR_MAX / 4, 3, 4, T(BYTE))) >= INTPTR_MAX / 4 * 2 - 1);

    char buffer[44];
    struct iovec second;
    uintptr_t number, bytes;
    OK(yaksa_iov(buffer, 1, pairs, 1, &second, 1, &number));
    CHECK(number == 1 && second.iov_base == buffer + 12 && second.iov_len == 8);
    OK(yaksa_iov_len_max(1, pairs, 20, &number, &bytes));
    CHECK(number == 2 && bytes == 16);
    OK(yaksa_iov_len_max(1, pairs, UINTPTR_MAX, &number, &bytes));
    CHECK(number == 4 && bytes == 32);
    OK(yaksa_iov_len_max(1, T(NULL), 0, &number, &bytes));
    CHECK(number == 1 && bytes == 0);
    OK(yaksa_finalize());
}
