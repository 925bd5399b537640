unsigned evaluate(const char *text);
unsigned spin(unsigned seed, unsigned steps);
