/* Reductions and external32. */

#include "check.h"

/* Unpacks one element onto another. */
#define COMBINES(type, handle, op, source, destination, result) \
    do { \
        type from = source, to = destination; \
        uintptr_t moved; \
        OK(yaksa_unpack(&from, sizeof from, &to, 1, handle, 0, &moved, NULL, op)); \
        CHECK(moved == sizeof from && to == (type) (result)); \
    } while (0)

static int supports(yaksa_type_t type, yaksa_op_t op) {
    int answer;
    OK(dtpack_type_supports(type, op, &answer));
    return answer;
}

static void operations(void) {
    const int of_12_and_10[] = { 12, 10, 22, 120, 1, 8, 1, 14, 0, 6, 12 };
    for (yaksa_op_t op = OP(MAX); op < OP(LAST); op++)
        COMBINES(int, T(INT), op, 12, 10, of_12_and_10[op]);
    COMBINES(unsigned, T(UNSIGNED), OP(MAX), 1, -1u, -1u);
    COMBINES(uint_fast16_t, T(UINT_FAST16_T), OP(MIN), 1, -1, 1);
    COMBINES(int_fast32_t, T(INT_FAST32_T), OP(MIN), 1, -1, -1);
    COMBINES(char, T(CHAR), OP(MAX), 1, -1, (char) -1 > 1 ? -1 : 1);
    COMBINES(wchar_t, T(WCHAR_T), OP(SUM), 3, 4, 7);
    COMBINES(unsigned char, T(BYTE), OP(SUM), 3, 4, 7);
    COMBINES(_Bool, YAKSA_TYPE___BOOL, OP(LXOR), 1, 1, 0);
    COMBINES(long double, T(LONG_DOUBLE), OP(PROD), 1.5L, 3, 4.5L);
    COMBINES(double _Complex, T(C_DOUBLE_COMPLEX), OP(PROD), 1 + 2i, 3 + 4i, -5 + 10i);
}

static void layouts(void) {
    yaksa_type_t evens = MAKE(vector, 2, 1, 2, T(INT));
    int typed[3] = { 1, 2, 3 }, packed[2] = { 10, 20 };
    uintptr_t moved;
    OK(yaksa_pack(typed, 1, evens, 0, packed, 8, &moved, NULL, OP(SUM)));
    HOLDS(packed, int, 11, 23);
    OK(dtpack_copy(packed, 2, T(INT), typed, 1, evens, &moved, NULL, OP(SUM)));
    HOLDS(typed, int, 12, 2, 26);

    _Alignas(int) char window[9];
    memcpy(window + 1, typed, 8);
    OK(yaksa_unpack(packed, 8, window + 1, 2, T(INT), 0, &moved, NULL, OP(SUM)));
    HOLDS(window + 1, int, 23, 25);
}

static void pairs(void) {
    int pair[2] = { 5, 7 };
    uintptr_t moved;
    OK(yaksa_unpack(((int[]) { 5, 3 }), 8, pair, 1, T(2INT), 0, &moved, NULL, DTPACK_OP__MAXLOC));
    HOLDS(pair, int, 5, 3);
    OK(yaksa_unpack(((int[]) { 4, 9 }), 8, pair, 1, T(2INT), 0, &moved, NULL, DTPACK_OP__MINLOC));
    HOLDS(pair, int, 4, 9);

    struct { float value; int index; } from = { 1.5f, 2 }, to = { 2, 3 };
    OK(yaksa_unpack(&from, 8, &to, 1, T(FLOAT_INT), 0, &moved, NULL, OP(SUM)));
    CHECK(to.value == 3.5f && to.index == 5);
}

static void unsupported(void) {
    float value = 1;
    uintptr_t moved;
    CHECK(supports(T(FLOAT), OP(SUM)) && supports(T(FLOAT), OP(REPLACE)));
    CHECK(supports(T(2INT), DTPACK_OP__MINLOC));
    CHECK(!supports(T(FLOAT), OP(BAND)) && !supports(T(C_COMPLEX), OP(MAX)));
    CHECK(!supports(T(INT), DTPACK_OP__MINLOC));
    FAILS(NOT_SUPPORTED, yaksa_unpack(&(float) { 2 }, 4, &value, 1, T(FLOAT), 0, &moved, NULL, OP(BAND)),
          "f32");
    CHECK(value == 1);
}

static void external32(void) {
    struct record { long number; double real; } record = { -2, 1 }, back = { 0 };
    yaksa_type_t type = MAKE(struct, 2, LIST(1, 1), LIST(0, offsetof(struct record, real)),
                             TYPES(T(LONG), T(DOUBLE)));
    unsigned char packed[12];
    uintptr_t size, moved;
    OK(dtpack_external32_size(3, type, &size));
    CHECK(size == 36);
    OK(dtpack_pack_external32(&record, 1, type, 0, packed, 11, &moved, NULL));
    CHECK(moved == 4);
    OK(dtpack_pack_external32(&record, 1, type, 4, packed + 4, 8, &moved, NULL));
    HOLDS(packed, unsigned char, 0xff, 0xff, 0xff, 0xfe, 0x3f, 0xf0, 0, 0, 0, 0, 0, 0);
    OK(dtpack_unpack_external32(packed, 12, &back, 1, type, 0, &moved, NULL));
    CHECK(moved == 12 && back.number == -2 && back.real == 1);
#if __SIZEOF_LONG__ == 8
    record.number = 1L << 40;
    REFUSED(dtpack_pack_external32(&record, 1, type, 0, packed, 12, &moved, NULL), "does not fit");
#endif
}

int main(void) {
    OK(yaksa_init(NULL));
    operations();
    layouts();
    pairs();
    unsupported();
    external32();
    OK(yaksa_finalize());
}
