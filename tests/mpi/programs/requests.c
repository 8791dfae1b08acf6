/* A model of requests. Threads post, start, complete, cancel and free messages to themselves in a seeded random order,
 * while their handles are used again. A buffer must change only when its receive completes, and only once. */
#include "require.h"

#include <pthread.h>
#include <stdbool.h>
#include <string.h>

enum { THREADS = 3, CHANNELS = 8, REQUESTS = 2 * CHANNELS, MOST_INTS = 3000, UNTOUCHED = -1 };
enum { RECEIVE, SEND };

/* SEEN is complete by MPI_Request_get_status, which leaves the request. */
typedef enum { IDLE, ACTIVE, SEEN, DONE } State;

/* One message at a time, under a tag of its own. Each side uses every `stride`th int. */
typedef struct {
    State state[2];
    bool is_persistent[2], is_cancelled, is_orphan;
    int stride[2], length[2], stamp;
    int ints[2][3 * MOST_INTS];
} Channel;

typedef struct {
    unsigned random;
    MPI_Comm comm, alone;
    MPI_Request requests[REQUESTS];
    Channel channels[CHANNELS];
    long messages;
} Model;

static int steps, self;

static int below(Model *model, int bound)
{
    model->random = model->random * 1664525 + 1013904223;
    return (model->random >> 8) % bound;
}

static bool holds(const Channel *channel, int length)
{
    for (int index = 0, stride = channel->stride[RECEIVE]; index < 3 * channel->length[RECEIVE]; index++)
        if (channel->ints[RECEIVE][index] != (index % stride || index / stride >= length ? UNTOUCHED : channel->stamp + index / stride))
            return false;
    return true;
}

static void wipe(Channel *channel, int side) { memset(channel->ints[side], UNTOUCHED, 3 * channel->length[side] * sizeof(int)); }

static bool is_matched(const Channel *channel)
{
    return channel->is_cancelled || (channel->state[RECEIVE] != IDLE && channel->state[SEND] != IDLE);
}

static void post(Model *model, int tag, int side)
{
    Channel *channel = &model->channels[tag];
    MPI_Request *request = &model->requests[2 * tag + side];
    int *ints = channel->ints[side];
    if (channel->state[side] != IDLE || channel->is_cancelled)
        return;
    if (!channel->is_persistent[side])
        channel->stride[side] = 1 + below(model, 3);
    wipe(channel, side);
    for (int index = 0; side == SEND && index < channel->length[SEND]; index++)
        ints[index * channel->stride[SEND]] = channel->stamp + index;
    if (!channel->is_persistent[side]) {
        MPI_Datatype type;
        MPI_Type_vector(channel->length[side], 1, channel->stride[side], MPI_INT, &type);
        MPI_Type_commit(&type);
        channel->is_persistent[side] = below(model, 4) == 0;
        if (side == RECEIVE)
            (channel->is_persistent[side] ? MPI_Recv_init : MPI_Irecv)(ints, 1, type, self, tag, model->comm, request);
        else
            (channel->is_persistent[side] ? MPI_Send_init : below(model, 2) ? MPI_Isend : MPI_Issend)(ints, 1, type, self, tag, model->comm, request);
        MPI_Type_free(&type);
    }
    if (channel->is_persistent[side])
        below(model, 2) ? MPI_Start(request) : MPI_Startall(1, request);
    channel->state[side] = ACTIVE;
}

