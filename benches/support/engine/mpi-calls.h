/* engine.c's calls, in MPI. Its default handler ends the process at any error. */
#include <mpi.h>

typedef MPI_Datatype handle;
typedef int number;
typedef MPI_Aint address;

#define ORDER_C MPI_ORDER_C
#define CREATE(mpi, yaksa, made, ...) MPI_Type_##mpi(__VA_ARGS__, made)

static void start_and_introduce(void)
{
    static char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Init(NULL, NULL);
    MPI_Get_library_version(version, &length);
    printf("mpi %.*s\n", (int) strcspn(version, ",\n"), version);
}

static int finish(void)
{
    return MPI_Finalize();
}

static handle basic(int index)
{
    return (handle[]) {MPI_INT8_T, MPI_INT16_T, MPI_INT32_T, MPI_INT64_T,
                       MPI_FLOAT,  MPI_DOUBLE,  MPI_C_DOUBLE_COMPLEX}[index];
}

static handle commit(handle type)
{
    MPI_Type_commit(&type);
    return type;
}

static void release(handle type)
{
    MPI_Type_free(&type);
}

static inline void perform(enum operation operation, handle type)
{
    int position = 0;
    if (operation == PACK)
        MPI_Pack(typed, count, type, packed, size, &position, MPI_COMM_SELF);
    else
        MPI_Unpack(packed, size, &position, typed, count, type, MPI_COMM_SELF);
}
