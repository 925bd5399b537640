/* Waits for longer than it computes. */
#include <poll.h>
#include "work.h"

KEPT void await_reply(void) { poll(0, 0, 100); sink++; }

KEPT void digest(void) { BURN(20000000); }

int main(void) {
    for (int i = 0; i < 5; i++) { await_reply(); digest(); }
    return 0;
}
