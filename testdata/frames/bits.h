extern volatile unsigned port;

static inline unsigned rotate(unsigned word, int by)
{
    port = word;
    return word << by | word >> (32 - by);
}

static inline unsigned mix(unsigned hash, unsigned word)
{
    hash = rotate(hash ^ word, 5) * 31;
    return hash + rotate(word, 13);
}

unsigned checksum(unsigned count);
unsigned dropped(unsigned count);
