/* Recursive descent: parse_sum, parse_product and parse_atom form a cycle. */
#include "calc.h"

static const char *cursor;
static unsigned parse_sum(void);

/* main.c has a static function of this name too. */
static void reset(const char *text)
{
    cursor = text;
}

static unsigned add(unsigned a, unsigned b) { return a + b; }
static unsigned subtract(unsigned a, unsigned b) { return a - b; }

static unsigned power(unsigned base, unsigned exponent)
{
    if (exponent == 0)
        return 1;
    for (int i = 0; i < 900; i++)
        base = base * 5 + 1;
    return base * power(base, exponent - 1);
}

static unsigned parse_atom(void)
{
    if (*cursor++ != '(')
        return spin(cursor[-1], 500);
    unsigned value = parse_sum();
    cursor++;
    return value;
}

static unsigned parse_product(void)
{
    unsigned value = parse_atom();
    while (*cursor == '*' || *cursor == '^') {
        if (*cursor++ == '*')
            value *= parse_atom();
        else
            value = power(value, *cursor++ - '0');
    }
    return value;
}

static unsigned parse_sum(void)
{
    static unsigned (*const volatile operators[])(unsigned, unsigned) = {add, subtract};
    unsigned value = parse_product();
    for (int i = 0; i < 700; i++)
        value ^= value * 3 + i;
    while (*cursor == '+' || *cursor == '-') {
        int minus = *cursor++ == '-';
        value = operators[minus](value, parse_product());
    }
    return value;
}

unsigned evaluate(const char *text)
{
    reset(text);
    return parse_sum();
}