/* A call has named this request as complete. */
static void completed(Model *model, int index, MPI_Status *status, State state)
{
    Channel *channel = &model->channels[index / 2];
    int side = index % 2, cancelled, length;
    if (channel->state[side] == IDLE || channel->state[side] == DONE)
        return;
    if (side == RECEIVE) {
        REQUIRE(is_matched(channel));
        REQUIRE(holds(channel, channel->state[side] == SEEN || channel->is_cancelled ? 0 : channel->length[SEND]));
        if (status) {
            MPI_Test_cancelled(status, &cancelled);
            MPI_Get_count(status, MPI_INT, &length);
            REQUIRE(cancelled == channel->is_cancelled);
            REQUIRE(cancelled || (length == channel->length[SEND] && status->MPI_TAG == index / 2));
        }
    }
    wipe(channel, side);
    if (state == SEEN && channel->is_persistent[side]) {
        /* MPICH 5.0 has ended such a request by now, and a later call would give an empty status. */
        MPI_Wait(&model->requests[index], MPI_STATUS_IGNORE);
        REQUIRE(side == SEND || holds(channel, 0));
        state = DONE;
    }
    channel->state[side] = state;
    REQUIRE((model->requests[index] == MPI_REQUEST_NULL) == (state == DONE && !channel->is_persistent[side]));
}

static bool is_pending(const Model *model, int index)
{
    State state = model->channels[index / 2].state[index % 2];
    return state == ACTIVE || state == SEEN;
}

/* Uses one of the completion calls on some adjacent requests. It waits only where that must end. */
static void complete(Model *model)
{
    int first = below(model, REQUESTS), length = 1 + below(model, REQUESTS - first), pending = 0, matched = 0;
    int call = below(model, 7), flag = 1, count = 0, indices[REQUESTS];
    length = call < 2 ? 1 : length;
    for (int index = first; index < first + length; index++) {
        pending += is_pending(model, index);
        matched += is_pending(model, index) && is_matched(&model->channels[index / 2]);
    }
    bool waits = matched > 0 && below(model, 2), wants = below(model, 2), names_all = false;
    MPI_Request *requests = model->requests + first;
    MPI_Status statuses[REQUESTS], *one = wants ? statuses : MPI_STATUS_IGNORE, *all = wants ? statuses : MPI_STATUSES_IGNORE;
    State state = DONE;
    switch (call) {
    case 0:
        waits ? MPI_Wait(requests, one) : MPI_Test(requests, &flag, one);
        names_all = true;
        break;
    case 1:
        MPI_Request_get_status(*requests, &flag, one);
        names_all = true, state = SEEN;
        break;
    case 2:
        waits && matched == pending ? MPI_Waitall(length, requests, all) : MPI_Testall(length, requests, &flag, all);
        names_all = true;
        break;
    case 3:
        waits ? MPI_Waitany(length, requests, indices, one) : MPI_Testany(length, requests, indices, &flag, one);
        count = flag && indices[0] != MPI_UNDEFINED;
        break;
#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
    case 4:
        state = SEEN;
        if ((names_all = below(model, 2)))
            MPI_Request_get_status_all(length, requests, &flag, all);
        else if (below(model, 2))
            MPI_Request_get_status_some(length, requests, &count, indices, all);
        else
            MPI_Request_get_status_any(length, requests, indices, &flag, one), count = flag && indices[0] != MPI_UNDEFINED;
        break;
#endif
    default: (waits ? MPI_Waitsome : MPI_Testsome)(length, requests, &count, indices, all);
    }
    for (int place = 0; place < (names_all ? flag * length : count); place++)
        completed(model, first + (names_all ? place : indices[place]), wants ? &statuses[place] : NULL, state);
}

static void cancel(Model *model, int tag)
{
    Channel *channel = &model->channels[tag];
    if (channel->state[RECEIVE] == ACTIVE && channel->state[SEND] == IDLE && !channel->is_cancelled && !channel->is_orphan) {
        MPI_Cancel(&model->requests[2 * tag + RECEIVE]);
        channel->is_cancelled = true;
    }
}

