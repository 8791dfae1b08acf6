/* Background threads create, use and free types for a file each, as an asynchronous I/O layer does, while the main
 * thread sends messages of derived types and waits for them. */
#include "require.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { THREADS = 4, ROUNDS = 300, BLOCKS = 200, MAX_PERIOD = 12, CELLS = BLOCKS * MAX_PERIOD, UNTOUCHED = -1 };

/* BLOCKS runs of `length` ints, one in every `period`. */
typedef struct {
    int length, period;
} Stripes;

typedef struct {
    int index;
    MPI_Comm self;
    pthread_t thread;
} Worker;

/* Every thread builds on this type, so that its reference count is contended. */
static MPI_Datatype shared_int;
static atomic_int running_threads = THREADS;

static Stripes stripes_for(int round, int variant)
{
    int length = 1 + round % 5;
    return (Stripes){length, length + 1 + (round + variant) % 7};
}

/* The same layout by a different constructor from round to round. */
static MPI_Datatype create_stripes_type(Stripes stripes, int round)
{
    MPI_Datatype type, members[BLOCKS];
    MPI_Aint offsets[BLOCKS];
    int lengths[BLOCKS];
    for (int block = 0; block < BLOCKS; block++) {
        members[block] = shared_int;
        offsets[block] = (MPI_Aint)sizeof(int) * block * stripes.period;
        lengths[block] = stripes.length;
    }
    switch (round % 4) {
    case 0:
        MPI_Type_vector(BLOCKS, stripes.length, stripes.period, shared_int, &type);
        break;
    case 1:
        MPI_Type_create_hindexed(BLOCKS, lengths, offsets, shared_int, &type);
        break;
    case 2:
        MPI_Type_create_struct(BLOCKS, lengths, offsets, members, &type);
        break;
    default:
        MPI_Type_create_subarray(2, (int[]){BLOCKS, stripes.period}, (int[]){BLOCKS, stripes.length}, (int[]){0, 0},
                                 MPI_ORDER_C, shared_int, &type);
    }
    MPI_Type_commit(&type);
    return type;
}

static void clear(int cells[CELLS])
{
    for (int cell = 0; cell < CELLS; cell++)
        cells[cell] = UNTOUCHED;
}

static void fill(int cells[CELLS], Stripes stripes, int first_value)
{
    clear(cells);
    for (int item = 0; item < BLOCKS * stripes.length; item++)
        cells[item / stripes.length * stripes.period + item % stripes.length] = first_value + item;
}

static void verify(const int cells[CELLS], Stripes stripes, int first_value)
{
    int expected[CELLS];
    fill(expected, stripes, first_value);
    REQUIRE(memcmp(cells, expected, sizeof expected) == 0);
}

static void write_and_read_back(MPI_File file, int round, int first_value)
{
    Stripes in_memory = stripes_for(round, 0), in_file = stripes_for(round, 3);
    MPI_Datatype memory_type = create_stripes_type(in_memory, round);
    MPI_Datatype file_type = create_stripes_type(in_file, round / 4);
    int cells[CELLS];

    clear(cells);
    MPI_File_write_at(file, 0, cells, CELLS, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_set_view(file, 0, MPI_INT, file_type, "native", MPI_INFO_NULL);
    MPI_Type_free(&file_type);
    fill(cells, in_memory, first_value);
    MPI_File_write_at_all(file, 0, cells, 1, memory_type, MPI_STATUS_IGNORE);

    clear(cells);
    MPI_File_read_at_all(file, 0, cells, 1, memory_type, MPI_STATUS_IGNORE);
    MPI_Type_free(&memory_type);
    verify(cells, in_memory, first_value);

    clear(cells);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_read_at(file, 0, cells, CELLS, MPI_INT, MPI_STATUS_IGNORE);
    verify(cells, in_file, first_value);
}

/* Passes stripes round the ring of ranks. The types are freed while the messages are still under way. */
static void exchange(int round, int tag)
{
    int next = (world_rank() + 1) % world_size(), previous = (world_rank() + world_size() - 1) % world_size();
    Stripes outgoing = stripes_for(round, 1), incoming = stripes_for(round, 2);
    MPI_Datatype send_type = create_stripes_type(outgoing, round);
    MPI_Datatype receive_type = create_stripes_type(incoming, round / 4);
    int sent[CELLS], received[CELLS];
    MPI_Request requests[2];
    MPI_Status statuses[2];

    fill(sent, outgoing, round + tag + world_rank());
    clear(received);
    MPI_Irecv(received, 1, receive_type, previous, tag, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(sent, 1, send_type, next, tag, MPI_COMM_WORLD, &requests[1]);
    MPI_Type_free(&send_type);
    MPI_Type_free(&receive_type);
    MPI_Waitall(2, requests, statuses);
    verify(received, incoming, round + tag + previous);
}

/* The files are private to a thread: ROMIO holds one lock for a whole call, so concurrent collectives can deadlock. */
static void *work_in_background(void *argument)
{
    const Worker *worker = argument;
    char name[64];
    MPI_File file;
    snprintf(name, sizeof name, "rank-%d-thread-%d.data", world_rank(), worker->index);
    MPI_File_open(worker->self, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    for (int round = 0; round < ROUNDS; round++) {
        write_and_read_back(file, round + worker->index, round * THREADS + worker->index);
        exchange(round, worker->index);
    }
    MPI_File_close(&file);
    running_threads--;
    return NULL;
}

static void communicate_until_all_threads_end(void)
{
    int running = THREADS;
    for (int round = 0; running > 0; round++) {
        exchange(round, THREADS);
        running = running_threads;
        MPI_Allreduce(MPI_IN_PLACE, &running, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    REQUIRE(level == MPI_THREAD_MULTIPLE);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_Type_contiguous(1, MPI_INT, &shared_int);

    Worker workers[THREADS];
    for (int index = 0; index < THREADS; index++) {
        workers[index].index = index;
        MPI_Comm_dup(MPI_COMM_SELF, &workers[index].self);
        REQUIRE(pthread_create(&workers[index].thread, NULL, work_in_background, &workers[index]) == 0);
    }
    communicate_until_all_threads_end();
    for (int index = 0; index < THREADS; index++) {
        REQUIRE(pthread_join(workers[index].thread, NULL) == 0);
        MPI_Comm_free(&workers[index].self);
    }
    MPI_Type_free(&shared_int);
    report_verified_and_finalize();
}
