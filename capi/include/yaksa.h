/* The interface of Yaksa 0.4, as dtpack implements it for host memory.
 *
 * Every function returns YAKSA_SUCCESS or an error code, and one that fails changes nothing. dtpack.h gives
 * the reason in words. An info argument may always be null, and so may an array of no entries. All functions
 * may run on several threads at once, but a handle must not be freed while another call uses it. */

#ifndef YAKSA_H_INCLUDED
#define YAKSA_H_INCLUDED

/* Programs written for Yaksa rely on all four. */
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>
#include <sys/uio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The version of the interface ---- */

#define YAKSA_RELEASE_TYPE_ALPHA 0
#define YAKSA_RELEASE_TYPE_BETA 1
#define YAKSA_RELEASE_TYPE_RC 2
#define YAKSA_RELEASE_TYPE_PATCH 3
#define YAKSA_CALC_VERSION(major, minor, revision, type, patch) \
    (10000000 * (major) + 100000 * (minor) + 1000 * (revision) + 100 * (type) + (patch))

#define YAKSA_VERSION "0.4"
#define YAKSA_NUMVERSION 400300

/* ---- Return codes ---- */

#define YAKSA_SUCCESS 0
#define YAKSA_ERR__OUT_OF_MEM 1
#define YAKSA_ERR__INTERNAL 2 /* also any invalid argument */
#define YAKSA_ERR__NOT_SUPPORTED 3

/* ---- Predefined types. NULL has no data and no bounds, and works wherever a type does. ---- */

typedef uint64_t yaksa_type_t;

#define YAKSA_TYPE__NULL ((yaksa_type_t) 0)
#define YAKSA_TYPE___BOOL ((yaksa_type_t) 1)
#define YAKSA_TYPE__CHAR ((yaksa_type_t) 2)
#define YAKSA_TYPE__SIGNED_CHAR ((yaksa_type_t) 3)
#define YAKSA_TYPE__UNSIGNED_CHAR ((yaksa_type_t) 4)
#define YAKSA_TYPE__WCHAR_T ((yaksa_type_t) 5)
#define YAKSA_TYPE__INT8_T ((yaksa_type_t) 6)
#define YAKSA_TYPE__INT16_T ((yaksa_type_t) 7)
#define YAKSA_TYPE__INT32_T ((yaksa_type_t) 8)
#define YAKSA_TYPE__INT64_T ((yaksa_type_t) 9)
#define YAKSA_TYPE__UINT8_T ((yaksa_type_t) 10)
#define YAKSA_TYPE__UINT16_T ((yaksa_type_t) 11)
#define YAKSA_TYPE__UINT32_T ((yaksa_type_t) 12)
#define YAKSA_TYPE__UINT64_T ((yaksa_type_t) 13)
#define YAKSA_TYPE__INT ((yaksa_type_t) 14)
#define YAKSA_TYPE__UNSIGNED ((yaksa_type_t) 15)
#define YAKSA_TYPE__SHORT ((yaksa_type_t) 16)
#define YAKSA_TYPE__UNSIGNED_SHORT ((yaksa_type_t) 17)
#define YAKSA_TYPE__LONG ((yaksa_type_t) 18)
#define YAKSA_TYPE__UNSIGNED_LONG ((yaksa_type_t) 19)
#define YAKSA_TYPE__LONG_LONG ((yaksa_type_t) 20)
#define YAKSA_TYPE__UNSIGNED_LONG_LONG ((yaksa_type_t) 21)
#define YAKSA_TYPE__INT_FAST8_T ((yaksa_type_t) 22)
#define YAKSA_TYPE__INT_FAST16_T ((yaksa_type_t) 23)
#define YAKSA_TYPE__INT_FAST32_T ((yaksa_type_t) 24)
#define YAKSA_TYPE__INT_FAST64_T ((yaksa_type_t) 25)
#define YAKSA_TYPE__UINT_FAST8_T ((yaksa_type_t) 26)
#define YAKSA_TYPE__UINT_FAST16_T ((yaksa_type_t) 27)
#define YAKSA_TYPE__UINT_FAST32_T ((yaksa_type_t) 28)
#define YAKSA_TYPE__UINT_FAST64_T ((yaksa_type_t) 29)
#define YAKSA_TYPE__INT_LEAST8_T ((yaksa_type_t) 30)
#define YAKSA_TYPE__INT_LEAST16_T ((yaksa_type_t) 31)
#define YAKSA_TYPE__INT_LEAST32_T ((yaksa_type_t) 32)
#define YAKSA_TYPE__INT_LEAST64_T ((yaksa_type_t) 33)
#define YAKSA_TYPE__UINT_LEAST8_T ((yaksa_type_t) 34)
#define YAKSA_TYPE__UINT_LEAST16_T ((yaksa_type_t) 35)
#define YAKSA_TYPE__UINT_LEAST32_T ((yaksa_type_t) 36)
#define YAKSA_TYPE__UINT_LEAST64_T ((yaksa_type_t) 37)
#define YAKSA_TYPE__BYTE ((yaksa_type_t) 38)
#define YAKSA_TYPE__INTMAX_T ((yaksa_type_t) 39)
#define YAKSA_TYPE__UINTMAX_T ((yaksa_type_t) 40)
#define YAKSA_TYPE__SIZE_T ((yaksa_type_t) 41)
#define YAKSA_TYPE__INTPTR_T ((yaksa_type_t) 42)
#define YAKSA_TYPE__UINTPTR_T ((yaksa_type_t) 43)
#define YAKSA_TYPE__PTRDIFF_T ((yaksa_type_t) 44)
#define YAKSA_TYPE__FLOAT ((yaksa_type_t) 45)
#define YAKSA_TYPE__DOUBLE ((yaksa_type_t) 46)
#define YAKSA_TYPE__LONG_DOUBLE ((yaksa_type_t) 47)
#define YAKSA_TYPE__C_COMPLEX ((yaksa_type_t) 48)
#define YAKSA_TYPE__C_DOUBLE_COMPLEX ((yaksa_type_t) 49)
#define YAKSA_TYPE__C_LONG_DOUBLE_COMPLEX ((yaksa_type_t) 50)
#define YAKSA_TYPE__FLOAT_INT ((yaksa_type_t) 51)
#define YAKSA_TYPE__DOUBLE_INT ((yaksa_type_t) 52)
#define YAKSA_TYPE__LONG_INT ((yaksa_type_t) 53)
#define YAKSA_TYPE__2INT ((yaksa_type_t) 54)
#define YAKSA_TYPE__SHORT_INT ((yaksa_type_t) 55)
#define YAKSA_TYPE__LONG_DOUBLE_INT ((yaksa_type_t) 56)

