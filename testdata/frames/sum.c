#include "bits.h"

/* Nothing calls this, so the linker drops it. */
unsigned dropped(unsigned count)
{
    return mix(mix(port, count), mix(count, port)) * mix(port, port);
}

unsigned checksum(unsigned count)
{
    unsigned hash = 0;
    while (count--)
        hash = mix(hash, port);
    return hash;
}
