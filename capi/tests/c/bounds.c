/* Predefined types against the C compiler, Yaksa's rules for bounds, and which results are null. */

#include "check.h"

#define BASIC(handle, type) \
    do { \
        struct tailed { type value; char tail; }; \
        size_t size = sizeof(type); \
        CHECK(has_bounds(handle, size, 0, size, 0, size)); \
        CHECK(has_bounds(MAKE(struct, 2, LIST(1, 1), LIST(0, size), TYPES(handle, T(BYTE))), size + 1, 0, \
                         sizeof(struct tailed), 0, size + 1)); \
    } while (0)
#define INTEGERS(N) \
    BASIC(T(INT##N##_T), int##N##_t); \
    BASIC(T(UINT##N##_T), uint##N##_t); \
    BASIC(T(INT_FAST##N##_T), int_fast##N##_t); \
    BASIC(T(UINT_FAST##N##_T), uint_fast##N##_t); \
    BASIC(T(INT_LEAST##N##_T), int_least##N##_t); \
    BASIC(T(UINT_LEAST##N##_T), uint_least##N##_t)
#define PAIR(handle, type) \
    do { \
        struct pair { type value; int index; }; \
        CHECK(has_bounds(handle, sizeof(type) + 4, 0, sizeof(struct pair), 0, \
                         offsetof(struct pair, index) + 4)); \
    } while (0)

static void predefined(void) {
    CHECK(has_bounds(T(NULL), 0, 0, 0, 0, 0));
    BASIC(YAKSA_TYPE___BOOL, _Bool);
    BASIC(T(CHAR), char);
    BASIC(T(SIGNED_CHAR), signed char);
    BASIC(T(UNSIGNED_CHAR), unsigned char);
    BASIC(T(WCHAR_T), wchar_t);
    INTEGERS(8);
    INTEGERS(16);
    INTEGERS(32);
    INTEGERS(64);
    BASIC(T(INT), int);
    BASIC(T(UNSIGNED), unsigned);
    BASIC(T(SHORT), short);
    BASIC(T(UNSIGNED_SHORT), unsigned short);
    BASIC(T(LONG), long);
    BASIC(T(UNSIGNED_LONG), unsigned long);
    BASIC(T(LONG_LONG), long long);
    BASIC(T(UNSIGNED_LONG_LONG), unsigned long long);
    BASIC(T(BYTE), char);
    BASIC(T(INTMAX_T), intmax_t);
    BASIC(T(UINTMAX_T), uintmax_t);
    BASIC(T(SIZE_T), size_t);
    BASIC(T(INTPTR_T), intptr_t);
    BASIC(T(UINTPTR_T), uintptr_t);
    BASIC(T(PTRDIFF_T), ptrdiff_t);
    BASIC(T(FLOAT), float);
    BASIC(T(DOUBLE), double);
    BASIC(T(LONG_DOUBLE), long double);
    BASIC(T(C_COMPLEX), float _Complex);
    BASIC(T(C_DOUBLE_COMPLEX), double _Complex);
    BASIC(T(C_LONG_DOUBLE_COMPLEX), long double _Complex);
    PAIR(T(FLOAT_INT), float);
    PAIR(T(DOUBLE_INT), double);
    PAIR(T(LONG_INT), long);
    PAIR(T(2INT), int);
    PAIR(T(SHORT_INT), short);
    PAIR(T(LONG_DOUBLE_INT), long double);
}

static yaksa_type_t two(yaksa_type_t first, intptr_t first_at, yaksa_type_t second, intptr_t second_at) {
    return MAKE(struct, 2, LIST(1, 1), LIST(first_at, second_at), TYPES(first, second));
}

static void derived(void) {
    CHECK(has_bounds(MAKE(vector, 3, 2, 5, T(INT)), 24, 0, 48, 0, 48));
    CHECK(has_bounds(MAKE(hvector, 3, 1, -8, T(INT)), 12, -16, 20, -16, 20));
    CHECK(has_bounds(MAKE(contig, 3, MAKE(resized, T(INT), 6, -9)), 12, -12, 9, -18, 22));
    CHECK(has_bounds(MAKE(indexed, 3, LIST(1, 0, 2), LIST(1, 99, 4), T(INT)), 12, 4, 20, 4, 20));
    CHECK(has_bounds(MAKE(hindexed, 2, LIST(1, 2), LIST(1, 8), T(INT)), 12, 1, 15, 1, 15));
    CHECK(has_bounds(MAKE(indexed_block, 2, 2, LIST(4, -1), T(INT)), 16, -4, 28, -4, 28));
    CHECK(has_bounds(MAKE(hindexed_block, 2, 2, LIST(4, -1), T(INT)), 16, -1, 13, -1, 13));
    const intptr_t *sizes = LIST(4, 6), *subsizes = LIST(2, 3), *starts = LIST(1, 2);
    CHECK(has_bounds(MAKE(subarray, 2, sizes, subsizes, starts, YAKSA_SUBARRAY_ORDER__C, T(INT)),
                     24, 0, 96, 32, 36));
    CHECK(has_bounds(MAKE(subarray, 2, sizes, subsizes, starts, YAKSA_SUBARRAY_ORDER__FORTRAN, T(INT)),
                     24, 0, 96, 36, 40));

    CHECK(has_bounds(two(T(CHAR), 1, T(INT), 8), 5, 1, 12, 1, 11));
    CHECK(has_bounds(two(T(INT), 0, T(UNSIGNED), 5), 8, 0, 9, 0, 9));
    CHECK(has_bounds(two(T(INT), 0, T(FLOAT), 5), 8, 0, 12, 0, 9));
    CHECK(has_bounds(two(MAKE(resized, T(INT), 0, 6), 0, T(CHAR), 20), 5, 0, 24, 0, 21));
    CHECK(has_bounds(two(T(INT), 0, T(NULL), 64), 4, 0, 64, 0, 64));
    const yaksa_type_t *backwards = TYPES(MAKE(resized, T(INT), 0, -6), T(CHAR));
    CHECK(has_bounds(MAKE(struct, 2, LIST(1, 0), LIST(0, 0), backwards), 4, 0, 0, 0, 4));
}

static void without_data(void) {
    yaksa_type_t empty = MAKE(resized, T(NULL), 4, 16);
    CHECK(has_bounds(empty, 0, 4, 16, 0, 0));
    CHECK(has_bounds(MAKE(hvector, 3, 0, 16, T(INT)), 0, 0, 32, 0, 32));
    CHECK(has_bounds(MAKE(hindexed_block, 2, 0, LIST(8, 24), T(INT)), 0, 8, 16, 8, 16));
    CHECK(MAKE(dup, T(NULL)) != T(NULL));
    CHECK(MAKE(contig, 0, T(INT)) == T(NULL));
    CHECK(MAKE(contig, 3, empty) == T(NULL));
    CHECK(MAKE(vector, 0, 1, 1, T(INT)) == T(NULL));
    CHECK(MAKE(hvector, 2, 1, 8, empty) == T(NULL));
    CHECK(MAKE(indexed_block, 0, 1, NULL, T(INT)) == T(NULL));
    CHECK(MAKE(hindexed, 0, NULL, NULL, T(INT)) == T(NULL));
    CHECK(MAKE(indexed, 1, LIST(0), LIST(3), T(INT)) == T(NULL));
    CHECK(MAKE(struct, 0, NULL, NULL, NULL) == T(NULL));
    CHECK(two(empty, 0, T(NULL), 8) == T(NULL));
    CHECK(MAKE(subarray, 1, LIST(4), LIST(2), LIST(0), YAKSA_SUBARRAY_ORDER__C, empty) == T(NULL));
}

int main(void) {
    OK(yaksa_init(NULL));
    predefined();
    derived();
    without_data();
    OK(yaksa_finalize());
}
