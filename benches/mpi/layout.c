#include "layout.h"
#include "require.h"

#include <string.h>

typedef struct {
    double position[3], velocity[3];
    int id;
    float charge;
    char species;
} Particle;

static unsigned next_random(unsigned *state)
{
    *state = *state * 1664525 + 1013904223;
    return *state >> 24;
}

static Layout begin_layout(MPI_Datatype type, int count, size_t span, size_t run_count)
{
    MPI_Type_commit(&type);
    return (Layout){.type = type, .count = count, .span = span, .runs = allocate_zeroed(run_count, sizeof(Run))};
}

static void add_run(Layout *layout, size_t offset, size_t length)
{
    layout->runs[layout->run_count++] = (Run){offset, length};
    layout->packed_size += length;
}

static MPI_Datatype with_extent(MPI_Datatype type, MPI_Aint extent)
{
    MPI_Datatype resized;
    MPI_Type_create_resized(type, 0, extent, &resized);
    MPI_Type_free(&type);
    return resized;
}

Layout strided_layout(int blocks, int block_length, int stride, MPI_Datatype element)
{
    int size;
    MPI_Datatype type;
    MPI_Type_size(element, &size);
    MPI_Type_vector(blocks, block_length, stride, element, &type);
    Layout layout = begin_layout(type, 1, (size_t)blocks * stride * size, blocks);
    for (size_t block = 0; block < (size_t)blocks; block++)
        add_run(&layout, block * stride * size, (size_t)block_length * size);
    return layout;
}

/* One component of a field of three. */
Layout vector_layout(size_t bytes)
{
    return strided_layout(bytes / sizeof(double), 1, 3, MPI_DOUBLE);
}

/* The position, identifier and species of each particle. */
Layout struct_layout(size_t bytes)
{
    enum { FIELDS = 3 };
    const MPI_Aint offsets[FIELDS] = {offsetof(Particle, position), offsetof(Particle, id), offsetof(Particle, species)};
    const size_t lengths[FIELDS] = {3 * sizeof(double), sizeof(int), sizeof(char)};
    size_t count = bytes / (lengths[0] + lengths[1] + lengths[2]);
    MPI_Datatype type;
    MPI_Type_create_struct(FIELDS, (int[]){3, 1, 1}, offsets, (MPI_Datatype[]){MPI_DOUBLE, MPI_INT, MPI_CHAR}, &type);
    Layout layout = begin_layout(with_extent(type, sizeof(Particle)), count, count * sizeof(Particle), count * FIELDS);
    for (size_t particle = 0; particle < count; particle++)
        for (int field = 0; field < FIELDS; field++)
            add_run(&layout, particle * sizeof(Particle) + offsets[field], lengths[field]);
    return layout;
}

/* Runs of 1 to 3 doubles with gaps of 1 to 4, like the border of an unstructured mesh. */
Layout index_list_layout(size_t bytes)
{
    int blocks = bytes / (2 * sizeof(double)), end = 0;
    int *lengths = allocate_zeroed(blocks, sizeof(int)), *starts = allocate_zeroed(blocks, sizeof(int));
    unsigned random = 1;
    for (int block = 0; block < blocks; block++) {
        starts[block] = end + 1 + next_random(&random) % 4;
        lengths[block] = 1 + next_random(&random) % 3;
        end = starts[block] + lengths[block];
    }
    MPI_Datatype type;
    MPI_Type_indexed(blocks, lengths, starts, MPI_DOUBLE, &type);
    Layout layout = begin_layout(type, 1, end * sizeof(double), blocks);
    for (int block = 0; block < blocks; block++)
        add_run(&layout, starts[block] * sizeof(double), lengths[block] * sizeof(double));
    free(lengths);
    free(starts);
    return layout;
}

Layout box_layout(Box box)
{
    MPI_Datatype type;
    MPI_Type_create_subarray(3, box.sizes, box.subsizes, box.starts, MPI_ORDER_C, MPI_DOUBLE, &type);
    size_t span = sizeof(double) * box.sizes[0] * box.sizes[1] * box.sizes[2];
    Layout layout = begin_layout(type, 1, span, (size_t)box.subsizes[0] * box.subsizes[1]);
    for (int plane = box.starts[0]; plane < box.starts[0] + box.subsizes[0]; plane++)
        for (int row = box.starts[1]; row < box.starts[1] + box.subsizes[1]; row++) {
            size_t cell = ((size_t)plane * box.sizes[1] + row) * box.sizes[2] + box.starts[2];
            add_run(&layout, cell * sizeof(double), box.subsizes[2] * sizeof(double));
        }
    return layout;
}

Layout columns_layout(int rows, int pitch, int first_column, int columns)
{
    MPI_Datatype column, type;
    MPI_Type_vector(rows, 1, pitch, MPI_DOUBLE, &column);
    column = with_extent(column, sizeof(double));
    MPI_Type_create_indexed_block(1, columns, &first_column, column, &type);
    MPI_Type_free(&column);
    Layout layout = begin_layout(type, 1, sizeof(double) * rows * pitch, (size_t)rows * columns);
    for (int index = first_column; index < first_column + columns; index++)
        for (size_t row = 0; row < (size_t)rows; row++)
            add_run(&layout, (row * pitch + index) * sizeof(double), sizeof(double));
    return layout;
}

void free_layout(Layout layout)
{
    MPI_Type_free(&layout.type);
    free(layout.runs);
}

unsigned char *create_pattern(size_t size, unsigned seed)
{
    unsigned char *bytes = allocate_zeroed(size, 1);
    for (size_t index = 0; index < size; index++)
        bytes[index] = next_random(&seed);
    return bytes;
}

void gather_runs(Layout layout, const unsigned char *from, unsigned char *packed)
{
    for (const Run *run = layout.runs; run < layout.runs + layout.run_count; packed += run++->length)
        memcpy(packed, from + run->offset, run->length);
}

void copy_runs(Layout from_layout, const unsigned char *from, Layout to_layout, unsigned char *to)
{
    REQUIRE(from_layout.packed_size == to_layout.packed_size);
    unsigned char *packed = allocate_zeroed(from_layout.packed_size, 1), *next = packed;
    gather_runs(from_layout, from, packed);
    for (const Run *run = to_layout.runs; run < to_layout.runs + to_layout.run_count; next += run++->length)
        memcpy(to + run->offset, next, run->length);
    free(packed);
}
