/* The types and the pieces that dtpack.h adds. */

#include "check.h"

#define D(name) DTPACK_TYPE__##name

static void sizes_and_operations(void) {
    const struct { yaksa_type_t type; uintptr_t size; yaksa_op_t has, lacks; } types[] = {
        { D(LOGICAL1), 1, OP(LOR), OP(SUM) },      { D(LOGICAL2), 2, OP(LOR), OP(SUM) },
        { D(LOGICAL), 4, OP(LXOR), OP(BOR) },      { D(LOGICAL8), 8, OP(LAND), OP(MAX) },
        { D(LOGICAL16), 16, OP(LAND), OP(MAX) },   { D(INTEGER16), 16, OP(BOR), DTPACK_OP__MINLOC },
        { D(UNSIGNED_INT128), 16, OP(BOR), DTPACK_OP__MINLOC },
        { D(REAL2), 2, OP(MAX), OP(LOR) },         { D(BFLOAT16), 2, OP(MAX), OP(LOR) },
        { D(REAL16), 16, OP(MAX), OP(LOR) },       { D(COMPLEX4), 4, OP(PROD), OP(MAX) },
        { D(COMPLEX32), 32, OP(PROD), OP(MAX) },   { D(2REAL), 8, DTPACK_OP__MINLOC, OP(BOR) },
        { D(2DOUBLE_PRECISION), 16, DTPACK_OP__MAXLOC, OP(BOR) },
        { D(PACKED), 1, OP(REPLACE), DTPACK_OP__MINLOC },
    };
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        uintptr_t size = types[i].size, external;
        int has, lacks;
        CHECK(has_bounds(types[i].type, size, 0, size, 0, size));
        OK(dtpack_external32_size(1, types[i].type, &external));
        OK(dtpack_type_supports(types[i].type, types[i].has, &has));
        OK(dtpack_type_supports(types[i].type, types[i].lacks, &lacks));
        CHECK(external == size && has && !lacks);
    }
}

static void locations(void) {
    uintptr_t moved;
    double reals[] = { 1, 5, 2, 5, 3, 5 };
    OK(yaksa_unpack((double[]) { 2, 9, 2, 4, 0, 0 }, 48, reals, 3, D(2DOUBLE_PRECISION), 0, &moved, NULL, DTPACK_OP__MAXLOC));
    HOLDS(reals, double, 2, 9, 2, 4, 3, 5);

    struct { double value; int64_t index; } old[] = { { 1, 1LL << 40 }, { 2, 7 } }, new[] = { { 1, 3 }, { 3, 0 } };
    yaksa_type_t pair = MAKE(struct, 2, LIST(1, 1), LIST(0, 8), TYPES(T(DOUBLE), T(INT64_T)));
    OK(yaksa_unpack(new, sizeof new, old, 2, pair, 0, &moved, NULL, DTPACK_OP__MINLOC));
    CHECK(old[0].index == 3 && old[1].value == 2 && old[1].index == 7);
}

static void pieces_at_any_byte(void) {
    int typed[5], back[5] = { 0 }, packed[3];
    yaksa_type_t evens = MAKE(vector, 3, 1, 2, T(INT));
    number_bytes(typed, sizeof typed);
    for (uintptr_t offset = 0, moved, used; offset < sizeof packed; offset += moved) {
        OK(dtpack_pack_bytes(typed, 1, evens, offset, (char *) packed + offset, 5, &moved, NULL));
        OK(dtpack_unpack_bytes((char *) packed + offset, moved, back, 1, evens, offset, &used, NULL));
        CHECK(moved == (offset < 10 ? 5 : 2) && used == moved);
    }
    HOLDS(packed, int, typed[0], typed[2], typed[4]);
    HOLDS(back, int, typed[0], 0, typed[2], 0, typed[4]);
    REFUSED(dtpack_pack_bytes(typed, 1, evens, 13, packed, 1, &(uintptr_t) { 0 }, NULL), "past the end");
}

int main(void) {
    OK(yaksa_init(NULL));
    sizes_and_operations();
    locations();
    pieces_at_any_byte();
    OK(yaksa_finalize());
}
