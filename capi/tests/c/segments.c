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

int main(void) {
    OK(yaksa_init(NULL));
    yaksa_type_t pairs = MAKE(vector, 4, 2, 3, T(INT));
    expect(3, T(INT), 1, LIST(0, 12));
    expect(0, pairs, 0, NULL);
    expect(2, MAKE(vector, 2, 1, 2, T(INT)), 3, LIST(0, 4, 8, 8, 20, 4));
    expect(1, MAKE(vector, 3, 1, -1, T(INT)), 3, LIST(0, 4, -4, 4, -8, 4));
    expect(2, T(SHORT_INT), 3, LIST(0, 2, 4, 6, 12, 4));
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
