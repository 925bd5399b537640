/* Firmware with one of each kind of function that is hard to move into fast memory. */
#pragma once
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define APART __attribute__((noinline))
/* Takes time in proportion to `count`. */
#define CHURN(value, count) \
    for (unsigned turn = 0; turn < (count); turn++) value = value * 33 + (value >> 7) + turn

void *memcpy(void *to, const void *from, size_t size);
unsigned divide(unsigned value);
unsigned filter(unsigned value);
unsigned encode(unsigned value);
unsigned legacy_sum(unsigned value);
unsigned legacy_mix(unsigned value);
unsigned shapes(unsigned value);
unsigned größe(unsigned value);

#ifdef __cplusplus
}
#endif
