/* Loops and branches whose blocks run very different numbers of times. */

static unsigned collatz_steps(unsigned long n)
{
    unsigned steps = 0;
    for (; n != 1; steps++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
}

unsigned count_primes(unsigned limit)
{
    unsigned primes = 0;
    for (unsigned n = 2; n < limit; n++) {
        unsigned divisor = 2;
        while (divisor * divisor <= n && n % divisor != 0)
            divisor++;
        if (divisor * divisor > n)
            primes++;
    }
    return primes;
}

int never_called(int status)
{
    return status + 1;
}

int main(void)
{
    unsigned longest = 0;
    for (unsigned n = 1; n < 200000; n++) {
        unsigned steps = collatz_steps(n);
        if (steps > longest)
            longest = steps;
    }
    if (count_primes(1000000) != 78498)
        return never_called(longest);
    return 0;
}
