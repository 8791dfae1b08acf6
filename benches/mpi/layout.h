/* An MPI datatype together with the same bytes listed by plain loops, so that results are checked without MPI. */
#ifndef LAYOUT_H
#define LAYOUT_H

#include <mpi.h>
#include <stddef.h>

typedef struct {
    size_t offset, length;
} Run;

typedef struct {
    MPI_Datatype type;
    int count;
    size_t span, packed_size, run_count;
    Run *runs;
} Layout;

typedef struct {
    int sizes[3], subsizes[3], starts[3];
} Box;

/* Each of these packs to about `bytes`. */
Layout vector_layout(size_t bytes);
Layout struct_layout(size_t bytes);
Layout index_list_layout(size_t bytes);

Layout strided_layout(int blocks, int block_length, int stride, MPI_Datatype element);
/* A box of doubles in C order. */
Layout box_layout(Box box);
/* Columns of a matrix of doubles in C order, one column after the other. */
Layout columns_layout(int rows, int pitch, int first_column, int columns);
void free_layout(Layout layout);

/* The same pseudo-random bytes for the same seed. */
unsigned char *create_pattern(size_t size, unsigned seed);
void gather_runs(Layout layout, const unsigned char *from, unsigned char *packed);
/* What a message sent as `from_layout` and received as `to_layout` must do. */
void copy_runs(Layout from_layout, const unsigned char *from, Layout to_layout, unsigned char *to);

#endif
