/* An MPI that the library must leave alone. As a program it calls that MPI, with handles that point nowhere.
 * NAME is its description. With CLASS_SIZE it poses as an Open MPI whose structures have that size. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef intptr_t Word;

#ifdef NAME
int MPI_Init(void) { return 0; }
int PMPI_Get_version(int *major, int *minor) { return *major = STANDARD, *minor = 0; }
int PMPI_Get_library_version(char *text, int *length) { return *length = sprintf(text, NAME), 0; }
int PMPI_Send(Word buffer, int count, Word type, int peer, int tag, Word comm) { return buffer + count + type + peer + tag + comm; }
int MPI_Send() __attribute__((alias("PMPI_Send")));
int PMPI_Pack(Word from, int count, Word type, Word to, int size, int *at, Word comm) { return *at += count, from + type + to + size + comm; }
int MPI_Pack() __attribute__((alias("PMPI_Pack")));
int opal_convertor_prepare_for_send(Word convertor, Word type, size_t count, Word buffer) { return convertor + type + count + buffer - 46; }
int ompi_datatype_sndrcv(Word from, size_t count, Word type, Word to, size_t room, Word room_type) { return from + count + type + to + room + room_type; }
#ifdef CLASS_SIZE
int ompi_mpi_comm_world, ompi_mpi_comm_null, opal_local_arch;
struct { void *before[7]; size_t size; } opal_convertor_t_class = {.size = CLASS_SIZE}, opal_datatype_t_class = {.size = CLASS_SIZE}, ompi_datatype_t_class;
int ompi_datatype_get_args(void) { return 1; }
#endif
#else
#include <dlfcn.h>

int MPI_Send(), MPI_Pack(), opal_convertor_prepare_for_send(), ompi_datatype_sndrcv();

int main(void)
{
    Word a = 10, b = 11, c = 12, d = 13;
    int position = 1, (*large_pack)() = dlsym(RTLD_DEFAULT, "MPI_Pack_c");
    int64_t large_position = 1;
    for (int round = 0; round < 2; round++)
        if (MPI_Send(a, 1, b, 2, 3, c) != 39 || MPI_Pack(a, 2, b, c, 4, &position, d) != 50
            || opal_convertor_prepare_for_send(a, b, c, d) != 0 || ompi_datatype_sndrcv(a, b, c, d, a, b) != 67)
            return 1;
    /* Only the library has this form, and a program that finds it may use it. */
    if (large_pack && (large_pack(a, (int64_t)2, b, c, (int64_t)4, &large_position, d) != 50 || large_position != 3))
        return 1;
    return position != 5;
}
#endif
