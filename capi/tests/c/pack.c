/* Copies: pieces, holes, addresses, alignment, requests and streams. */

#include "check.h"

static const int numbers[12] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11 };

static void whole(void) {
    yaksa_type_t type = MAKE(vector, 2, 2, 3, T(INT));
    /* The first use of a type may take another path than later ones. */
    for (int use = 0; use < 3; use++) {
        int packed[9] = { [8] = -1 }, typed[10];
        CHECK(PACK(numbers, 2, type, 0, packed, UINTPTR_MAX) == 32);
        HOLDS(packed, int, 0, 1, 3, 4, 5, 6, 8, 9, -1);
        memset(typed, -1, sizeof typed);
        CHECK(UNPACK(packed, 32, typed, 2, type, 0) == 32);
        HOLDS(typed, int, 0, 1, -1, 3, 4, 5, 6, -1, 8, 9);
        CHECK(PACK(numbers, 1, MAKE(indexed, 3, LIST(2, 1, 1), LIST(0, 1, 3), T(INT)), 0, packed, 16) == 16);
        HOLDS(packed, int, 0, 1, 1, 3);
        CHECK(PACK(numbers + 8, 2, MAKE(contig, 3, MAKE(resized, T(INT), 0, -12)), 0, packed, 24) == 24);
        HOLDS(packed, int, 8, 5, 2, 11, 8, 5);
    }
}

static void pieces(void) {
    yaksa_type_t type = MAKE(vector, 3, 1, 2, T(INT));
    int packed[3] = { -1, -1, -1 }, typed[5] = { 0 };
    uintptr_t moved = 77;
    CHECK(PACK(numbers, 1, type, 4, packed, 3) == 0);
    CHECK(PACK(numbers, 1, type, 4, packed, 7) == 4);
    HOLDS(packed, int, 2, -1, -1);
    CHECK(UNPACK(packed, 7, typed, 1, type, 4) == 4);
    HOLDS(typed, int, 0, 0, 2, 0, 0);
    CHECK(PACK(numbers, 1, type, 12, packed, 8) == 0);
    CHECK(PACK(numbers, 2, T(2INT), 0, packed, 12) == 8);
    CHECK(PACK(numbers, 2, T(C_COMPLEX), 0, packed, 12) == 8);

    REFUSED(yaksa_pack(numbers, 1, type, 2, packed, 8, &moved, NULL, OP(REPLACE)), "inside the element");
    REFUSED(yaksa_pack(numbers, 1, type, 16, packed, 8, &moved, NULL, OP(REPLACE)), "past the end");
    REFUSED(yaksa_unpack(numbers, 12, typed, 1, type, 4, &moved, NULL, OP(REPLACE)), "only 8 remain");
    HOLDS(typed, int, 0, 0, 2, 0, 0);
    CHECK(moved == 77);

    CHECK(PACK(NULL, 0, type, 0, NULL, 0) == 0);
    CHECK(PACK(NULL, 5, T(NULL), 0, NULL, 8) == 0);
    CHECK(UNPACK(packed, 8, typed, 0, type, 0) == 0);
    CHECK(UNPACK(packed, 8, typed, 3, MAKE(hvector, 3, 0, 16, T(INT)), 0) == 0);
}

static void addresses(void) {
    int on_stack = 5, *on_heap = calloc(2, sizeof(int)), packed[3];
    on_heap[1] = 6;
    yaksa_type_t type = MAKE(hindexed, 2, LIST(1, 2), LIST((intptr_t) &on_stack, (intptr_t) on_heap), T(INT));
    CHECK(PACK(NULL, 1, type, 0, packed, 12) == 12);
    HOLDS(packed, int, 5, 0, 6);
    CHECK(UNPACK(numbers + 7, 12, NULL, 1, type, 0) == 12);
    CHECK(on_stack == 7 && on_heap[0] == 8 && on_heap[1] == 9);
    free(on_heap);
}

static yaksa_info_t info_saying(const void *value, unsigned length) {
    yaksa_info_t info;
    OK(yaksa_info_create(&info));
    OK(yaksa_info_keyval_append(info, DTPACK_INFO_CHECK_ALIGNMENT, value, length));
    return info;
}

static int pack_misaligned(yaksa_info_t info) {
    char packed[9];
    uintptr_t moved;
    const char *typed = (const char *) numbers + 2;
    int code = yaksa_pack(typed, 2, T(INT), 0, packed + 1, 8, &moved, info, OP(REPLACE));
    CHECK(code != YAKSA_SUCCESS || (moved == 8 && !memcmp(packed + 1, typed, 8)));
    return code;
}

