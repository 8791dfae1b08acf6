/* Each rank writes the interior of a cube with ghost cells collectively, beside the other's along the fastest axis. */
#include "cases.h"
#include "require.h"
#include "timing.h"

#include <hdf5.h>
#include <string.h>

typedef struct {
    hid_t dataset, memory_space, file_space, transfer;
    unsigned char *cells;
} Write;

static void write_hyperslab(void *state)
{
    const Write *job = state;
    REQUIRE_H5(H5Dwrite(job->dataset, H5T_NATIVE_DOUBLE, job->memory_space, job->file_space, job->transfer, job->cells));
}

static hid_t create_space(Box box)
{
    hsize_t sizes[3], subsizes[3], starts[3];
    for (int axis = 0; axis < 3; axis++) {
        sizes[axis] = box.sizes[axis];
        subsizes[axis] = box.subsizes[axis];
        starts[axis] = box.starts[axis];
    }
    hid_t space = H5Screate_simple(3, sizes, NULL);
    REQUIRE_H5(H5Sselect_hyperslab(space, H5S_SELECT_SET, starts, NULL, subsizes, NULL));
    return space;
}

static Box box_in_memory(int edge)
{
    return (Box){{edge + 2, edge + 2, edge + 2}, {edge, edge, edge}, {1, 1, 1}};
}

static Box box_in_file(int edge, int rank)
{
    return (Box){{edge, edge, RANKS * edge}, {edge, edge, edge}, {0, 0, rank * edge}};
}

static void verify_dataset(hid_t dataset, Layout in_memory, int edge)
{
    size_t size = RANKS * in_memory.packed_size;
    unsigned char *stored = allocate_zeroed(size, 1), *expected = allocate_zeroed(size, 1);
    for (int rank = 0; rank < RANKS; rank++) {
        unsigned char *cells = create_pattern(in_memory.span, 1 + rank);
        Layout in_file = box_layout(box_in_file(edge, rank));
        copy_runs(in_memory, cells, in_file, expected);
        free_layout(in_file);
        free(cells);
    }
    REQUIRE_H5(H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, stored));
    REQUIRE(memcmp(stored, expected, size) == 0);
    free(stored);
    free(expected);
}

void time_hdf5_write(int edge)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    REQUIRE_H5(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    hid_t file = H5Fcreate("hyperslab.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    Layout in_memory = box_layout(box_in_memory(edge));
    Write job = {
        .memory_space = create_space(box_in_memory(edge)),
        .file_space = create_space(box_in_file(edge, world_rank())),
        .transfer = H5Pcreate(H5P_DATASET_XFER),
        .cells = create_pattern(in_memory.span, 1 + world_rank()),
    };
    job.dataset = H5Dcreate2(file, "field", H5T_NATIVE_DOUBLE, job.file_space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    REQUIRE_H5(H5Pset_dxpl_mpio(job.transfer, H5FD_MPIO_COLLECTIVE));
    measure("HDF5 hyperslab write", in_memory.packed_size, write_hyperslab, &job);
    verify_dataset(job.dataset, in_memory, edge);

    free(job.cells);
    free_layout(in_memory);
    REQUIRE_H5(H5Dclose(job.dataset));
    REQUIRE_H5(H5Sclose(job.memory_space));
    REQUIRE_H5(H5Sclose(job.file_space));
    REQUIRE_H5(H5Pclose(job.transfer));
    REQUIRE_H5(H5Pclose(access));
    REQUIRE_H5(H5Fclose(file));
}
