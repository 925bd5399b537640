/* The only function that takes time. On Linux it is in a shared library. */
void leaf(unsigned rounds);

/* For ever, gives leaf's time to many_cheap, one_dear, descend and handle as 1 : 4 : 3 : 2. */
void work(void);

/* Each platform makes the first raise an exception or a signal, whose handler calls the second. */
void raise_exception(void);
void handle(void);
