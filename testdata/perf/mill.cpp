// Two named threads and a forked process, with time in a shared library and in a recursion.
// The argument is the number of rounds.

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

namespace squash {
unsigned pack(unsigned value);
unsigned check(unsigned value);
}  // namespace squash

static unsigned rounds;
static volatile unsigned sink;

template <unsigned Steps> [[gnu::noipa]] unsigned grind(unsigned value) {
    volatile unsigned state[40] = {value};
    for (unsigned i = 0; i < Steps; i++) state[0] = state[0] * 33 + (state[0] >> 5);
    return state[0];
}

[[gnu::noipa]] unsigned descend(unsigned depth) {
    if (depth == 0) return grind<2500>(sink);
    return descend(depth - 1) ^ descend(depth - 1);
}

[[gnu::noipa]] void *packer(void *) {
    pthread_setname_np(pthread_self(), "packer");
    for (unsigned i = 0; i < rounds; i++) sink = squash::pack(i);
    return nullptr;
}

[[gnu::noipa]] void *checker(void *) {
    pthread_setname_np(pthread_self(), "checker");
    for (unsigned i = 0; i < rounds; i++) sink = squash::check(i) + descend(3);
    return nullptr;
}

[[gnu::noipa]] void in_child() {
    for (unsigned i = 0; i < rounds; i++) sink = grind<15000>(i);
}

int main(int count, char **arguments) {
    rounds = count > 1 ? std::atoi(arguments[1]) : 1000;
    if (fork() == 0) {
        in_child();
        _exit(0);
    }
    pthread_t threads[2];
    pthread_create(&threads[0], nullptr, packer, nullptr);
    pthread_create(&threads[1], nullptr, checker, nullptr);
    for (pthread_t thread : threads) pthread_join(thread, nullptr);
    wait(nullptr);
}
