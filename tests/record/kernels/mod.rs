//! Each kernel's reader, on snapshots of the firmware in `testdata/recorded/kernels`. What is
//! expected comes from its source, from the compiler and from GDB.

mod damage;
mod firmware;
mod names;
mod ports;
mod profile;
mod refusals;
mod rereading;
mod stack_use;
mod stored;
mod waits;

const KERNELS: [&str; 4] = ["freertos", "nuttx", "threadx", "zephyr"];

/// Every task of `app.c`, in the order of their names.
const TASKS: [&str; 7] = [
    "blinker", "control", "logger", "parser", "radio", "updater", "watchdog",
];

/// Where the other tasks are while `radio` holds up `control`.
const PATHS_IN_INVERSION: [&str; 6] = [
    "blinker: blinker_task > led_on > sleep_until > reschedule",
    "control: control_task > read_sensor > take > reschedule",
    "logger: logger_task > write_flash",
    "parser: parser_task > sleep_until > reschedule",
    "updater: updater_task > wait_for_update > take > reschedule",
    "watchdog: watchdog_task > sleep_until > reschedule",
];

const INVERSION: &str = "control blocked on bus_lock held by logger behind radio";