/* ---- Operations: destination = op(source, destination). REPLACE is a plain copy. ---- */

typedef uint64_t yaksa_op_t;

#define YAKSA_OP__MAX ((yaksa_op_t) 0)
#define YAKSA_OP__MIN ((yaksa_op_t) 1)
#define YAKSA_OP__SUM ((yaksa_op_t) 2)
#define YAKSA_OP__PROD ((yaksa_op_t) 3)
#define YAKSA_OP__LAND ((yaksa_op_t) 4)
#define YAKSA_OP__BAND ((yaksa_op_t) 5)
#define YAKSA_OP__LOR ((yaksa_op_t) 6)
#define YAKSA_OP__BOR ((yaksa_op_t) 7)
#define YAKSA_OP__LXOR ((yaksa_op_t) 8)
#define YAKSA_OP__BXOR ((yaksa_op_t) 9)
#define YAKSA_OP__REPLACE ((yaksa_op_t) 10)
#define YAKSA_OP__LAST ((yaksa_op_t) 11)

/* ---- Hints. These three work before yaksa_init and after yaksa_finalize. ---- */

typedef void *yaksa_info_t;

#define YAKSA_INFO_MAX_KEYLEN 256

int yaksa_info_create(yaksa_info_t *info);
int yaksa_info_free(yaksa_info_t info);

/* A transfer is refused if its info points to GPU memory: by yaksa_gpu_driver, yaksa_mapped_device or
 * yaksa_{cuda,hip,ze}_{inbuf,outbuf}_ptr_attr. Every other key but dtpack.h's is accepted and ignored. */
int yaksa_info_keyval_append(yaksa_info_t info, const char *key, const void *value, unsigned int length);

/* ---- Starting and stopping. Calls nest, and the last yaksa_finalize frees all types. ---- */

int yaksa_init(yaksa_info_t info);
int yaksa_finalize(void);

/* ---- Constructors ----
 *
 * They are MPI's, and need no commit. The h forms and struct count strides and displacements in bytes, the
 * others in extents of oldtype. Arrays are copied, and oldtype may be freed at once. A result without data is
 * YAKSA_TYPE__NULL, unless it comes from dup or resized, or only a common block length of 0 emptied it. */

typedef enum { YAKSA_SUBARRAY_ORDER__C, YAKSA_SUBARRAY_ORDER__FORTRAN } yaksa_subarray_order_e;

int yaksa_type_create_dup(yaksa_type_t oldtype, yaksa_info_t info, yaksa_type_t *newtype);
int yaksa_type_create_contig(intptr_t count, yaksa_type_t oldtype, yaksa_info_t info, yaksa_type_t *newtype);
int yaksa_type_create_vector(intptr_t count, intptr_t blocklength, intptr_t stride, yaksa_type_t oldtype,
                             yaksa_info_t info, yaksa_type_t *newtype);
int yaksa_type_create_hvector(intptr_t count, intptr_t blocklength, intptr_t stride, yaksa_type_t oldtype,
                              yaksa_info_t info, yaksa_type_t *newtype);
int yaksa_type_create_indexed_block(intptr_t count, intptr_t blocklength, const intptr_t *displacements,
                                    yaksa_type_t oldtype, yaksa_info_t info, yaksa_type_t *newtype);
int yaksa_type_create_hindexed_block(intptr_t count, intptr_t blocklength, const intptr_t *displacements,
                                     yaksa_type_t oldtype, yaksa_info_t info, yaksa_type_t *newtype);
