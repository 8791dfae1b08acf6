/* Builds types from standard input. A constructor is a word and decimal numbers. It appends to the table of types, and
 * names its children by their places in it. With LARGE_COUNTS, the `_c` constructors are used where MPI has them. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined(LARGE_COUNTS) && MPI_VERSION >= 4
#define SIZED(constructor) constructor##_c
typedef MPI_Count Length, Offset;
#else
#define SIZED(constructor) constructor
typedef int Length;
typedef MPI_Aint Offset;
#endif

enum { MOST = 1 << 17 };

static MPI_Datatype types[MOST];
static int type_count;

static void require(bool condition, const char *problem)
{
    if (!condition) {
        fprintf(stderr, "%s\n", problem);
        exit(2);
    }
}

static long number(void)
{
    long value;
    require(scanf("%ld", &value) == 1, "expected a number");
    return value;
}

/* A list is its length, then its entries. */
static int read_length(void)
{
    long length = number();
    require(length <= MOST, "a list is too long");
    return length;
}

#define READER(name, Entry) \
    static int name(Entry *list) \
    { \
        int length = read_length(); \
        for (int i = 0; i < length; i++) \
            list[i] = number(); \
        return length; \
    }

READER(read_ints, int)
READER(read_lengths, Length)
READER(read_offsets, Offset)

static int read_order(void)
{
    return number() ? MPI_ORDER_FORTRAN : MPI_ORDER_C;
}

static MPI_Datatype basic(const char *name)
{
    const struct {
        const char *name;
        MPI_Datatype type;
    } known[] = {
        {"byte", MPI_BYTE}, {"bool", MPI_C_BOOL}, {"schar", MPI_SIGNED_CHAR}, {"uchar", MPI_UNSIGNED_CHAR},
        {"char", MPI_CHAR}, {"wchar", MPI_WCHAR}, {"long", MPI_LONG}, {"ulong", MPI_UNSIGNED_LONG},
        {"i8", MPI_INT8_T}, {"i16", MPI_INT16_T}, {"i32", MPI_INT32_T}, {"i64", MPI_INT64_T},
        {"u8", MPI_UINT8_T}, {"u16", MPI_UINT16_T}, {"u32", MPI_UINT32_T}, {"u64", MPI_UINT64_T},
        {"f32", MPI_FLOAT}, {"f64", MPI_DOUBLE}, {"ld", MPI_LONG_DOUBLE}, {"isize", MPI_AINT},
        {"c64", MPI_C_FLOAT_COMPLEX}, {"c128", MPI_C_DOUBLE_COMPLEX}, {"cld", MPI_C_LONG_DOUBLE_COMPLEX},
        {"short_int", MPI_SHORT_INT}, {"int_int", MPI_2INT}, {"long_int", MPI_LONG_INT},
        {"float_int", MPI_FLOAT_INT}, {"double_int", MPI_DOUBLE_INT}, {"ld_int", MPI_LONG_DOUBLE_INT},
    };
    size_t i = 0;
    while (strcmp(name, known[i].name) != 0)
        require(++i < sizeof known / sizeof *known, "unknown request");
    return known[i].type;
}

static MPI_Datatype read_darray(void)
{
    static Length sizes[MOST];
    static int kinds[MOST], lengths[MOST], grid[MOST];
    const int kind[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
    int order = read_order(), dimensions = read_lengths(sizes), ranks = 1;
    read_ints(kinds);
    read_ints(lengths);
    read_ints(grid);
    for (int d = 0; d < dimensions; d++) {
        kinds[d] = kind[kinds[d]];
        lengths[d] = lengths[d] ? lengths[d] : MPI_DISTRIBUTE_DFLT_DARG;
        ranks *= grid[d];
    }
    int rank = number();
    MPI_Datatype made;
    SIZED(MPI_Type_create_darray)(ranks, rank, dimensions, sizes, kinds, lengths, grid, order, types[number()], &made);
    return made;
}

static MPI_Datatype construct(const char *word)
{
    static Length a[MOST], b[MOST], c[MOST];
    static Offset bytes[MOST];
    static MPI_Datatype members[MOST];
    MPI_Datatype made;
    if (!strcmp(word, "contig")) {
        int count = number();
        SIZED(MPI_Type_contiguous)(count, types[number()], &made);
    } else if (!strcmp(word, "vector")) {
        int count = number(), block = number(), stride = number();
        SIZED(MPI_Type_vector)(count, block, stride, types[number()], &made);
    } else if (!strcmp(word, "hvector")) {
        int count = number(), block = number(), stride = number();
        SIZED(MPI_Type_create_hvector)(count, block, stride, types[number()], &made);
    } else if (!strcmp(word, "indexed")) {
        int count = (read_lengths(a), read_lengths(b));
        SIZED(MPI_Type_indexed)(count, a, b, types[number()], &made);
    } else if (!strcmp(word, "hindexed")) {
        int count = (read_lengths(a), read_offsets(bytes));
        SIZED(MPI_Type_create_hindexed)(count, a, bytes, types[number()], &made);
    } else if (!strcmp(word, "blkindx")) {
        int block = number(), count = read_lengths(a);
        SIZED(MPI_Type_create_indexed_block)(count, block, a, types[number()], &made);
    } else if (!strcmp(word, "blkhindx")) {
        int block = number(), count = read_offsets(bytes);
        SIZED(MPI_Type_create_hindexed_block)(count, block, bytes, types[number()], &made);
    } else if (!strcmp(word, "struct")) {
        int count = (read_lengths(a), read_offsets(bytes), read_lengths(b));
        for (int i = 0; i < count; i++)
            members[i] = types[b[i]];
        SIZED(MPI_Type_create_struct)(count, a, bytes, members, &made);
    } else if (!strcmp(word, "resized")) {
        long lb = number(), extent = number();
        SIZED(MPI_Type_create_resized)(types[number()], lb, extent, &made);
    } else if (!strcmp(word, "subarray")) {
        int order = read_order(), dimensions = (read_lengths(a), read_lengths(b), read_lengths(c));
        SIZED(MPI_Type_create_subarray)(dimensions, a, b, c, order, types[number()], &made);
    } else if (!strcmp(word, "darray")) {
        made = read_darray();
    } else {
        MPI_Type_dup(basic(word), &made);
    }
    return made;
}

static void add_type(const char *word)
{
    require(type_count < MOST, "too many types");
    MPI_Datatype made = construct(word);
    types[type_count++] = made;
}
