// A shared library whose one leaf is reached by two ways.

namespace squash {

[[gnu::noipa]] unsigned mix(unsigned value, unsigned rounds) {
    // A variable on the stack gives this leaf a frame, so that frame pointers find its caller.
    volatile unsigned state[40] = {value};
    for (unsigned i = 0; i < rounds; i++) state[0] = state[0] * 31 + (state[0] >> 7) + i;
    return state[0];
}

[[gnu::noipa]] unsigned pack(unsigned value) { return mix(value, 30000) + 1; }

[[gnu::noipa]] unsigned check(unsigned value) { return mix(value, 10000) + 1; }

}  // namespace squash
