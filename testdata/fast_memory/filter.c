#include "firmware.h"

/* encode.c has a function of this name too. */
APART static unsigned step(unsigned value) {
    CHURN(value, 600);
    return value;
}

/* GCC makes a clone of it for the one count. */
APART static unsigned smooth(unsigned value, unsigned count) {
    CHURN(value, count);
    return value;
}

static inline unsigned clamp(unsigned value) {
    CHURN(value, 900);
    return value;
}

/* Its section is not named after the alias, which is the only name that others know. */
__attribute__((hot)) static unsigned default_filter(unsigned value) {
    return clamp(smooth(step(value), 300));
}

unsigned filter(unsigned value) __attribute__((hot, weak, alias("default_filter")));
