/* Counts a call that is about to be made, or has just been. */
void tally(const char *caller, const char *callee);

#define CALL(callee, ...) (tally(__func__, #callee), callee(__VA_ARGS__))
#define NOINLINE __attribute__((noinline))

/* counted.c, built with -pg */
void leaf_a(void), leaf_b(void), leaf_c(void), leaf_d(void);
void work(unsigned steps);
void finish(void) __attribute__((noreturn));

/* plain.c, built without */
void relay_a(void), relay_b(void), relay_c(void), relay_d(void);
void for_each(void (*visit)(unsigned), const char *name, unsigned count);
void shut_down(void) __attribute__((noreturn));
void print_tallies(void);
