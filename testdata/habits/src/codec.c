/* The shared library of library.c and plugin.c. */
#include "work.h"

void encode(void) { BURN(9000000); }
