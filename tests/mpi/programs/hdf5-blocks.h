/* Moves rectangular blocks of 2-D float datasets whose every value follows from its position. */
#ifndef HDF5_BLOCKS_H
#define HDF5_BLOCKS_H

#include <hdf5.h>

typedef struct {
    hsize_t start[2];
    hsize_t size[2];
} Block;

hid_t create_parallel_file_access(void);

/* The salt tells the values of one dataset from another's. */
void write_block(hid_t dataset, Block block, unsigned salt, H5FD_mpio_xfer_t mode);
void verify_block(hid_t dataset, Block block, unsigned salt, H5FD_mpio_xfer_t mode);

#endif
