#include "hdf5-blocks.h"
#include "require.h"

#include <stdbool.h>

/* Cells on both sides of each row, which make the memory type non-contiguous and which a read must leave alone. */
enum { MARGIN = 3 };

typedef struct {
    hid_t file_space, memory_space, properties;
    size_t pitch;
    float *cells;
} Transfer;

/* Never 0, which is what margins and unwritten chunks hold. The modulus is a prime below 2^24, so floats are exact. */
static float cell_value(Block block, size_t row, size_t cell, unsigned salt)
{
    if (cell < MARGIN || cell >= MARGIN + block.size[1])
        return 0;
    hsize_t position = (block.start[0] + row) * 5000011 + block.start[1] + cell - MARGIN;
    return (float)(1 + (position + salt * 7919) % 16777213);
}

static Transfer begin_transfer(hid_t dataset, Block block, H5FD_mpio_xfer_t mode)
{
    hsize_t padded[2] = {block.size[0], block.size[1] + 2 * MARGIN}, inner[2] = {0, MARGIN};
    Transfer transfer = {
        .file_space = H5Dget_space(dataset),
        .memory_space = H5Screate_simple(2, padded, NULL),
        .properties = H5Pcreate(H5P_DATASET_XFER),
        .pitch = padded[1],
        .cells = allocate_zeroed(padded[0] * padded[1], sizeof(float)),
    };
    REQUIRE_H5(H5Sselect_hyperslab(transfer.file_space, H5S_SELECT_SET, block.start, NULL, block.size, NULL));
    REQUIRE_H5(H5Sselect_hyperslab(transfer.memory_space, H5S_SELECT_SET, inner, NULL, block.size, NULL));
    REQUIRE_H5(H5Pset_dxpl_mpio(transfer.properties, mode));
    return transfer;
}

/* HDF5 may quietly fall back to independent I/O, which builds no MPI datatypes and so would prove nothing. */
static bool was_collective(Transfer transfer)
{
    H5D_mpio_actual_io_mode_t actual;
    REQUIRE_H5(H5Pget_mpio_actual_io_mode(transfer.properties, &actual));
    return actual == H5D_MPIO_CHUNK_COLLECTIVE || actual == H5D_MPIO_CONTIGUOUS_COLLECTIVE;
}

static void end_transfer(Transfer transfer, H5FD_mpio_xfer_t mode)
{
    REQUIRE(was_collective(transfer) == (mode == H5FD_MPIO_COLLECTIVE));
    REQUIRE_H5(H5Sclose(transfer.file_space));
    REQUIRE_H5(H5Sclose(transfer.memory_space));
    REQUIRE_H5(H5Pclose(transfer.properties));
    free(transfer.cells);
}

hid_t create_parallel_file_access(void)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    REQUIRE_H5(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    REQUIRE_H5(H5Pset_coll_metadata_write(access, true));
    return access;
}

void write_block(hid_t dataset, Block block, unsigned salt, H5FD_mpio_xfer_t mode)
{
    Transfer transfer = begin_transfer(dataset, block, mode);
    for (size_t row = 0; row < block.size[0]; row++)
        for (size_t cell = 0; cell < transfer.pitch; cell++)
            transfer.cells[row * transfer.pitch + cell] = cell_value(block, row, cell, salt);
    REQUIRE_H5(H5Dwrite(dataset, H5T_NATIVE_FLOAT, transfer.memory_space, transfer.file_space, transfer.properties,
                        transfer.cells));
    end_transfer(transfer, mode);
}

void verify_block(hid_t dataset, Block block, unsigned salt, H5FD_mpio_xfer_t mode)
{
    Transfer transfer = begin_transfer(dataset, block, mode);
    REQUIRE_H5(H5Dread(dataset, H5T_NATIVE_FLOAT, transfer.memory_space, transfer.file_space, transfer.properties,
                       transfer.cells));
    for (size_t row = 0; row < block.size[0]; row++)
        for (size_t cell = 0; cell < transfer.pitch; cell++)
            REQUIRE(transfer.cells[row * transfer.pitch + cell] == cell_value(block, row, cell, salt));
    end_transfer(transfer, mode);
}
