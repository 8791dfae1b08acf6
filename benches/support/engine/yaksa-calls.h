/* engine.c's calls, in Yaksa's API. */
#include <sys/uio.h>
#include <yaksa.h>

typedef yaksa_type_t handle;
typedef intptr_t number, address;

enum { PIECE = 8192, WINDOW = 1024 };

#define ORDER_C YAKSA_SUBARRAY_ORDER__C
#define CALL(call) REQUIRE(call == YAKSA_SUCCESS)
#define CREATE(mpi, yaksa, made, ...) CALL(yaksa_type_create_##yaksa(__VA_ARGS__, NULL, made))

static void start_and_introduce(void)
{
    CALL(yaksa_init(NULL));
    puts("yaksa Yaksa " YAKSA_VERSION);
}

static int finish(void)
{
    return yaksa_finalize();
}

static handle basic(int index)
{
    return (handle[]) {YAKSA_TYPE__INT8_T, YAKSA_TYPE__INT16_T, YAKSA_TYPE__INT32_T,         YAKSA_TYPE__INT64_T,
                       YAKSA_TYPE__FLOAT,  YAKSA_TYPE__DOUBLE,  YAKSA_TYPE__C_DOUBLE_COMPLEX}[index];
}

static handle commit(handle type)
{
    return type;
}

static void release(handle type)
{
    CALL(yaksa_type_free(type));
}

static void pack_in_pieces(handle type)
{
    for (uintptr_t offset = 0, moved; offset < (uintptr_t) size; offset += moved) {
        uintptr_t limit = size - offset < PIECE ? size - offset : PIECE;
        CALL(yaksa_pack(typed, count, type, offset, packed + offset, limit, &moved, NULL, YAKSA_OP__REPLACE));
        REQUIRE(moved > 0);
    }
}

/* Gathering the segments into the stream lets their bytes be checked. */
static void list_segments(handle type, bool gather)
{
    static struct iovec window[WINDOW];
    char *end = packed;
    uintptr_t total, listed;
    CALL(yaksa_iov_len(count, type, &total));
    for (uintptr_t first = 0; first < total; first += listed) {
        CALL(yaksa_iov(typed, count, type, first, window, WINDOW, &listed));
        REQUIRE(listed > 0);
        for (uintptr_t i = 0; gather && i < listed; end += window[i++].iov_len)
            memcpy(end, window[i].iov_base, window[i].iov_len);
    }
}

static inline void perform(enum operation operation, handle type)
{
    uintptr_t moved;
    if (operation == PACK)
        CALL(yaksa_pack(typed, count, type, 0, packed, size, &moved, NULL, YAKSA_OP__REPLACE));
    else if (operation == UNPACK)
        CALL(yaksa_unpack(packed, size, typed, count, type, 0, &moved, NULL, YAKSA_OP__REPLACE));
    else if (operation == SUM)
        CALL(yaksa_unpack(packed, size, typed, count, type, 0, &moved, NULL, YAKSA_OP__SUM));
    else if (operation == PIECES)
        pack_in_pieces(type);
    else
        list_segments(type, operation == IOV_GATHER);
}
