/* Answers questions about datatypes with a real MPI library. peer.rs writes the requests.
 *
 * A request is a word and decimal numbers. A constructor appends to the table of types, and names its
 * children by their places in it. A question is about the last type, and empties the table. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST = 1 << 17 };

static MPI_Datatype types[MOST];
static int type_count;

static void require(bool condition, const char *problem)
{
    if (!condition) {
        fprintf(stderr, "peer: %s\n", problem);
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
static int read_ints(int *list)
{
    long length = number();
    require(length <= MOST, "a list is too long");
    for (long i = 0; i < length; i++)
        list[i] = number();
    return length;
}

static int read_addresses(MPI_Aint *list)
{
    static int narrow[MOST];
    int length = read_ints(narrow);
    for (int i = 0; i < length; i++)
        list[i] = narrow[i];
    return length;
}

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
    static int sizes[MOST], kinds[MOST], lengths[MOST], grid[MOST];
    const int kind[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
    int order = read_order(), dimensions = read_ints(sizes), ranks = 1;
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
    MPI_Type_create_darray(ranks, rank, dimensions, sizes, kinds, lengths, grid, order, types[number()], &made);
    return made;
}

static MPI_Datatype construct(const char *word)
{
    static int a[MOST], b[MOST], c[MOST];
    static MPI_Aint bytes[MOST];
    static MPI_Datatype members[MOST];
    MPI_Datatype made;
    if (!strcmp(word, "contig")) {
        int count = number();
        MPI_Type_contiguous(count, types[number()], &made);
    } else if (!strcmp(word, "vector")) {
        int count = number(), block = number(), stride = number();
        MPI_Type_vector(count, block, stride, types[number()], &made);
    } else if (!strcmp(word, "hvector")) {
        int count = number(), block = number(), stride = number();
        MPI_Type_create_hvector(count, block, stride, types[number()], &made);
    } else if (!strcmp(word, "indexed")) {
        int count = (read_ints(a), read_ints(b));
        MPI_Type_indexed(count, a, b, types[number()], &made);
    } else if (!strcmp(word, "hindexed")) {
        int count = (read_ints(a), read_addresses(bytes));
        MPI_Type_create_hindexed(count, a, bytes, types[number()], &made);
    } else if (!strcmp(word, "blkindx")) {
        int block = number(), count = read_ints(a);
        MPI_Type_create_indexed_block(count, block, a, types[number()], &made);
    } else if (!strcmp(word, "blkhindx")) {
        int block = number(), count = read_addresses(bytes);
        MPI_Type_create_hindexed_block(count, block, bytes, types[number()], &made);
    } else if (!strcmp(word, "struct")) {
        int count = (read_ints(a), read_addresses(bytes), read_ints(b));
        for (int i = 0; i < count; i++)
            members[i] = types[b[i]];
        MPI_Type_create_struct(count, a, bytes, members, &made);
    } else if (!strcmp(word, "resized")) {
        long lb = number(), extent = number();
        MPI_Type_create_resized(types[number()], lb, extent, &made);
    } else if (!strcmp(word, "subarray")) {
        int order = read_order(), dimensions = (read_ints(a), read_ints(b), read_ints(c));
        MPI_Type_create_subarray(dimensions, a, b, c, order, types[number()], &made);
    } else if (!strcmp(word, "darray")) {
        made = read_darray();
    } else {
        MPI_Type_dup(basic(word), &made);
    }
    return made;
}

static void print_bounds(MPI_Datatype type)
{
    int size;
    MPI_Aint lb, extent, true_lb, true_extent;
    MPI_Type_size(type, &size);
    MPI_Type_get_extent(type, &lb, &extent);
    MPI_Type_get_true_extent(type, &true_lb, &true_extent);
    printf("%d %ld %ld %ld %ld\n", size, (long) lb, (long) extent, (long) true_lb, (long) true_extent);
}

/* The request ends with one space and the typed buffer. The answer is a line with a length, then the stream. */
static void print_packed(MPI_Datatype type, bool external32)
{
    long count = number(), origin = number(), room = number(), length = number();
    char *typed = malloc(length + 1), *packed = calloc(room + 1, 1);
    require(typed && packed, "out of memory");
    require(getchar() == ' ' && fread(typed, 1, length, stdin) == (size_t) length, "expected a buffer");
    MPI_Aint end = 0;
    if (external32) {
        MPI_Pack_external("external32", typed + origin, count, type, packed, room, &end);
    } else {
        int position = 0;
        MPI_Pack(typed + origin, count, type, packed, room, &position, MPI_COMM_SELF);
        end = position;
    }
    printf("%ld\n", (long) end);
    fwrite(packed, 1, end, stdout);
    free(typed);
    free(packed);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    for (char word[16]; scanf("%15s", word) == 1;) {
        bool bounds = !strcmp(word, "bounds"), external32 = !strcmp(word, "external32");
        if (!bounds && !external32 && strcmp(word, "pack") != 0) {
            require(type_count < MOST, "too many types");
            types[type_count++] = construct(word);
            continue;
        }
        MPI_Datatype *last = &types[type_count - 1];
        MPI_Type_commit(last);
        if (bounds)
            print_bounds(*last);
        else
            print_packed(*last, external32);
        fflush(stdout);
        while (type_count > 0)
            MPI_Type_free(&types[--type_count]);
    }
    return MPI_Finalize();
}
