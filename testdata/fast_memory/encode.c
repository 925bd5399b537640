#include "firmware.h"

APART static unsigned step(unsigned value) {
    return legacy_mix(value) ^ legacy_mix(value + 1);
}

__attribute__((cold)) APART static unsigned recover(unsigned value) {
    CHURN(value, 80);
    return value;
}

__attribute__((aligned(32))) unsigned encode(unsigned value) {
    CHURN(value, 400);
    return step(recover(value)) + divide(value);
}
