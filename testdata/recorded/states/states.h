/* For ever, divides each two ticks of a timer: 20% to its interrupt, 40% to compute, 15% to a system
   call and 25% to sleep. One interrupt of the two falls on compute, and the other on the sleep. */
void work(void);

/* Each platform calls these from the timer's interrupt and from a system call. */
void on_tick(void);
void on_call(void);

/* And each has these. The first gives the hundredths of a tick since the latest one. */
unsigned elapsed(void);
void call_kernel(void);
void rest(void);
