/* Eight threads make, first use and free types, and unpack interleaved layouts into one buffer. */

#include "check.h"

#include <pthread.h>

enum { THREADS = 8, ROUNDS = 300, ROWS = 64 };

static yaksa_type_t columns[ROUNDS];
static yaksa_info_t info;
static pthread_barrier_t start;
static unsigned char matrix[ROWS][THREADS];

static void *work(void *argument) {
    intptr_t me = (intptr_t) argument;
    yaksa_type_t mine[ROUNDS];
    unsigned char column[ROWS], back[ROWS];
    uintptr_t moved;
    OK(yaksa_init(info));
    REFUSED(yaksa_type_free(me + 1), "predefined");
    pthread_barrier_wait(&start);
    for (int round = 0; round < ROUNDS; round++) {
        mine[round] = MAKE(hindexed_block, 1, 1, LIST(me), columns[round]);
        memset(column, me + round, ROWS);
        OK(yaksa_unpack(column, ROWS, &matrix[0][me], 1, columns[round], 0, &moved, info, OP(REPLACE)));
        CHECK(PACK(matrix, 1, mine[round], 0, back, ROWS) == ROWS && !memcmp(back, column, ROWS));
        OK(yaksa_type_free(MAKE(dup, mine[round / 2])));
    }
    for (int round = 0; round < ROUNDS; round++)
        OK(yaksa_type_free(mine[round]));

    char own_failure[32];
    sprintf(own_failure, "type %d is", (int) me + 1);
    CHECK(strstr(dtpack_last_error(), own_failure));
    OK(yaksa_finalize());
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    OK(yaksa_info_create(&info));
    OK(yaksa_init(info));
    for (int round = 0; round < ROUNDS; round++)
        columns[round] = MAKE(vector, ROWS, 1, THREADS, T(BYTE));
    CHECK(!pthread_barrier_init(&start, NULL, THREADS));
    for (intptr_t i = 0; i < THREADS; i++)
        CHECK(!pthread_create(&threads[i], NULL, work, (void *) i));
    for (int i = 0; i < THREADS; i++)
        CHECK(!pthread_join(threads[i], NULL));
    for (int i = 0; i < ROWS * THREADS; i++)
        CHECK(matrix[i / THREADS][i % THREADS] == (unsigned char) (i % THREADS + ROUNDS - 1));
    OK(yaksa_info_free(info));
    OK(yaksa_finalize());
}
