/* A libcuda.so.1 that calls all memory the device's. */
#include <stdint.h>

int cuPointerGetAttribute(unsigned *value, int attribute, uintptr_t address)
{
    enum { MEMORY_TYPE = 2, DEVICE = 2 };
    (void)address;
    *value = DEVICE;
    return attribute != MEMORY_TYPE;
}
