/* Each case times one operation on two ranks, then verifies what the operation left behind. */
#ifndef CASES_H
#define CASES_H

#include "layout.h"

enum { RANKS = 2 };

/* These two free the layout. */
void time_pack(const char *name, Layout layout);
void time_ping_pong(const char *name, Layout layout);

void time_halo_exchange(int edge);
void time_transpose(int order);
/* The element is MPI_INT or MPI_DOUBLE. */
void time_accumulate(const char *name, MPI_Datatype element, size_t bytes);
void time_particle_steps(int particles);
void time_hdf5_write(int edge);

#endif
