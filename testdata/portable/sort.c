#include "sort.h"

__attribute__((noinline)) static int partition(unsigned *items, int count)
{
    int low = 0;
    for (int i = 0; i < count - 1; i++)
        if (items[i] < items[count - 1])
            swap(&items[i], &items[low++]);
    swap(&items[low], &items[count - 1]);
    return low;
}

__attribute__((noinline)) static void insertion_sort(unsigned *items, int count)
{
    for (int i = 1; i < count; i++)
        for (int j = i; j > 0 && items[j] < items[j - 1]; j--)
            swap(&items[j], &items[j - 1]);
}

/* Sorts upwards, then turns the items round if `before` wants the other order. */
void quicksort(unsigned *items, int count, order before)
{
    if (count < 64) {
        insertion_sort(items, count);
    } else {
        int pivot = partition(items, count);
        quicksort(items, pivot, 0);
        quicksort(items + pivot + 1, count - pivot - 1, 0);
    }
    if (before && before(items[count - 1], items[0]))
        for (int i = 0; i < count / 2; i++)
            swap(&items[i], &items[count - 1 - i]);
}
