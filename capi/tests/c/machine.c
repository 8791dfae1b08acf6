/* What goes wrong on unusual machines: long double's layout, the x87 unit, and 32-bit addresses. */

#include "check.h"

#include <sys/mman.h>

enum { LONG_DOUBLE = sizeof(long double) };

static void records(void) {
    struct record { char head; long double value; char tail; } from[5], to[5] = { 0 };
    const intptr_t *offsets = LIST(0, offsetof(struct record, value), offsetof(struct record, tail));
    yaksa_type_t type = MAKE(struct, 3, LIST(1, 1, 1), offsets, TYPES(T(CHAR), T(LONG_DOUBLE), T(CHAR)));
    CHECK(has_bounds(type, LONG_DOUBLE + 2, 0, sizeof *from, 0, offsets[2] + 1));
    for (int i = 0; i < 5; i++)
        from[i] = (struct record) { 'a' + i, 1.0L / (i + 3), 'A' + i };
    char packed[5 * (LONG_DOUBLE + 2)];
    CHECK(PACK(from, 5, type, 0, packed, sizeof packed) == sizeof packed);
    CHECK(UNPACK(packed, sizeof packed, to, 5, type, 0) == sizeof packed);
    for (int i = 0; i < 5; i++)
        CHECK(to[i].head == 'a' + i && to[i].value == 1.0L / (i + 3) && to[i].tail == 'A' + i);
}

/* No distance here is a multiple of 12 or 16, and every byte counts, padding included. */
static void nested_at_four_byte_boundaries(void) {
    const intptr_t *displacements = LIST(4, 296, 140);
    yaksa_type_t type = MAKE(hindexed_block, 3, 1, displacements, MAKE(hvector, 3, 2, 44, T(LONG_DOUBLE)));
    _Alignas(16) unsigned char from[420], to[420] = { 0 }, expected[420] = { 0 }, packed[9][2 * LONG_DOUBLE];
    number_bytes(from, sizeof from);
    CHECK((dtpack_check_alignment(from, 1, type) == YAKSA_SUCCESS) == (_Alignof(long double) == 4));
    for (int use = 0; use < 3; use++) {
        CHECK(PACK(from, 1, type, 0, packed, sizeof packed) == sizeof packed);
        CHECK(UNPACK(packed, sizeof packed, to, 1, type, 0) == sizeof packed);
        for (int block = 0; block < 9; block++) {
            intptr_t offset = displacements[block / 3] + block % 3 * 44;
            CHECK(!memcmp(packed[block], from + offset, sizeof *packed));
            memcpy(expected + offset, from + offset, sizeof *packed);
        }
        CHECK(!memcmp(to, expected, sizeof to));
    }
}

static void survives(yaksa_type_t element, const void *bits, size_t size) {
    unsigned char typed[40 * 16] = { 0 }, back[40 * 16] = { 0 }, packed[20 * 16];
    yaksa_type_t type = MAKE(vector, 20, 1, 2, element);
    for (int i = 0; i < 20; i++)
        memcpy(typed + 2 * i * size, bits, size);
    for (int use = 0; use < 3; use++) {
        CHECK(PACK(typed, 1, type, 0, packed, sizeof packed) == 20 * size);
        CHECK(UNPACK(packed, 20 * size, back, 1, type, 0) == 20 * size);
        CHECK(!memcmp(typed, back, sizeof typed));
    }
}

static void signalling_nans(void) {
    static const long double nan = __builtin_nansl("");
    survives(T(FLOAT), &(uint32_t) { 0x7f800001 }, 4);
    survives(T(DOUBLE), &(uint64_t) { 0x7ff0000000000001 }, 8);
    survives(T(LONG_DOUBLE), &nan, LONG_DOUBLE);
}

static void sizes_past_two_gibibytes(void) {
    yaksa_type_t gibibyte = MAKE(contig, 1 << 30, T(BYTE));
#if UINTPTR_MAX == UINT32_MAX
    yaksa_type_t type;
    uintptr_t moved;
    char byte;
    REFUSED(yaksa_type_create_contig(2, gibibyte, NULL, &type), "does not fit");
    REFUSED(yaksa_type_create_vector(3, INT32_MAX, INT32_MAX, T(BYTE), NULL, &type), "does not fit");
    REFUSED(yaksa_type_create_vector(2, 1, 1 << 30, T(INT), NULL, &type), "does not fit");
    REFUSED(yaksa_pack("x", 4, gibibyte, 0, &byte, 1, &moved, NULL, OP(REPLACE)), "does not fit");
#else
    CHECK(has_bounds(MAKE(contig, 5, gibibyte), 5L << 30, 0, 5L << 30, 0, 5L << 30));
#endif
}

/* The first free page from `address` on. */
static int *page_near(uintptr_t address) {
    for (uintptr_t end = address + (1 << 28); address < end; address += 1 << 20) {
        void *page = mmap((void *) address, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (page == (void *) address)
            return page;
        munmap(page, 4096);
    }
    CHECK(!"no free page");
    return NULL;
}

static void addresses_around_two_gibibytes(void) {
    int *low = page_near(0x70000000), *high = page_near(0x80000000), packed[3];
    const intptr_t *addresses = LIST((intptr_t) high, (intptr_t) low, (intptr_t) (high + 2));
    const yaksa_type_t types[] = {
        MAKE(hindexed_block, 3, 1, addresses, T(INT)),
        MAKE(hindexed, 3, LIST(1, 1, 1), addresses, T(INT)),
        MAKE(struct, 3, LIST(1, 1, 1), addresses, TYPES(T(INT), T(FLOAT), T(INT))),
    };
    for (int i = 0; i < 9; i++) {
        CHECK(UNPACK(((int[]) { i, 20, 30 }), 12, NULL, 1, types[i % 3], 0) == 12);
        CHECK(high[0] == i && low[0] == 20 && high[1] == 0 && high[2] == 30);
        CHECK(PACK(NULL, 1, types[i % 3], 4, packed, 12) == 8);
        HOLDS(packed, int, 20, 30);

        struct iovec list[3];
        uintptr_t number;
        OK(yaksa_iov_len(2, types[i % 3], &number));
        CHECK(number == 6);
        OK(yaksa_iov(NULL, 1, types[i % 3], 0, list, 3, &number));
        CHECK(number == 3 && list[0].iov_base == high && list[1].iov_base == low &&
            list[2].iov_base == high + 2);
    }
    CHECK(has_bounds(MAKE(hindexed_block, 1, 1, addresses, T(INT)), 4, addresses[0], 4, addresses[0], 4));
}

int main(void) {
    OK(yaksa_init(NULL));
    records();
    nested_at_four_byte_boundaries();
    signalling_nans();
    sizes_past_two_gibibytes();
    addresses_around_two_gibibytes();
    OK(yaksa_finalize());
}
