/* Four ranks write two datasets of 16,384 chunks a rank collectively, then read each other's parts back. */
#include "hdf5-blocks.h"
#include "require.h"

#include <stdbool.h>
#include <string.h>

enum { RANKS = 4, DATASETS = 2, ROWS = 16, COLUMNS = 4194304, CHUNK_ROWS = 4, CHUNK_COLUMNS = 256 };

static const char FILE_NAME[] = "chunks.h5";
static const char *const DATASET_NAMES[DATASETS] = {"first", "second"};

static Block rows_of(int rank)
{
    return (Block){{(hsize_t)rank * (ROWS / RANKS), 0}, {ROWS / RANKS, COLUMNS}};
}

static Block columns_of(int rank)
{
    return (Block){{0, (hsize_t)rank * (COLUMNS / RANKS)}, {ROWS, COLUMNS / RANKS}};
}

/* With its default cache, HDF5 1.10.8 fails in H5Dcreate2 on a mismatched broadcast, whatever the datatype engine.
 * A cache that holds the whole chunk index avoids that. HDF5 2 keeps its defaults. */
static void enlarge_metadata_cache(hid_t access)
{
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    REQUIRE_H5(H5Pget_mdc_config(access, &cache));
    cache.set_initial_size = true;
    cache.initial_size = cache.min_size = cache.max_size = 32 << 20;
    REQUIRE_H5(H5Pset_mdc_config(access, &cache));
}

static void write_file(hid_t access, bool compressed)
{
    hid_t file = H5Fcreate(FILE_NAME, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t space = H5Screate_simple(2, (hsize_t[]){ROWS, COLUMNS}, NULL);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    REQUIRE_H5(H5Pset_chunk(creation, 2, (hsize_t[]){CHUNK_ROWS, CHUNK_COLUMNS}));
    if (compressed) {
        REQUIRE_H5(H5Pset_shuffle(creation));
        REQUIRE_H5(H5Pset_deflate(creation, 1));
    }
    for (unsigned index = 0; index < DATASETS; index++) {
        hid_t dataset =
            H5Dcreate2(file, DATASET_NAMES[index], H5T_NATIVE_FLOAT, space, H5P_DEFAULT, creation, H5P_DEFAULT);
        write_block(dataset, rows_of(world_rank()), index, H5FD_MPIO_COLLECTIVE);
        REQUIRE_H5(H5Dclose(dataset));
    }
    REQUIRE_H5(H5Pclose(creation));
    REQUIRE_H5(H5Sclose(space));
    REQUIRE_H5(H5Fclose(file));
}

static void verify_file(hid_t access, bool compressed)
{
    hid_t file = H5Fopen(FILE_NAME, H5F_ACC_RDONLY, access);
    for (unsigned index = 0; index < DATASETS; index++) {
        hid_t dataset = H5Dopen2(file, DATASET_NAMES[index], H5P_DEFAULT);
        REQUIRE((H5Dget_storage_size(dataset) < sizeof(float) * ROWS * COLUMNS) == compressed);
        /* The independent read uses no derived types, so a fault in the write cannot cancel out in it. */
        verify_block(dataset, rows_of((world_rank() + 1) % RANKS), index, H5FD_MPIO_INDEPENDENT);
        verify_block(dataset, columns_of(world_rank()), index, H5FD_MPIO_COLLECTIVE);
        REQUIRE_H5(H5Dclose(dataset));
    }
    REQUIRE_H5(H5Fclose(file));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    REQUIRE(world_size() == RANKS && argc == 2);
    bool compressed = strcmp(argv[1], "compressed") == 0;
    REQUIRE(compressed || strcmp(argv[1], "plain") == 0);

    hid_t access = create_parallel_file_access();
    if (H5_VERS_MAJOR < 2)
        enlarge_metadata_cache(access);
    write_file(access, compressed);
    verify_file(access, compressed);
    REQUIRE_H5(H5Pclose(access));
    report_verified_and_finalize();
}
