/* `hot` is linked at address 0, as in a Cortex-M7's ITCM. The linker drops the others, and moves
 * their debug information there too. Two of them are as long as `hot`. */
#include "bits.h"

volatile unsigned port;

void before(unsigned n) { while (n--) port = rotate(n, 3); }

__attribute__((section(".itcm"), noipa)) void hot(unsigned n)
{
    while (n--)
        port = rotate(n, 4);
}

void after(unsigned n) { while (n--) port = rotate(n, 5); }
void longer(unsigned n) { while (n--) port = mix(mix(n, port), port); }
void _start(void) { for (;;) hot(port); }
