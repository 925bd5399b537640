/* A vibration monitor: it filters a sensor's signal, reports it and logs it. */
#include "firmware.h"

/* How often each job runs while one profile is taken. */
struct phase {
    const char *profile;
    unsigned calibrations, polls, reports, logs, idle_ticks;
};

static const struct phase steady = {"gmon.out", 20, 5000, 1250, 2500, 0};
static const struct phase timeline[] = {
    {"gmon.1", 9000, 60, 0, 0, 0},    {"gmon.2", 0, 900, 30, 100, 0},
    {"gmon.3", 0, 1300, 250, 300, 0}, {"gmon.4", 0, 150, 1100, 0, 0},
    {"gmon.5", 0, 80, 60, 12000, 0},  {"gmon.6", 0, 40, 10, 0, 200},
};

static int16_t block[BLOCK];
static volatile unsigned peaks, delivered, logged;

static void sample_task(unsigned polls)
{
    while (polls--)
        peaks += sensor_poll(block);
}

static void report_task(unsigned reports)
{
    while (reports--) {
        link_send(block, sizeof block);
        delivered += link_receive();
    }
}

static void log_task(unsigned logs)
{
    while (logs--)
        logged += log_compress(block);
}

static void run_tasks(const struct phase *phase)
{
    for (unsigned i = 0; i < phase->calibrations; i++)
        sensor_calibrate();
    for (int slice = 0; slice < 10; slice++) {
        sample_task(phase->polls / 10);
        report_task(phase->reports / 10);
        log_task(phase->logs / 10);
    }
    board_sleep(phase->idle_ticks);
}

int main(void)
{
    size_t size;

    console_print("vibration monitor 1.0\nnsh> gprof start\nnsh> monitor\n");
    profiler_start();
    run_tasks(&steady);
    const uint8_t *gmon = profiler_dump(&size);
    host_write_file(steady.profile, gmon, size);
    console_print(delivered == steady.reports ? "monitor: link ok\n" : "monitor: packets lost\n");
    console_print("nsh> gprof dump\nnsh> hexdump /data/gmon.out\n");
    console_hexdump("/data/gmon.out", gmon, size);
    console_print("nsh> monitor\n");

    for (size_t i = 0; i < sizeof timeline / sizeof *timeline; i++) {
        profiler_start();
        run_tasks(&timeline[i]);
        gmon = profiler_dump(&size);
        host_write_file(timeline[i].profile, gmon, size);
    }
    console_print("monitor: done\nnsh> ");
    return 0;
}
