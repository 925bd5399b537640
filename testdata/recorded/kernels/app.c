/* A controller with a priority inversion. Each cycle takes 100 ticks:

     0  logger takes bus_lock, and has 20 ticks of work to do with it
     5  control wakes, and waits for bus_lock
    10  radio preempts logger for 30 ticks, and so holds up control
    25  watchdog preempts radio for 2 ticks
    52  logger gives bus_lock to control, which works for 10 ticks
    70  parser works for 4 ticks, and the rest is idle */
#include "scheduler.h"

/* Keeps the core busy until this task has had so many more ticks. */
#define WORK(count) for (uint32_t end = current->worked + count; current->worked < end;)
/* Takes so many bytes of the stack, and writes to the lowest. */
#define BUFFER(size) volatile char buffer[size]; buffer[0] = 0; (void)buffer

void read_sensor(void) {
    take(BUS_LOCK);
    WORK(2);
    give(BUS_LOCK);
}

void update_motor(void) { WORK(8); }

void control_task(void) {
    for (;;) {
        sleep_until(5);
        read_sensor();
        update_motor();
    }
}

void write_flash(void) {
    take(BUS_LOCK); GROW_FRAME
    WORK(20);
    give(BUS_LOCK);
}

void logger_task(void) {
    for (;;) {
        sleep_until(0);
        write_flash();
    }
}

void decode(void) { WORK(30); }

void radio_task(void) {
    for (;;) {
        sleep_until(10);
        decode();
    }
}

void parse_field(void) { BUFFER(600); WORK(4); }
void parse_header(void) { BUFFER(400); parse_field(); }
void parse_message(void) { BUFFER(200); parse_header(); }

void parser_task(void) {
    for (;;) {
        sleep_until(70);
        parse_message();
    }
}

void check_health(void) { BUFFER(896); WORK(2); }

void watchdog_task(void) {
    for (;;) {
        sleep_until(25);
        check_health();
    }
}

/* These two sleep with the same stack pointer. */
void led_on(void) { sleep_until(50); }
void led_off(void) { sleep_until(0); }

void blinker_task(void) {
    for (;;) {
        led_on();
        led_off();
    }
}

void wait_for_update(void) { take(UPDATE_READY); }

void updater_task(void) {
    for (;;) wait_for_update();
}

/* The tick's interrupt calls this. */
void sample_adc(void) {
    BUFFER(160);
    for (int i = 0; i < 1000; i++) buffer[i & 127]++;
}

void create_tasks(void) {
    create("logger", logger_task, 1, 1024);
    create("radio", radio_task, 3, 1024);
    create("control", control_task, 4, 1024);
    create("watchdog", watchdog_task, 5, 1024);
    create("updater", updater_task, 1, 512);
    create("parser", parser_task, 2, 2048);
    create("blinker", blinker_task, 5, 512);
}
