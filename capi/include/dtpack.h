/* What dtpack's libyaksa offers beyond Yaksa. The conventions are those of yaksa.h. */

#ifndef DTPACK_H_INCLUDED
#define DTPACK_H_INCLUDED

#include "yaksa.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors ---- */

/* Why the calling thread's latest failed call failed, or "" if none has. The text is the library's, and
 * lasts until that thread's next failure or its end. */
const char *dtpack_last_error(void);

/* ---- More predefined types. MPI's other Fortran types are the C types of the same size. ---- */

#define DTPACK_TYPE__LOGICAL1 ((yaksa_type_t) 57)
#define DTPACK_TYPE__LOGICAL2 ((yaksa_type_t) 58)
#define DTPACK_TYPE__LOGICAL4 ((yaksa_type_t) 59)
#define DTPACK_TYPE__LOGICAL8 ((yaksa_type_t) 60)
#define DTPACK_TYPE__LOGICAL16 ((yaksa_type_t) 61)
#define DTPACK_TYPE__INTEGER16 ((yaksa_type_t) 62)
#define DTPACK_TYPE__UNSIGNED_INT128 ((yaksa_type_t) 63)
#define DTPACK_TYPE__REAL2 ((yaksa_type_t) 64)
#define DTPACK_TYPE__BFLOAT16 ((yaksa_type_t) 65)
#define DTPACK_TYPE__REAL16 ((yaksa_type_t) 66)
#define DTPACK_TYPE__COMPLEX4 ((yaksa_type_t) 67)
#define DTPACK_TYPE__COMPLEX32 ((yaksa_type_t) 68)
#define DTPACK_TYPE__2REAL ((yaksa_type_t) 69)
#define DTPACK_TYPE__2DOUBLE_PRECISION ((yaksa_type_t) 70)
#define DTPACK_TYPE__PACKED ((yaksa_type_t) 71)
#define DTPACK_TYPE__LOGICAL DTPACK_TYPE__LOGICAL4

/* ---- Alignment ---- */

/* An info key whose value is 0 or 1, as a string or an int. With 1, a transfer refuses a typed buffer that
 * dtpack_check_alignment would. Given to yaksa_init, it sets the default. */
#define DTPACK_INFO_CHECK_ALIGNMENT "dtpack_check_alignment"

/* Succeeds if every element of count items at typed is aligned. It reads no memory. */
int dtpack_check_alignment(const void *typed, uintptr_t count, yaksa_type_t type);

/* ---- Reductions ---- */

/* For the pair types, and for structs of one value and one index, wherever a yaksa_op_t is taken. Of equal values,
 * the lower index wins. */
#define DTPACK_OP__MINLOC ((yaksa_op_t) 256)
#define DTPACK_OP__MAXLOC ((yaksa_op_t) 257)

/* Sets *supported to 1 if op is defined on every element of type, and otherwise to 0. */
int dtpack_type_supports(yaksa_type_t type, yaksa_op_t op, int *supported);

/* ---- Distributed arrays ---- */

#define DTPACK_DISTRIBUTE__BLOCK 0
#define DTPACK_DISTRIBUTE__CYCLIC 1
#define DTPACK_DISTRIBUTE__NONE 2
#define DTPACK_DISTRIBUTE__DEFAULT_BLOCKLENGTH (-1)

/* MPI_Type_create_darray: the share of rank, when each dimension is dealt to that dimension of a grid of
 * ranks. The extent is the whole array's, even if the share is empty. */
int dtpack_type_create_darray(intptr_t rank, int ndims, const intptr_t *sizes, const int *distributions,
                              const intptr_t *blocklengths, const intptr_t *grid,
                              yaksa_subarray_order_e order, yaksa_type_t oldtype, yaksa_info_t info,
                              yaksa_type_t *newtype);

/* ---- Pieces at any byte ----
 *
 * As yaksa_pack and yaksa_unpack with YAKSA_OP__REPLACE, but a piece may start and stop inside an element. */

int dtpack_pack_bytes(const void *typed, uintptr_t count, yaksa_type_t type, uintptr_t offset, void *packed,
                      uintptr_t limit, uintptr_t *moved, yaksa_info_t info);
int dtpack_unpack_bytes(const void *packed, uintptr_t length, void *typed, uintptr_t count, yaksa_type_t type,
                        uintptr_t offset, uintptr_t *moved, yaksa_info_t info);

/* ---- Typed copy ---- */

/* Packs the source and unpacks into the target in one step. The target may hold more than the source. */
int dtpack_copy(const void *source, uintptr_t source_count, yaksa_type_t source_type, void *target,
                uintptr_t target_count, yaksa_type_t target_type, uintptr_t *moved, yaksa_info_t info,
                yaksa_op_t op);

/* ---- external32 ----
 *
 * As yaksa_pack and yaksa_unpack, with the packed side in MPI's portable format. Sizes and offsets count its
 * bytes. A value that does not fit is an error. */

int dtpack_external32_size(uintptr_t count, yaksa_type_t type, uintptr_t *size);
int dtpack_pack_external32(const void *typed, uintptr_t count, yaksa_type_t type, uintptr_t offset,
                           void *packed, uintptr_t limit, uintptr_t *moved, yaksa_info_t info);
int dtpack_unpack_external32(const void *packed, uintptr_t length, void *typed, uintptr_t count,
                             yaksa_type_t type, uintptr_t offset, uintptr_t *moved, yaksa_info_t info);

#ifdef __cplusplus
}
#endif

#endif
