/* Spends its time in the C library and in the compiler's own. Each function here is a part of the
   work, and main calls them all in turn. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PART __attribute__((noinline))

volatile unsigned number = 77;
volatile long long wide = -0x123456789abcdef;
volatile float single = 1.5f;
volatile double real = 2.25, zero;
static char text[200], copy[200];

PART void strings(void) {
    unsigned length = 150 + number % 40;
    memset(text, 'a', length);
    text[length] = 0;
    memcpy(copy, text + number % 4, length);
    memmove(copy + 1, copy, length / 2);
    strcpy(copy + number % 2, text);
    number += strlen(text) + strcmp(text, copy) + memcmp(text, copy, length) + !strchr(text, 'b');
}

PART void integers(void) {
    for (int round = 0; round < 3; round++) {
        int divisor = (number & 0xff) + 3;
        number += wide / divisor + wide % divisor + (unsigned long long)wide / (number | 0x40000001);
        number += number / divisor + -(int)(number >> 1) % divisor + (wide >> (number & 63)) * wide;
        number += __builtin_clz(number | 1) + __builtin_popcount(number);
    }
}

PART void floats(void) {
    single = single * 0.5f + 1.25f / single - (float)(number & 1);
    single = fabsf(single) + 1;
    real = real * 0.5 + 1.25 / real + real * zero + zero / real + single + (double)wide * 1e-30;
    number += (real < single) + (real == 3) + (int)real + (long long)single;
}

PART void mathematics(void) {
    number += sin(real) + sqrt(real) + powf(single, 1.5f);
}

PART int compare(const void *a, const void *b) {
    return *(const int *)a % 7 - *(const int *)b % 7;
}

PART void sorting(void) {
    int values[12];
    for (int index = 0; index < 12; index++) values[index] = (number * index) >> 4;
    qsort(values, 12, sizeof *values, compare);
    number += values[3];
}

PART int print(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(copy, sizeof copy, format, arguments);
    va_end(arguments);
    return length;
}

PART void printing(void) {
    number += print("%u %8s %x %.3f", number, "text", number, real);
    number += strtol(copy, 0, 10);
}

PART void leap(jmp_buf place) {
    longjmp(place, 1);
}

PART void leaping(void) {
    jmp_buf place;
    if (!setjmp(place)) leap(place);
}

PART void fill(volatile char *bytes) {
    *bytes = number;
}

PART void large_frame(void) {
    volatile char bytes[5000];
    fill(bytes);
    number += *bytes;
}

PART void varying_frame(void) {
    volatile char bytes[8 + number % 32];
    fill(bytes);
    number += *bytes;
}

PART void choose(unsigned choice) {
    switch (choice) {
    case 0: number += 3; break;
    case 1: large_frame(); break;
    case 2: number ^= 0x55; break;
    case 3: varying_frame(); number++; break;
    case 4: number *= 5; break;
    case 5: leaping(); number--; break;
    case 6: number -= 9; break;
    }
}

PART void choosing(void) {
    for (unsigned choice = 0; choice < 32; choice++) choose(choice % 8);
}

int main(void) {
    for (;;) {
        strings();
        integers();
        floats();
        mathematics();
        sorting();
        printing();
        choosing();
    }
}
