/* What the test programs share. A program prints nothing unless it fails. */

#include <dtpack.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) \
    ((condition) ? (void) 0 \
                 : (fprintf(stderr, "%s:%d: %s (last error: %s)\n", __FILE__, __LINE__, #condition, \
                            dtpack_last_error()), \
                    exit(1)))
#define OK(call) CHECK((call) == YAKSA_SUCCESS)
#define FAILS(code, call, words) CHECK((call) == YAKSA_ERR__##code && strstr(dtpack_last_error(), words))
#define REFUSED(call, words) FAILS(INTERNAL, call, words)

#define T(name) YAKSA_TYPE__##name
#define OP(name) YAKSA_OP__##name
#define LIST(...) ((const intptr_t[]) { __VA_ARGS__ })
#define TYPES(...) ((const yaksa_type_t[]) { __VA_ARGS__ })

/* The type that a constructor makes. Tests leave most of these for yaksa_finalize to free. */
#define MAKE(constructor, ...) \
    ({ \
        yaksa_type_t made; \
        OK(yaksa_type_create_##constructor(__VA_ARGS__, NULL, &made)); \
        made; \
    })

/* The bytes that a call moved. */
#define PACK(typed, count, type, offset, packed, limit) \
    ({ \
        uintptr_t bytes; \
        OK(yaksa_pack(typed, count, type, offset, packed, limit, &bytes, NULL, OP(REPLACE))); \
        bytes; \
    })
#define UNPACK(packed, length, typed, count, type, offset) \
    ({ \
        uintptr_t bytes; \
        OK(yaksa_unpack(packed, length, typed, count, type, offset, &bytes, NULL, OP(REPLACE))); \
        bytes; \
    })

#define HOLDS(array, element, ...) \
    CHECK(!memcmp(array, ((const element[]) { __VA_ARGS__ }), sizeof((const element[]) { __VA_ARGS__ })))

static inline int has_bounds(yaksa_type_t type, uintptr_t size, intptr_t lb, intptr_t extent,
                             intptr_t true_lb, intptr_t true_extent) {
    uintptr_t found_size;
    intptr_t found[4];
    OK(yaksa_type_get_size(type, &found_size));
    OK(yaksa_type_get_extent(type, &found[0], &found[1]));
    OK(yaksa_type_get_true_extent(type, &found[2], &found[3]));
    return found_size == size && !memcmp(found, LIST(lb, extent, true_lb, true_extent), sizeof found);
}

static inline void number_bytes(void *buffer, size_t length) {
    for (size_t i = 0; i < length; i++)
        ((unsigned char *) buffer)[i] = i % 251 + 1;
}
