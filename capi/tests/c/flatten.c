/* Flattened types outlive the library's state, and damage is noticed. */

#include "check.h"

/* At an odd address, and with nothing after it. */
static char *flatten(yaksa_type_t type, uintptr_t *size) {
    OK(yaksa_flatten_size(type, size));
    char *flat = (char *) malloc(*size + 1) + 1;
    OK(yaksa_flatten(type, flat));
    return flat;
}

static yaksa_type_t unflatten_and_free(char *flat) {
    yaksa_type_t type;
    OK(yaksa_unflatten(&type, flat));
    free(flat - 1);
    return type;
}

int main(void) {
    uintptr_t size;
    OK(yaksa_init(NULL));
    CHECK(unflatten_and_free(flatten(T(NULL), &size)) == T(NULL));
    CHECK(has_bounds(unflatten_and_free(flatten(MAKE(resized, T(NULL), 4, 16), &size)), 0, 4, 16, 0, 0));
    OK(yaksa_type_free(unflatten_and_free(flatten(T(INT), &size))));

    yaksa_type_t type = MAKE(struct, 2, LIST(1, 1), LIST(9, 0), TYPES(T(INT), T(INT)));
    char *flat = flatten(MAKE(hvector, 2, 1, 16, type), &size);
    OK(yaksa_finalize());

    OK(yaksa_init(NULL));
    for (uintptr_t bit = 0; bit < 8 * size; bit++) {
        flat[bit / 8] ^= 1 << bit % 8;
        CHECK(yaksa_unflatten(&type, flat) == YAKSA_ERR__INTERNAL);
        flat[bit / 8] ^= 1 << bit % 8;
    }
    type = unflatten_and_free(flat);
    CHECK(has_bounds(type, 16, 0, 29, 0, 29));
    CHECK(has_bounds(MAKE(struct, 2, LIST(1, 1), LIST(0, 29), TYPES(type, T(CHAR))), 17, 0, 32, 0, 30));
    unsigned char typed[29], packed[16];
    number_bytes(typed, sizeof typed);
    CHECK(PACK(typed, 1, type, 0, packed, 15) == 12);
    HOLDS(packed, unsigned char, 10, 11, 12, 13, 1, 2, 3, 4, 26, 27, 28, 29);
    OK(yaksa_type_free(type));
    OK(yaksa_finalize());
}