/* Only one side of a message is freed while it is active, so that the other can tell when it is over. */
static void free_request(Model *model, int tag, int side)
{
    Channel *channel = &model->channels[tag];
    bool is_active = channel->state[side] == ACTIVE;
    if (model->requests[2 * tag + side] == MPI_REQUEST_NULL || (is_active && (channel->is_orphan || channel->is_cancelled)))
        return;
    MPI_Request_free(&model->requests[2 * tag + side]);
    REQUIRE(model->requests[2 * tag + side] == MPI_REQUEST_NULL);
    channel->is_persistent[side] = false;
    channel->state[side] = channel->state[side] == IDLE ? IDLE : DONE;
    channel->is_orphan |= is_active && side == RECEIVE;
}

/* Readies a channel whose message is over for the next. */
static void renew(Model *model, Channel *channel)
{
    if (channel->state[RECEIVE] != DONE || (channel->state[SEND] != DONE && !channel->is_cancelled))
        return;
    for (double deadline = MPI_Wtime() + 20; channel->is_orphan && !holds(channel, channel->length[SEND]);) {
        int flag;
        MPI_Iprobe(self, CHANNELS, model->comm, &flag, MPI_STATUS_IGNORE);
        MPI_Barrier(model->alone);
        REQUIRE(MPI_Wtime() < deadline);
    }
    REQUIRE(channel->is_orphan || holds(channel, 0));
    channel->state[RECEIVE] = channel->state[SEND] = IDLE;
    channel->is_cancelled = channel->is_orphan = false;
    channel->stamp = 1 + below(model, 1 << 20);
    if (!channel->is_persistent[RECEIVE] && !channel->is_persistent[SEND]) {
        channel->length[RECEIVE] = 2 + below(model, below(model, 8) ? 30 : MOST_INTS - 2);
        channel->length[SEND] = below(model, 2) ? channel->length[RECEIVE] : 1 + below(model, channel->length[RECEIVE]);
    }
    model->messages++;
}

static void *exercise(void *state)
{
    Model *model = state;
    for (int tag = 0; tag < CHANNELS; tag++) {
        model->requests[2 * tag] = model->requests[2 * tag + 1] = MPI_REQUEST_NULL;
        model->channels[tag].length[RECEIVE] = model->channels[tag].length[SEND] = 4;
    }
    for (int step = 0; step < steps; step++) {
        int tag = below(model, CHANNELS), side = below(model, 2), action = below(model, 20);
        if (action < 9)
            post(model, tag, side);
        else if (action < 18)
            complete(model);
        else
            action == 18 ? cancel(model, tag) : free_request(model, tag, side);
        renew(model, &model->channels[tag]);
    }
    REQUIRE(model->messages > steps / 40);
    /* Every message that has begun is seen through. */
    for (int tag = 0; tag < CHANNELS; tag++) {
        Channel *channel = &model->channels[tag];
        post(model, tag, RECEIVE), post(model, tag, SEND);
        for (int side = 0; side < 2; side++) {
            MPI_Wait(&model->requests[2 * tag + side], MPI_STATUS_IGNORE);
            completed(model, 2 * tag + side, NULL, DONE);
            free_request(model, tag, side);
        }
        renew(model, channel);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    REQUIRE(argc == 2 && provided == MPI_THREAD_MULTIPLE);
    steps = atoi(argv[1]), self = world_rank();
    Model *models = allocate_zeroed(THREADS, sizeof(Model));
    pthread_t threads[THREADS];
    for (int thread = 0; thread < THREADS; thread++) {
        models[thread].random = 1 + thread + THREADS * self;
        /* MPICH cannot cancel every receive on a communicator of one rank. */
        MPI_Comm_dup(MPI_COMM_WORLD, &models[thread].comm);
        MPI_Comm_dup(MPI_COMM_SELF, &models[thread].alone);
    }
    for (int thread = 0; thread < THREADS; thread++)
        REQUIRE(pthread_create(&threads[thread], NULL, exercise, &models[thread]) == 0);
    for (int thread = 0; thread < THREADS; thread++) {
        pthread_join(threads[thread], NULL);
        MPI_Comm_free(&models[thread].comm);
        MPI_Comm_free(&models[thread].alone);
    }
    report_verified_and_finalize();
}
