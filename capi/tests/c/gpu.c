/* Infos that describe GPU memory. The structs stand in for those of the three runtimes. */

#include "check.h"

struct cuda {
    int kind, device;
    void *on_device, *on_host;
};

struct hip {
    int kind, device;
    void *on_device, *on_host;
    int is_managed;
    unsigned flags;
};

struct ze {
    int tag;
    void *next;
    int kind;
    uint64_t id, page_size;
    void *device;
};

static yaksa_type_t evens;

static yaksa_info_t with(yaksa_info_t info, const char *key, const void *value, unsigned length) {
    if (!info)
        OK(yaksa_info_create(&info));
    OK(yaksa_info_keyval_append(info, key, value, length));
    return info;
}

static void allowed(yaksa_info_t info) {
    int typed[] = { 1, 2, 3 }, packed[2] = { 0 };
    uintptr_t moved;
    OK(yaksa_pack(typed, 1, evens, 0, packed, sizeof packed, &moved, info, OP(REPLACE)));
    HOLDS(packed, int, 1, 3);
    OK(yaksa_info_free(info));
}

/* Like device memory, the buffers cannot be touched. */
static void refused(yaksa_info_t info) {
    void *a = (void *) 64, *b = (void *) 128;
    const char *why = "GPU memory is not supported";
    uintptr_t moved = 99;
    yaksa_request_t request;
    FAILS(NOT_SUPPORTED, yaksa_pack(a, 1, evens, 0, b, 8, &moved, info, OP(REPLACE)), why);
    FAILS(NOT_SUPPORTED, yaksa_unpack(b, 8, a, 1, evens, 0, &moved, info, OP(REPLACE)), why);
    FAILS(NOT_SUPPORTED, yaksa_ipack(a, 8, T(BYTE), 0, b, 8, &moved, info, OP(REPLACE), &request), why);
    FAILS(NOT_SUPPORTED, yaksa_iunpack(b, 8, a, 1, evens, 0, &moved, info, OP(SUM), &request), why);
    FAILS(NOT_SUPPORTED, yaksa_pack_stream(a, 1, evens, 0, b, 8, &moved, info, OP(REPLACE), NULL), why);
    FAILS(NOT_SUPPORTED, yaksa_unpack_stream(b, 8, a, 1, evens, 0, &moved, info, OP(REPLACE), NULL), why);
    FAILS(NOT_SUPPORTED, dtpack_copy(a, 1, evens, b, 2, T(INT), &moved, info, OP(REPLACE)), why);
    FAILS(NOT_SUPPORTED, dtpack_pack_external32(a, 1, evens, 0, b, 8, &moved, info), why);
    FAILS(NOT_SUPPORTED, dtpack_unpack_external32(b, 8, a, 1, evens, 0, &moved, info), why);
    CHECK(moved == 99);
    OK(yaksa_info_free(info));
}

/* Describes each buffer in turn by `value`, alone and as MPICH does, where `plain` describes the other. */
static void expect(void (*outcome)(yaksa_info_t), const char *driver, const void *value, const void *plain,
                   unsigned length) {
    char keys[2][32];
    snprintf(keys[0], sizeof keys[0], "yaksa_%s_inbuf_ptr_attr", driver);
    snprintf(keys[1], sizeof keys[1], "yaksa_%s_outbuf_ptr_attr", driver);
    for (int side = 0; side < 2; side++) {
        outcome(with(NULL, keys[side], value, length));
        yaksa_info_t info = with(NULL, "yaksa_gpu_driver", driver, strlen(driver) + 1);
        outcome(with(with(info, keys[side], value, length), keys[!side], plain, length));
        allowed(with(with(NULL, keys[side], value, length), keys[side], plain, length));
    }
}

#define EXPECT(outcome, driver, ...) \
    expect(outcome, #driver, &(struct driver) { __VA_ARGS__ }, &(struct driver) { 0 }, sizeof(struct driver))

int main(void) {
    /* Naming a driver at the start says nothing about any buffer. */
    yaksa_info_t info = with(NULL, "yaksa_gpu_driver", "cuda", 5);
    OK(yaksa_init(info));
    evens = MAKE(vector, 2, 1, 2, T(INT));

    /* A type that has been used takes the quick path. */
    for (int use = 0; use < 100; use++)
        allowed(with(NULL, "yaksa_gpu_driver", "nogpu", 6));
    refused(info);
    allowed(with(NULL, "yaksa_mapped_device", &(int) { -1 }, sizeof(int)));
    refused(with(NULL, "yaksa_mapped_device", &(int) { 0 }, sizeof(int)));
    refused(with(with(NULL, "yaksa_mapped_device", &(int) { 1 }, sizeof(int)), DTPACK_INFO_CHECK_ALIGNMENT, "0", 2));

    for (int kind = 0; kind < 4; kind++) {
        EXPECT((kind == 2 ? refused : allowed), cuda, .kind = kind);
        EXPECT((kind == 2 ? refused : allowed), ze, .tag = 23, .kind = kind);
    }
    /* ROCm 5: plain, pinned, device and managed memory. */
    EXPECT(allowed, hip, .kind = -1);
    EXPECT(allowed, hip, .kind = 0, .on_device = &info, .on_host = &info);
    EXPECT(refused, hip, .kind = 1, .on_device = &info);
    EXPECT(allowed, hip, .kind = 1, .on_device = &info, .is_managed = 1);
    /* ROCm 6: pinned, device, managed and array memory. */
    EXPECT(allowed, hip, .kind = 1, .on_device = &info, .on_host = &info);
    EXPECT(refused, hip, .kind = 2, .on_device = &info);
    EXPECT(allowed, hip, .kind = 3, .on_device = &info, .is_managed = 1);
    EXPECT(refused, hip, .kind = 10);

    OK(yaksa_info_create(&info));
    REFUSED(yaksa_info_keyval_append(info, "yaksa_ze_inbuf_ptr_attr", &(int) { 2 }, sizeof(int)), "too short");
    REFUSED(yaksa_info_keyval_append(info, "yaksa_mapped_device", NULL, 0), "too short");
    allowed(info);
    OK(yaksa_finalize());
}
