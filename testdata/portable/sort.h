typedef int (*order)(unsigned, unsigned);

void quicksort(unsigned *items, int count, order before);

static inline void swap(unsigned *a, unsigned *b)
{
    unsigned first = *a;
    *a = *b;
    *b = first;
}
