//! What a function's name says of its part in handling exceptions. This settles only what neither
//! registers nor a vector table can.

use crate::program::names::origin;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It handles system calls or faults.
    Synchronous,
    /// It runs only in interrupts.
    Handler,
    /// It finds an interrupt's handler in a table, and calls it.
    Dispatcher,
    /// It waits for a task to become ready.
    Scheduler,
}

const DISPATCHERS: [&str; 12] = [
    // NuttX.
    "irq_dispatch",
    "arm_doirq",
    "arm64_doirq",
    "riscv_doirq",
    "xtensa_irq_dispatch",
    "exception_direct",
    // Zephyr and FreeRTOS.
    "_isr_wrapper",
    "FreeRTOS_IRQ_Handler",
    // Linux.
    "__handle_irq_event_percpu",
    "handle_percpu_devid_irq",
    "__do_softirq",
    "handle_softirqs",
];

/// The endings of the names of handlers, in lower case.
const SYNCHRONOUS: [&str; 18] = [
    "svc_handler",
    "svchandler",
    "svcall_handler",
    "_svcall",
    "_svc",
    "swi_handler",
    "_swint",
    "_syscall",
    "syscall_handler",
    "ecall_handler",
    "sync_handler",
    "_sync_exc",
    "fault_handler",
    "memmanage_handler",
    "hardfault",
    "memfault",
    "busfault",
    "usagefault",
];
const ASYNCHRONOUS: [&str; 9] = [
    "irqhandler",
    "irq_handler",
    "interrupt_handler",
    "tick_handler",
    "tickhandler",
    "pendsv_handler",
    "pendsvhandler",
    "nmi_handler",
    "_isr",
];
/// Functions that a task calls to set up a handler are named much like one.
const SETTING_UP: [&str; 7] = [
    "set", "register", "install", "attach", "connect", "enable", "in_isr",
];

/// Linux runs these only in an interrupt. The entries above them also run the scheduler, and that
/// time is the thread's own.
const IN_LINUX_INTERRUPT: [&str; 9] = [
    "__common_interrupt",
    "__sysvec_",
    "do_IRQ",
    "smp_apic_timer_interrupt",
    "do_interrupt_handler",
    "gic_handle_irq",
    "irq_enter",
    "irq_exit",
    "__irq_exit_rcu",
];

/// What the C libraries of Linux and Android have at the root of a stack.
const PROCESS_ROOTS: [&str; 5] = [
    "__libc_start",
    "__libc_init",
    "start_thread",
    "__start_thread",
    "libc_start_main",
];

/// Parts of the names of the C library's functions that block.
const BLOCKING: [&str; 14] = [
    "sleep", "wait", "poll", "select", "pause", "suspend", "futex", "join", "lock", "accept",
    "connect", "recv", "rcv", "read",
];

impl Role {
    pub fn of(symbol: &[u8]) -> Option<Self> {
        let name = origin(str::from_utf8(symbol).ok()?);
        let lower = name.to_ascii_lowercase();
        let ends_with_any = |endings: &[&str]| endings.iter().any(|it| lower.ends_with(it));
        // `Default_Handler` ends as the handlers of faults do.
        if lower.ends_with("default_handler") || SETTING_UP.iter().any(|it| lower.contains(it)) {
            None
        } else if DISPATCHERS.contains(&name) {
            Some(Self::Dispatcher)
        } else if name.starts_with("_tx_thread_schedule") {
            Some(Self::Scheduler)
        } else if ends_with_any(&ASYNCHRONOUS) {
            Some(Self::Handler)
        } else {
            ends_with_any(&SYNCHRONOUS).then_some(Self::Synchronous)
        }
    }
}

pub(super) fn is_in_linux_interrupt(symbol: &[u8]) -> bool {
    (IN_LINUX_INTERRUPT.iter()).any(|start| symbol.starts_with(start.as_bytes()))
}

pub(super) fn starts_a_process(symbol: &[u8]) -> bool {
    (PROCESS_ROOTS.iter()).any(|start| symbol.starts_with(start.as_bytes()))
}

/// `thread` and `clock` are taken out first, since they hold `read` and `lock`.
pub(super) fn may_block(symbol: &[u8]) -> bool {
    let name = String::from_utf8_lossy(symbol);
    let name = name.replace("thread", "").replace("clock", "");
    BLOCKING.iter().any(|part| name.contains(part))
}
