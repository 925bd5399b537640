/* Compiled without -ffunction-sections. */
#include "firmware.h"

APART unsigned legacy_mix(unsigned value) {
    return value ^ value >> 3;
}

unsigned legacy_sum(unsigned value) {
    CHURN(value, 250);
    return value;
}
