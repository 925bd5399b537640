extern "C" {
#include "bits.h"
}

namespace ring {
template <typename Word> struct Buffer {
    Word words[8];
    Buffer() { each([](Word &word) { word = port; }); }
    template <typename Visit> void each(Visit visit);
};

template <typename Word>
template <typename Visit>
inline void Buffer<Word>::each(Visit visit)
{
    for (Word &word : words)
        visit(word);
}
}

unsigned checksum(unsigned count)
{
    ring::Buffer<unsigned> buffer;
    buffer.each([&](unsigned word) { count = mix(count, word); });
    return count;
}
