/* All ranks reopen a file that holds a metadata cache image, check its datasets, rewrite them and check again. */
#include "hdf5-blocks.h"
#include "require.h"

#include <stdbool.h>

enum { DATASETS = 64, ROWS = 24, COLUMNS_A_RANK = 50 };

static const char FILE_NAME[] = "cache-image.h5";

static const char *dataset_name(unsigned index)
{
    static char name[32];
    snprintf(name, sizeof name, "dataset-%u", index);
    return name;
}

static Block columns_of(int rank)
{
    return (Block){{0, (hsize_t)rank * COLUMNS_A_RANK}, {ROWS, COLUMNS_A_RANK}};
}

/* Serial, because HDF5 writes no image from a file that is open in parallel. */
static void create_file_with_image(void)
{
    H5AC_cache_image_config_t image = {
        .version = H5AC__CURR_CACHE_IMAGE_CONFIG_VERSION,
        .generate_image = true,
        .entry_ageout = H5AC__CACHE_IMAGE__ENTRY_AGEOUT__NONE,
    };
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    REQUIRE_H5(H5Pset_libver_bounds(access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST));
    REQUIRE_H5(H5Pset_mdc_image_config(access, &image));
    hid_t file = H5Fcreate(FILE_NAME, H5F_ACC_TRUNC, H5P_DEFAULT, access);

    Block whole = {{0, 0}, {ROWS, (hsize_t)world_size() * COLUMNS_A_RANK}};
    hid_t space = H5Screate_simple(2, whole.size, NULL);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    REQUIRE_H5(H5Pset_chunk(creation, 2, (hsize_t[]){8, 20}));
    for (unsigned index = 0; index < DATASETS; index++) {
        hid_t dataset =
            H5Dcreate2(file, dataset_name(index), H5T_NATIVE_FLOAT, space, H5P_DEFAULT, creation, H5P_DEFAULT);
        write_block(dataset, whole, index, H5FD_MPIO_INDEPENDENT);
        REQUIRE_H5(H5Dclose(dataset));
    }
    REQUIRE_H5(H5Pclose(creation));
    REQUIRE_H5(H5Sclose(space));
    REQUIRE_H5(H5Fclose(file));
    REQUIRE_H5(H5Pclose(access));
}

static void require_image(hid_t access)
{
    haddr_t address;
    hsize_t size;
    hid_t file = H5Fopen(FILE_NAME, H5F_ACC_RDONLY, access);
    REQUIRE_H5(H5Fget_mdc_image_info(file, &address, &size));
    REQUIRE(address != HADDR_UNDEF && size > 0);
    REQUIRE_H5(H5Fclose(file));
}

typedef void BlockAction(hid_t dataset, Block block, unsigned salt, H5FD_mpio_xfer_t mode);

static void reopen_and(BlockAction *act, hid_t access, unsigned flags, Block block, unsigned first_salt)
{
    hid_t file = H5Fopen(FILE_NAME, flags, access);
    for (unsigned index = 0; index < DATASETS; index++) {
        hid_t dataset = H5Dopen2(file, dataset_name(index), H5P_DEFAULT);
        act(dataset, block, first_salt + index, H5FD_MPIO_COLLECTIVE);
        REQUIRE_H5(H5Dclose(dataset));
    }
    REQUIRE_H5(H5Fclose(file));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (world_rank() == 0)
        create_file_with_image();
    MPI_Barrier(MPI_COMM_WORLD);

    Block own = columns_of(world_rank()), neighbours = columns_of((world_rank() + 1) % world_size());
    hid_t access = create_parallel_file_access();
    require_image(access);
    reopen_and(verify_block, access, H5F_ACC_RDONLY, own, 0);
    reopen_and(write_block, access, H5F_ACC_RDWR, own, DATASETS);
    reopen_and(verify_block, access, H5F_ACC_RDONLY, neighbours, DATASETS);
    REQUIRE_H5(H5Pclose(access));
    report_verified_and_finalize();
}
