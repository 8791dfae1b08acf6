/* The cases that send messages: ping-pong, halo exchange and transpose. */
#include "cases.h"
#include "require.h"
#include "timing.h"

#include <string.h>

enum { FACES = 6 };

/* A part is one message: a face of the halo, or one rank's share of the transpose. */
typedef struct {
    int rank, peer, parts;
    Layout sent[FACES], received[FACES];
    unsigned char *source, *target;
} Exchange;

static unsigned char *create_source(const Exchange *exchange, int rank)
{
    return create_pattern(exchange->sent[0].span, 1 + rank);
}

static void allocate_buffers(Exchange *exchange)
{
    exchange->rank = world_rank();
    exchange->peer = 1 - exchange->rank;
    exchange->source = create_source(exchange, exchange->rank);
    exchange->target = allocate_zeroed(exchange->received[0].span, 1);
}

static void expect_part(const Exchange *exchange, int sender, Layout sent, Layout received, unsigned char *expected)
{
    unsigned char *source = create_source(exchange, sender);
    copy_runs(sent, source, received, expected);
    free(source);
}

static void verify_and_free_buffers(Exchange *exchange, unsigned char *expected)
{
    REQUIRE(memcmp(exchange->target, expected, exchange->received[0].span) == 0);
    free(expected);
    free(exchange->source);
    free(exchange->target);
}

static void free_layouts(Exchange *exchange)
{
    for (int part = 0; part < exchange->parts; part++) {
        free_layout(exchange->sent[part]);
        free_layout(exchange->received[part]);
    }
}

static void time_with_peer(const char *name, void (*operation)(void *), Exchange *exchange)
{
    size_t bytes = 0;
    allocate_buffers(exchange);
    unsigned char *expected = allocate_zeroed(exchange->received[0].span, 1);
    for (int part = 0; part < exchange->parts; part++) {
        expect_part(exchange, exchange->peer, exchange->sent[part], exchange->received[part], expected);
        bytes += exchange->sent[part].packed_size;
    }
    measure(name, bytes, operation, exchange);
    verify_and_free_buffers(exchange, expected);
}

static void ping_pong(void *state)
{
    const Exchange *exchange = state;
    Layout layout = exchange->sent[0];
    for (int sender = 0; sender < RANKS; sender++) {
        if (sender == exchange->rank)
            MPI_Send(exchange->source, layout.count, layout.type, exchange->peer, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(exchange->target, layout.count, layout.type, sender, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

void time_ping_pong(const char *name, Layout layout)
{
    Exchange exchange = {.parts = 1, .sent = {layout}, .received = {layout}};
    time_with_peer(name, ping_pong, &exchange);
    free_layout(layout);
}

static void exchange_halo(void *state)
{
    const Exchange *exchange = state;
    MPI_Request requests[2 * FACES];
    MPI_Status statuses[2 * FACES];
    for (int face = 0; face < FACES; face++)
        MPI_Irecv(exchange->target, 1, exchange->received[face].type, exchange->peer, face, MPI_COMM_WORLD,
                  &requests[face]);
    for (int face = 0; face < FACES; face++)
        MPI_Isend(exchange->source, 1, exchange->sent[face].type, exchange->peer, face, MPI_COMM_WORLD,
                  &requests[FACES + face]);
    MPI_Waitall(2 * FACES, requests, statuses);
}

/* One layer of a cube of edge^3 cells that has a ghost layer all round. */
static Layout layer_layout(int edge, int axis, int position)
{
    Box box = {{edge + 2, edge + 2, edge + 2}, {edge, edge, edge}, {1, 1, 1}};
    box.subsizes[axis] = 1;
    box.starts[axis] = position;
    return box_layout(box);
}

void time_halo_exchange(int edge)
{
    Exchange exchange = {.parts = FACES};
    for (int face = 0; face < FACES; face++) {
        exchange.sent[face] = layer_layout(edge, face / 2, face % 2 ? edge : 1);
        exchange.received[face] = layer_layout(edge, face / 2, face % 2 ? 0 : edge + 1);
    }
    time_with_peer("Halo exchange, 6 faces", exchange_halo, &exchange);
    free_layouts(&exchange);
}

/* Part i goes to rank i, and comes from it. */
static void transpose(void *state)
{
    const Exchange *exchange = state;
    const int ones[RANKS] = {1, 1}, zeros[RANKS] = {0, 0};
    const MPI_Datatype sent[RANKS] = {exchange->sent[0].type, exchange->sent[1].type};
    const MPI_Datatype received[RANKS] = {exchange->received[0].type, exchange->received[1].type};
    MPI_Alltoallw(exchange->source, ones, zeros, sent, exchange->target, ones, zeros, received, MPI_COMM_WORLD);
}

void time_transpose(int order)
{
    int rows = order / RANKS;
    Exchange exchange = {.parts = RANKS};
    for (int rank = 0; rank < RANKS; rank++) {
        exchange.sent[rank] = box_layout((Box){{1, rows, order}, {1, rows, rows}, {0, 0, rank * rows}});
        exchange.received[rank] = columns_layout(rows, order, rank * rows, rows);
    }
    allocate_buffers(&exchange);
    unsigned char *expected = allocate_zeroed(exchange.received[0].span, 1);
    for (int sender = 0; sender < RANKS; sender++)
        expect_part(&exchange, sender, exchange.sent[exchange.rank], exchange.received[sender], expected);
    measure("MPI_Alltoallw transpose", exchange.sent[0].span, transpose, &exchange);
    verify_and_free_buffers(&exchange, expected);
    free_layouts(&exchange);
}
