/* Two functions of the same code: left() is called once, and right() 99 times. */
#include "work.h"

KEPT void left(void) { BURN(3000000); }

KEPT void right(void) { BURN(3000000); }

int main(void) {
    left();
    for (int i = 0; i < 99; i++) right();
    return 0;
}
