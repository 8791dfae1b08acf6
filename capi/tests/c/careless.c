/* Bad and extreme arguments. */

#include "check.h"

static yaksa_type_t made = 99;
static uintptr_t result = 99;
static int typed[8], packed[8] = { 5 };

static void null_pointers(void) {
    intptr_t bound = 99;
    const char *null = "is a null pointer";
    REFUSED(yaksa_info_create(NULL), null);
    REFUSED(yaksa_type_create_contig(2, T(INT), NULL, NULL),
            "yaksa_type_create_contig: newtype is a null pointer");
    REFUSED(yaksa_type_create_indexed_block(2, 1, NULL, T(INT), NULL, &made), null);
    REFUSED(yaksa_type_create_hindexed(1, NULL, LIST(0), T(INT), NULL, &made), null);
    REFUSED(yaksa_type_create_struct(1, LIST(1), LIST(0), NULL, NULL, &made), null);
    REFUSED(yaksa_type_create_subarray(1, LIST(1), NULL, LIST(0), 0, T(INT), NULL, &made), null);
    REFUSED(yaksa_type_get_size(T(INT), NULL), null);
    REFUSED(yaksa_type_get_extent(T(INT), &bound, NULL), null);
    REFUSED(yaksa_type_get_true_extent(T(INT), NULL, &bound), null);
    REFUSED(yaksa_pack(typed, 1, T(INT), 0, NULL, 4, &result, NULL, OP(REPLACE)), null);
    REFUSED(yaksa_pack(typed, 1, T(INT), 0, packed, 4, NULL, NULL, OP(REPLACE)), null);
    REFUSED(yaksa_ipack(typed, 1, T(INT), 0, packed, 4, &result, NULL, OP(REPLACE), NULL), null);
    REFUSED(yaksa_unpack(NULL, 4, typed, 1, T(INT), 0, &result, NULL, OP(REPLACE)), null);
    REFUSED(yaksa_unpack(packed, 4, NULL, 1, T(INT), 0, &result, NULL, OP(REPLACE)), "not addresses");
    REFUSED(yaksa_request_test(YAKSA_REQUEST__NULL, NULL), null);
    REFUSED(yaksa_iov_len(1, T(INT), NULL), null);
    REFUSED(yaksa_iov_len_max(1, T(INT), 4, &result, NULL), null);
    REFUSED(yaksa_iov(NULL, 1, T(INT), 0, NULL, 1, &result), null);
    REFUSED(yaksa_flatten_size(T(INT), NULL), null);
    REFUSED(yaksa_flatten(T(INT), NULL), null);
    REFUSED(yaksa_unflatten(&made, NULL), null);
    CHECK(bound == 99);

    yaksa_info_t info;
    OK(yaksa_info_create(&info));
    REFUSED(yaksa_info_keyval_append(info, NULL, "1", 1), null);
    REFUSED(yaksa_info_keyval_append(info, "key", NULL, 1), null);
    REFUSED(yaksa_info_keyval_append(info, DTPACK_INFO_CHECK_ALIGNMENT, "maybe", 6), "must be 0 or 1");
    REFUSED(yaksa_info_keyval_append(NULL, "key", "1", 1), "not a live info");
    OK(yaksa_info_free(info));
}

static void bad_values(void) {
    const char *negative = "may not be negative";
    REFUSED(yaksa_type_create_contig(-1, T(NULL), NULL, &made), negative);
    REFUSED(yaksa_type_create_vector(1, -1, 1, T(INT), NULL, &made), negative);
    REFUSED(yaksa_type_create_hindexed_block(-1, 1, LIST(0), T(INT), NULL, &made), negative);
    REFUSED(yaksa_type_create_indexed(2, LIST(1, -1), LIST(0, 1), T(INT), NULL, &made), negative);
    REFUSED(yaksa_type_create_struct(1, LIST(-1), LIST(0), TYPES(T(INT)), NULL, &made), negative);
    REFUSED(yaksa_type_create_subarray(-1, LIST(4), LIST(2), LIST(0), 0, T(INT), NULL, &made), negative);
    REFUSED(yaksa_type_create_subarray(1, LIST(4), LIST(2), LIST(3), 0, T(INT), NULL, &made), "outside");
    REFUSED(yaksa_type_create_subarray(1, LIST(4), LIST(2), LIST(0), 7, T(INT), NULL, &made),
            "not an array order");
    REFUSED(dtpack_type_create_darray(0, 1, LIST(4), (int[]) { 9 }, LIST(1), LIST(1), 0, T(INT), NULL, &made),
            "not a distribution");
    REFUSED(yaksa_pack(typed, 1, T(INT), 0, packed, 4, &result, NULL, OP(LAST)), "not an operation");
    REFUSED(yaksa_unflatten(&made, (char[256]) { "not a type" }), "yaksa_unflatten");
}

static void overflow(void) {
    const char *too_big = "does not fit";
    REFUSED(yaksa_type_create_contig(INTPTR_MAX, T(INT), NULL, &made), too_big);
    REFUSED(yaksa_type_create_vector(3, 1, INTPTR_MAX / 2, T(DOUBLE), NULL, &made), too_big);
    REFUSED(yaksa_type_create_hvector(4, 1, INTPTR_MIN, T(INT), NULL, &made), too_big);
    REFUSED(yaksa_type_create_indexed_block(2, 1, LIST(0, INTPTR_MAX), T(INT), NULL, &made), too_big);
    REFUSED(yaksa_pack(typed, UINTPTR_MAX / 4 + 2, T(INT), 0, packed, 4, &result, NULL, OP(REPLACE)),
            too_big);
    REFUSED(yaksa_pack(typed, 1, T(INT), UINTPTR_MAX, packed, 4, &result, NULL, OP(REPLACE)), "past the end");
    REFUSED(yaksa_iov_len(UINTPTR_MAX, T(SHORT_INT), &result), too_big);
    FAILS(OUT_OF_MEM, yaksa_type_create_indexed_block(INTPTR_MAX / 2, 1, LIST(0), T(INT), NULL, &made),
          "no memory");
}

static void deep_nesting(void) {
    yaksa_type_t type = T(INT), next;
    int depth = 0, copy;
    for (; depth < 100000 && yaksa_type_create_hvector(1, 1, 8, type, NULL, &next) == YAKSA_SUCCESS; depth++)
        type = next;
    CHECK(depth == 2048 && strstr(dtpack_last_error(), "nested"));
    CHECK(PACK(packed, 1, type, 0, &copy, 4) == 4 && copy == 5);
}

static void doubling(void) {
    const int times = sizeof(void *) == 8 ? 40 : 28;
    yaksa_type_t type = T(BYTE);
    for (int i = 0; i < times; i++)
        type = MAKE(struct, 2, LIST(1, 1), LIST(0, 0), TYPES(type, type));
    uintptr_t size = (uintptr_t) 1 << times, flat_size;
    char last[2];
    CHECK(PACK("x", 1, type, size - 2, last, 100) == 2);
    HOLDS(last, char, 'x', 'x');
    OK(yaksa_flatten_size(type, &flat_size));
    CHECK(flat_size < 10000);
}

int main(void) {
    OK(yaksa_init(NULL));
    null_pointers();
    bad_values();
    overflow();
    CHECK(made == 99 && result == 99 && typed[0] == 0 && packed[0] == 5);
    deep_nesting();
    doubling();
    OK(yaksa_finalize());
}