static void alignment(void) {
    yaksa_info_t on = info_saying("1", 2), on_as_int = info_saying(&(int) { 1 }, sizeof(int));
    yaksa_info_t off = info_saying("0", 1);
    const char *complaint = "aligned to 2 bytes, but needs 4";
    OK(dtpack_check_alignment(numbers, 2, T(INT)));
    REFUSED(dtpack_check_alignment((const char *) numbers + 2, 2, T(INT)), complaint);
    REFUSED(dtpack_check_alignment(numbers, 2, MAKE(resized, T(INT), 0, 6)), complaint);
    OK(pack_misaligned(NULL));
    REFUSED(pack_misaligned(on), complaint);
    REFUSED(pack_misaligned(on_as_int), complaint);

    OK(yaksa_finalize());
    OK(yaksa_init(on));
    REFUSED(pack_misaligned(NULL), complaint);
    OK(yaksa_finalize());
    OK(yaksa_init(NULL));
    OK(pack_misaligned(NULL));

    OK(yaksa_finalize());
    setenv("DTPACK_CHECK_ALIGNMENT", "1", 1);
    OK(yaksa_init(NULL));
    REFUSED(pack_misaligned(NULL), complaint);
    OK(pack_misaligned(off));
}

static void requests_and_streams(void) {
    yaksa_type_t type = MAKE(vector, 2, 1, 2, T(INT));
    int packed[2], typed[3] = { 0 }, completed = 0;
    uintptr_t moved;
    yaksa_request_t request = 9;
    OK(yaksa_ipack(numbers + 1, 1, type, 0, packed, 8, &moved, NULL, OP(REPLACE), &request));
    CHECK(moved == 8 && request == YAKSA_REQUEST__NULL);
    OK(yaksa_request_wait(request));
    request = 9;
    OK(yaksa_iunpack(packed, 8, typed, 1, type, 0, &moved, NULL, OP(REPLACE), &request));
    OK(yaksa_request_test(request, &completed));
    CHECK(completed == 1);
    HOLDS(typed, int, 1, 0, 3);

    OK(yaksa_pack_stream(numbers + 4, 1, type, 0, packed, 8, &moved, NULL, OP(REPLACE), NULL));
    OK(yaksa_unpack_stream(packed, 8, typed, 1, type, 0, &moved, NULL, OP(REPLACE), NULL));
    HOLDS(typed, int, 4, 0, 6);
    FAILS(NOT_SUPPORTED, yaksa_pack_stream(numbers, 1, type, 0, packed, 8, &moved, NULL, OP(REPLACE), typed),
          "GPU");
}

static void typed_copy(void) {
    int target[4] = { -1, -1, -1, -1 };
    uintptr_t moved;
    yaksa_type_t evens = MAKE(vector, 3, 1, 2, T(INT)), backwards = MAKE(vector, 4, 1, -1, T(INT));
    OK(dtpack_copy(numbers, 1, evens, target + 3, 1, backwards, &moved, NULL, OP(REPLACE)));
    CHECK(moved == 12);
    REFUSED(dtpack_copy(numbers, 2, evens, target + 3, 1, backwards, &moved, NULL, OP(REPLACE)), "remain");
    HOLDS(target, int, -1, 4, 2, 0);
}

static void distributed_array(void) {
    int array[24], packed[8];
    for (int i = 0; i < 24; i++)
        array[i] = i;
    yaksa_type_t share;
    const int dealing[] = { DTPACK_DISTRIBUTE__CYCLIC, DTPACK_DISTRIBUTE__BLOCK };
    OK(dtpack_type_create_darray(1, 2, LIST(6, 4), dealing, LIST(2, DTPACK_DISTRIBUTE__DEFAULT_BLOCKLENGTH),
                                 LIST(2, 2), YAKSA_SUBARRAY_ORDER__C, T(INT), NULL, &share));
    CHECK(has_bounds(share, 32, 0, 96, 8, 88));
    CHECK(PACK(array, 1, share, 0, packed, 32) == 32);
    HOLDS(packed, int, 2, 3, 6, 7, 18, 19, 22, 23);
}

int main(void) {
    unsetenv("DTPACK_CHECK_ALIGNMENT");
    OK(yaksa_init(NULL));
    whole();
    pieces();
    addresses();
    requests_and_streams();
    typed_copy();
    distributed_array();
    alignment();
    OK(yaksa_finalize());
}
