#ifndef TIMING_H
#define TIMING_H

#include <stddef.h>

/* Times `operation` on all ranks together and prints "name, tab, bytes, tab, best seconds a call".
 * Returns how often it was called, which is the same on every rank. */
long measure(const char *name, size_t bytes, void (*operation)(void *), void *state);

#endif
