/* The lives of handles, and of the library. */

#include "check.h"

enum { MANY = 5000 };

static void refuses_without_init(void) {
    const char *complaint = "not initialised";
    yaksa_type_t type;
    uintptr_t size;
    int value;
    REFUSED(yaksa_finalize(), complaint);
    REFUSED(yaksa_type_get_size(T(NULL), &size), complaint);
    REFUSED(yaksa_type_free(T(NULL)), complaint);
    REFUSED(yaksa_type_create_contig(2, T(INT), NULL, &type), complaint);
    REFUSED(yaksa_type_create_struct(0, NULL, NULL, NULL, NULL, &type), complaint);
    REFUSED(yaksa_pack(&size, 1, T(INT), 0, &value, 4, &size, NULL, OP(REPLACE)), complaint);
    REFUSED(yaksa_unflatten(&type, "x"), complaint);
    REFUSED(yaksa_request_wait(YAKSA_REQUEST__NULL), complaint);
}

static void refuses_type(yaksa_type_t type) {
    const char *complaint = "not a live type";
    yaksa_type_t made = 99;
    uintptr_t size;
    intptr_t lb, extent;
    char buffer[64];
    REFUSED(yaksa_type_free(type), complaint);
    REFUSED(yaksa_type_get_size(type, &size), complaint);
    REFUSED(yaksa_type_get_extent(type, &lb, &extent), complaint);
    REFUSED(yaksa_type_create_dup(type, NULL, &made), complaint);
    REFUSED(yaksa_type_create_contig(0, type, NULL, &made), complaint);
    REFUSED(yaksa_type_create_struct(2, LIST(1, 0), LIST(0, 4), TYPES(T(INT), type), NULL, &made), complaint);
    REFUSED(yaksa_pack(buffer, 1, type, 0, buffer + 32, 32, &size, NULL, OP(REPLACE)), complaint);
    REFUSED(yaksa_unpack(buffer, 4, buffer + 32, 1, type, 0, &size, NULL, OP(REPLACE)), complaint);
    REFUSED(yaksa_iov_len(1, type, &size), complaint);
    REFUSED(yaksa_flatten(type, buffer), complaint);
    CHECK(made == 99);
}

static void refuses_info(yaksa_info_t info) {
    const char *complaint = "not a live info";
    yaksa_type_t type;
    uintptr_t moved;
    int from = 0, to;
    REFUSED(yaksa_info_free(info), complaint);
    REFUSED(yaksa_info_keyval_append(info, "key", "", 1), complaint);
    REFUSED(yaksa_init(info), complaint);
    REFUSED(yaksa_type_create_dup(T(INT), info, &type), complaint);
    REFUSED(yaksa_pack(&from, 1, T(INT), 0, &to, 4, &moved, info, OP(REPLACE)), complaint);
}

static void types(void) {
    intptr_t displacements[] = { 2, 0 };
    yaksa_type_t child = MAKE(dup, T(INT)), parent = MAKE(indexed_block, 2, 1, displacements, child);
    CHECK(child > T(LONG_DOUBLE_INT));
    OK(yaksa_type_free(child));
    displacements[0] = 1;
    yaksa_type_t in_same_slot = MAKE(contig, 2, T(INT));
    refuses_type(child);
    int packed[2];
    CHECK(PACK(((int[]) { 7, 8, 9 }), 1, parent, 0, packed, 8) == 8);
    HOLDS(packed, int, 9, 7);

    const yaksa_type_t invented[] = { 72, 1000, 1 << 20, 0xffffffff, 1ull << 32, 0xffffffff00000064, -1,
        in_same_slot + 1 };
    for (size_t i = 0; i < sizeof invented / sizeof *invented; i++)
        refuses_type(invented[i]);
    OK(yaksa_type_free(T(NULL)));
    REFUSED(yaksa_type_free(T(INT)), "predefined");
    CHECK(has_bounds(T(INT), 4, 0, 4, 0, 4));
}

static void many_of_each(void) {
    static yaksa_type_t types[MANY];
    static yaksa_info_t infos[MANY];
    for (int i = 0; i < MANY; i++) {
        types[i] = MAKE(resized, T(INT), 0, i);
        OK(yaksa_info_create(&infos[i]));
    }
    for (int i = 0; i < MANY; i++) {
        CHECK(has_bounds(types[i], 4, 0, i, 0, 4));
        OK(yaksa_info_free(infos[i]));
        if (i % 2)
            OK(yaksa_type_free(types[i]));
    }
    refuses_info(infos[MANY - 1]);
}

int main(void) {
    CHECK(!strcmp(dtpack_last_error(), ""));
    refuses_without_init();
    yaksa_info_t info;
    OK(yaksa_info_create(&info));
    OK(yaksa_info_keyval_append(info, "yaksa_gpu_driver", "nogpu", 6));
    OK(yaksa_info_keyval_append(info, "unknown", NULL, 0));

    OK(yaksa_init(info));
    yaksa_type_t old = MAKE(contig, 2, T(INT));
    OK(yaksa_init(NULL));
    OK(yaksa_finalize());
    CHECK(has_bounds(old, 8, 0, 8, 0, 8));
    OK(yaksa_finalize());
    refuses_without_init();
    OK(yaksa_info_free(info));

    OK(yaksa_init(NULL));
    CHECK(MAKE(contig, 2, T(INT)) != old);
    refuses_type(old);
    types();
    many_of_each();
    refuses_info(info);
    refuses_info(&info);
    REFUSED(yaksa_request_wait(7), "not a live request");
    REFUSED(yaksa_request_test(7, &(int) { 0 }), "not a live request");
    OK(yaksa_finalize());
}
