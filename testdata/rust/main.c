#include <stdint.h>

uint64_t run_legacy(uint64_t rounds), run_v0(uint64_t rounds);

int main(void)
{
    return run_legacy(40000) == run_v0(70000);
}
