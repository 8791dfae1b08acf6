/* Short scenes on one rank, whose reports steps/settings.sh reads. The argument names the scene. */
#include "require.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdint.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/uio.h>

enum { ROWS = 100 };

static _Alignas(64) char source[1 << 16], target[1 << 16];

static MPI_Datatype column_of(int rows, int stride, MPI_Datatype element)
{
    MPI_Datatype type;
    MPI_Type_vector(rows, 1, stride, element, &type);
    MPI_Type_commit(&type);
    return type;
}

static void send_to_self(char *from, char *into, int count, MPI_Datatype type)
{
    MPI_Request request;
    MPI_Irecv(into, count, type, 0, 0, MPI_COMM_SELF, &request);
    MPI_Send(from, count, type, 0, 0, MPI_COMM_SELF);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void columns(void)
{
    MPI_Datatype type = column_of(ROWS, 3, MPI_DOUBLE);
    for (int round = 0; round < 1000; round++) {
        memset(source, round, sizeof(double[3 * ROWS]));
        send_to_self(source, target, 1, type);
        REQUIRE(target[sizeof(double[3 * ROWS - 3])] == (char)round && target[sizeof(double)] == 0);
    }
    send_to_self(source, target, 10, MPI_INT);
    MPI_Type_free(&type);
}

/* Only the first buffer is misaligned for this machine's long double. */
static void misaligned(void)
{
    size_t needed = _Alignof(long double);
    MPI_Datatype type = column_of(2, 2, MPI_LONG_DOUBLE);
    for (int round = 0; round < 3; round++) {
        send_to_self(source + needed / 2, target + needed, 1, type);
        send_to_self(source + needed, target + 1, 2, MPI_SHORT);
    }
    printf("%p %p\n", (void *)(source + needed / 2), (void *)(target + 1));
    MPI_Type_free(&type);
}

static size_t heap_after_lives(int lives)
{
    for (int life = 0; life < lives; life++) {
        MPI_Datatype inner = column_of(2 + life % 5, 2, MPI_INT), outer = column_of(2 + life % 7, 3, inner);
        MPI_Type_free(&inner);
        send_to_self(source, target, 1, outer);
        MPI_Allgather(source, 1, outer, target, 1, outer, MPI_COMM_SELF);
        MPI_Type_free(&outer);
    }
    return mallinfo2().uordblks + mallinfo2().hblkhd;
}

/* Prints by how many bytes the heap grows with each life of a type. */
static void churn(void)
{
    enum { LIVES = 30000 };
    size_t before = heap_after_lives(1000);
    printf("%ld bytes a life\n", (long)(heap_after_lives(LIVES) - before) / LIVES);
}

/* A message of 16 MiB with no room for a buffer of that size. */
static void short_of_memory(void)
{
    enum { INTS = 4 << 20 };
    int *from = allocate_zeroed(2 * INTS, sizeof(int)), *into = allocate_zeroed(INTS, sizeof(int));
    MPI_Datatype type = column_of(INTS, 2, MPI_INT);
    long pages;
    FILE *status = fopen("/proc/self/statm", "r");
    REQUIRE(fscanf(status, "%ld", &pages) == 1);
    from[2 * INTS - 2] = 5;
    REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){pages * 4096 + (12 << 20), RLIM_INFINITY}) == 0);
    MPI_Gather(from, 1, type, into, INTS, MPI_INT, 0, MPI_COMM_SELF);
    REQUIRE(into[INTS - 1] == 5);
    MPI_Type_free(&type);
}

/* Open MPI's convertor for a peer of the other byte order. */
static void other_machine(void)
{
    enum { BIG_ENDIAN_BIT = 8 };
    void *(*create)(int32_t, int32_t) = dlsym(RTLD_DEFAULT, "opal_convertor_create");
    int (*prepare)(void *, MPI_Datatype, size_t, void *) = dlsym(RTLD_DEFAULT, "opal_convertor_prepare_for_recv");
    int (*unpack)(void *, struct iovec *, uint32_t *, size_t *) = dlsym(RTLD_DEFAULT, "opal_convertor_unpack");
    void *convertor = create(*(uint32_t *)dlsym(RTLD_DEFAULT, "opal_local_arch") ^ BIG_ENDIAN_BIT, 0);
    MPI_Datatype type = column_of(2, 2, MPI_INT32_T);
    prepare(convertor, type, 1, target);
    REQUIRE(unpack(convertor, &(struct iovec){"abcdefgh", 8}, &(uint32_t){1}, &(size_t){8}) == 1);
    REQUIRE(memcmp(target, "dcba\0\0\0\0hgfe", 12) == 0);
    MPI_Type_free(&type);
}

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"columns", columns}, {"misaligned", misaligned}, {"churn", churn},
                  {"short-of-memory", short_of_memory}, {"other-machine", other_machine}};
    size_t scene = 0;
    MPI_Init(&argc, &argv);
    while (strcmp(scenes[scene].name, argv[1]) != 0)
        REQUIRE(++scene < sizeof scenes / sizeof *scenes);
    scenes[scene].play();
    report_verified_and_finalize();
}
