/* Transfers in an NVIDIA GPU's memory. The argument is the driver's library, or its mock. */

#include "check.h"

#include <dlfcn.h>

static void *driver;

/* The driver's functions take only integers and pointers, which all fit these registers. */
#define CUDA(name, ...) \
    ({ \
        uintptr_t given[4] = { __VA_ARGS__ }; \
        int (*call)(uintptr_t, uintptr_t, uintptr_t, uintptr_t) = dlsym(driver, #name); \
        CHECK(call && call(given[0], given[1], given[2], given[3]) == 0); \
    })
#define AT(pointer) ((uintptr_t) (pointer))

enum { LENGTH = 8 };

static yaksa_type_t evens;
static int *typed, *packed;

static void copy(void *target, const void *source) {
    CUDA(cuMemcpyAsync, AT(target), AT(source), LENGTH * sizeof(int));
    CUDA(cuCtxSynchronize);
}

static int *fetched(const int *on_gpu) {
    static int values[LENGTH];
    copy(values, on_gpu);
    return values;
}

static void reset(void) {
    copy(typed, (int[LENGTH]) { 1, 2, 3, 4, 5, 6, 7, 8 });
    copy(packed, (int[LENGTH]) { 10, 20, 30, 40 });
}

static yaksa_info_t with(const char *key, const void *value, unsigned length) {
    yaksa_info_t info;
    OK(yaksa_info_create(&info));
    OK(yaksa_info_keyval_append(info, key, value, length));
    return info;
}

/* The host reads pinned memory without a word to the driver, so this shows whether each call has waited. */
static void test_completion(yaksa_info_t info) {
    int *pinned, done = 0;
    uintptr_t moved = 0;
    yaksa_request_t first, second;
    CUDA(cuMemAllocHost_v2, AT(&pinned), LENGTH * sizeof(int));
    reset();
    for (int use = 0; use < 50; use++) {
        memset(pinned, 0, LENGTH * sizeof(int));
        OK(yaksa_pack(typed, 1, evens, 0, pinned, 99, &moved, info, OP(REPLACE)));
        HOLDS(pinned, int, 1, 3, 5, 7, 0);
    }
    OK(yaksa_ipack(typed, 1, evens, 8, pinned, 7, &moved, info, OP(REPLACE), &first));
    OK(yaksa_ipack(typed, 1, evens, 0, pinned + 4, 16, &(uintptr_t) { 0 }, info, OP(REPLACE), &second));
    CHECK(moved == 4 && first != YAKSA_REQUEST__NULL && second != first);
    while (!done)
        OK(yaksa_request_test(first, &done));
    HOLDS(pinned, int, 5, 3, 5, 7);
    OK(yaksa_request_wait(second));
    HOLDS(pinned + 4, int, 1, 3, 5, 7);
    REFUSED(yaksa_request_wait(first), "not a live request");
    REFUSED(yaksa_request_test(second, &done), "not a live request");

    OK(yaksa_iunpack(packed, 16, typed, 1, evens, 0, &moved, info, OP(SUM), &first));
    OK(yaksa_request_wait(first));
    HOLDS(fetched(typed), int, 11, 2, 23, 4, 35, 6, 47, 8);
    CUDA(cuMemFreeHost, AT(pinned));
    OK(yaksa_info_free(info));
}

static void test_streams(void) {
    void *stream;
    int on_host[LENGTH] = { 0 };
    uintptr_t moved;
    CUDA(cuStreamCreate, AT(&stream), 1);
    reset();
    OK(yaksa_pack_stream(typed, 1, evens, 0, packed, 16, &moved, NULL, OP(REPLACE), &stream));
    OK(yaksa_unpack_stream(packed, 16, typed + 1, 1, evens, 0, &moved, NULL, OP(PROD), &stream));
    OK(yaksa_unpack_stream(packed, 16, on_host, 1, evens, 0, &moved, NULL, OP(REPLACE), &stream));
    CUDA(cuStreamSynchronize, AT(stream));
    HOLDS(fetched(typed), int, 1, 2, 3, 12, 5, 30, 7, 56);
    HOLDS(on_host, int, 1, 0, 3, 0, 5, 0, 7, 0);
}

static void test_absolute_addresses(void) {
    int on_host[2];
    reset();
    CHECK(PACK(NULL, 1, MAKE(hindexed_block, 2, 1, LIST(AT(packed + 1), AT(typed)), T(INT)), 0, on_host, 8) == 8);
    HOLDS(on_host, int, 20, 1);
}

static void test_refusals(void) {
    uintptr_t moved = 99;
    yaksa_request_t request = 99;
    int on_host[LENGTH];
    yaksa_info_t hip = with("yaksa_gpu_driver", "hip", 4);
    reset();
    FAILS(NOT_SUPPORTED, yaksa_pack(typed, 1, evens, 0, packed, 16, &moved, hip, OP(REPLACE)), "GPU memory");
    FAILS(NOT_SUPPORTED, dtpack_copy(on_host, 4, T(INT), typed, 1, evens, &moved, NULL, OP(REPLACE)), "GPU memory");
    FAILS(NOT_SUPPORTED, dtpack_pack_external32(typed, 1, evens, 0, packed, 16, &moved, NULL), "external32");
    FAILS(NOT_SUPPORTED, yaksa_ipack(typed, 2, T(FLOAT), 0, packed, 8, &moved, NULL, OP(BOR), &request), "f32");
    REFUSED(yaksa_pack(typed, 1, evens, 2, packed, 16, &moved, NULL, OP(REPLACE)), "element");
    yaksa_type_t endless = MAKE(hvector, 1L << 38, 1, 0, T(INT));
    FAILS(OUT_OF_MEM, yaksa_pack(typed, 1, endless, 0, on_host, 1L << 40, &moved, NULL, OP(REPLACE)), "cuMemAlloc");
    CHECK(moved == 99 && request == 99);
    HOLDS(fetched(packed), int, 10, 20, 30, 40);
    OK(yaksa_info_free(hip));
}

int main(int count, char **arguments) {
    void *context;
    CHECK(count == 2 && (driver = dlopen(arguments[1], RTLD_NOW)));

    /* The driver has not been started yet. */
    int on_host[LENGTH] = { 1, 2, 3, 4, 5, 6, 7, 8 }, found[4];
    yaksa_request_t request;
    OK(yaksa_init(NULL));
    evens = MAKE(vector, 4, 1, 2, T(INT));
    OK(yaksa_ipack(on_host, 1, evens, 0, found, 16, &(uintptr_t) { 0 }, NULL, OP(REPLACE), &request));
    CHECK(request == YAKSA_REQUEST__NULL);
    HOLDS(found, int, 1, 3, 5, 7);

    CUDA(cuInit);
    CUDA(cuDevicePrimaryCtxRetain, AT(&context));
    CUDA(cuCtxPushCurrent_v2, AT(context));
    CUDA(cuMemAlloc_v2, AT(&typed), LENGTH * sizeof(int));
    CUDA(cuMemAlloc_v2, AT(&packed), LENGTH * sizeof(int));

    /* A type that the host has used often must not take the host's quick path. */
    yaksa_info_t no_gpu = with("yaksa_gpu_driver", "nogpu", 6);
    for (int use = 0; use < 100; use++)
        OK(yaksa_pack(on_host, 1, evens, 0, found, 16, &(uintptr_t) { 0 }, no_gpu, OP(REPLACE)));
    OK(yaksa_info_free(no_gpu));

    test_completion(NULL);
    test_completion(with("yaksa_gpu_driver", "cuda", 5));
    test_completion(with("yaksa_cuda_inbuf_ptr_attr", (int[6]) { 2 }, sizeof(int[6])));
    test_completion(with("yaksa_mapped_device", &(int) { 0 }, sizeof(int)));
    test_streams();
    test_absolute_addresses();
    test_refusals();
    OK(yaksa_finalize());
}
