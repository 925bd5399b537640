#include "bits.h"

volatile unsigned port;

__attribute__((noinline)) static void report(unsigned value)
{
    for (unsigned i = port; i; i--)
        port = mix(value, i);
}

void _start(void)
{
    for (;;) {
        unsigned sum = checksum(port);
        if (__builtin_expect(sum == 7, 0))
            report(rotate(sum, 3));
        report(checksum(sum));
    }
}