int yaksa_type_create_indexed(intptr_t count, const intptr_t *blocklengths, const intptr_t *displacements,
                              yaksa_type_t oldtype, yaksa_info_t info, yaksa_type_t *newtype);
int yaksa_type_create_hindexed(intptr_t count, const intptr_t *blocklengths, const intptr_t *displacements,
                               yaksa_type_t oldtype, yaksa_info_t info, yaksa_type_t *newtype);
int yaksa_type_create_struct(intptr_t count, const intptr_t *blocklengths, const intptr_t *displacements,
                             const yaksa_type_t *types, yaksa_info_t info, yaksa_type_t *newtype);
int yaksa_type_create_resized(yaksa_type_t oldtype, intptr_t lb, intptr_t extent, yaksa_info_t info,
                              yaksa_type_t *newtype);
int yaksa_type_create_subarray(int ndims, const intptr_t *sizes, const intptr_t *subsizes,
                               const intptr_t *starts, yaksa_subarray_order_e order, yaksa_type_t oldtype,
                               yaksa_info_t info, yaksa_type_t *newtype);

/* Freeing YAKSA_TYPE__NULL does nothing; freeing another predefined type is an error. */
int yaksa_type_free(yaksa_type_t type);

/* ---- Queries ---- */

int yaksa_type_get_size(yaksa_type_t type, uintptr_t *size);
int yaksa_type_get_extent(yaksa_type_t type, intptr_t *lb, intptr_t *extent);
int yaksa_type_get_true_extent(yaksa_type_t type, intptr_t *lb, intptr_t *extent);

/* ---- Pack and unpack ----
 *
 * A call moves one piece of the packed stream of count items. The piece starts offset bytes into the stream,
 * on an element's first byte, and packed points to the piece. Only whole elements move, so *moved may be less
 * than limit or length. limit may reach past the end of the stream; length may not. Neither buffer needs any
 * alignment. With a null typed buffer, displacements are addresses. */

int yaksa_pack(const void *typed, uintptr_t count, yaksa_type_t type, uintptr_t offset, void *packed,
               uintptr_t limit, uintptr_t *moved, yaksa_info_t info, yaksa_op_t op);
int yaksa_unpack(const void *packed, uintptr_t length, void *typed, uintptr_t count, yaksa_type_t type,
                 uintptr_t offset, uintptr_t *moved, yaksa_info_t info, yaksa_op_t op);

/* These finish before they return, so the request is always YAKSA_REQUEST__NULL. */

typedef uint64_t yaksa_request_t;

#define YAKSA_REQUEST__NULL ((yaksa_request_t) 0)

int yaksa_ipack(const void *typed, uintptr_t count, yaksa_type_t type, uintptr_t offset, void *packed,
                uintptr_t limit, uintptr_t *moved, yaksa_info_t info, yaksa_op_t op,
                yaksa_request_t *request);
int yaksa_iunpack(const void *packed, uintptr_t length, void *typed, uintptr_t count, yaksa_type_t type,
                  uintptr_t offset, uintptr_t *moved, yaksa_info_t info, yaksa_op_t op,
                  yaksa_request_t *request);
int yaksa_request_test(yaksa_request_t request, int *completed);
int yaksa_request_wait(yaksa_request_t request);

/* GPUs are not supported, so stream must be null. */

int yaksa_pack_stream(const void *typed, uintptr_t count, yaksa_type_t type, uintptr_t offset, void *packed,
                      uintptr_t limit, uintptr_t *moved, yaksa_info_t info, yaksa_op_t op, void *stream);
int yaksa_unpack_stream(const void *packed, uintptr_t length, void *typed, uintptr_t count, yaksa_type_t type,
                        uintptr_t offset, uintptr_t *moved, yaksa_info_t info, yaksa_op_t op, void *stream);

/* ---- Segment lists ----
 *
 * Segments come in pack order, and those that touch are merged, except that a pair with padding always ends
 * its segment. A type of size 0 has one empty segment. */

/* The number of segments of count items, in constant time. */
int yaksa_iov_len(uintptr_t count, yaksa_type_t type, uintptr_t *segments);

/* How many leading segments fit whole in max_bytes, and the bytes that they hold. */
int yaksa_iov_len_max(uintptr_t count, yaksa_type_t type, uintptr_t max_bytes, uintptr_t *segments,
                      uintptr_t *bytes);

/* Lists up to capacity segments, from number first on: none if that is past the end. typed is never read,
 * and may be null. */
int yaksa_iov(const char *typed, uintptr_t count, yaksa_type_t type, uintptr_t first, struct iovec *iov,
              uintptr_t capacity, uintptr_t *listed);

/* ---- Types as bytes, for another process that uses dtpack. The bytes need no alignment. ---- */

int yaksa_flatten_size(yaksa_type_t type, uintptr_t *size);
int yaksa_flatten(yaksa_type_t type, void *flat);

/* The result keeps no pointer into flat. Release it with yaksa_type_free. */
int yaksa_unflatten(yaksa_type_t *type, const void *flat);

#ifdef __cplusplus
}
#endif

#endif
