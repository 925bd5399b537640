#include "firmware.h"

struct Shape {
    APART explicit Shape(unsigned seed);
    unsigned area;
};

Shape::Shape(unsigned seed) {
    CHURN(seed, 200);
    area = seed;
}

template <unsigned COUNT> APART unsigned scale(unsigned value) {
    CHURN(value, COUNT);
    return value;
}

unsigned shapes(unsigned value) {
    return scale<150>(Shape(value).area);
}
