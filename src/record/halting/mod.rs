//! Samples stacks: stop, read, resume, and again.
//!
//! Most of a halt is the server's own work; OpenOCD, for example, reads every register. rgprof adds one
//! read for the stack, one for the running task, and one for each needed register that the server did
//! not send. Deep stacks and further threads take more packets. The first halts also compare the code
//! with the image, and the halt that first meets a library lasts while its file is opened.

mod cost;
mod depths;
mod marks;
mod owners;
mod roster;
mod stack_memory;
mod stacks;
mod stopwatch;
mod survey;
mod thread;
mod walk;

use std::time::{Duration, Instant};

use super::Prepared;
use super::fault::{Fault, LONGEST_DEAFNESS};
use super::pace::Pace;
use super::remote::{Board, Client, Control, Description, Stop, debug_registers};
use super::run::Run;
use cost::HaltTime;
use stacks::StackReader;
use stopwatch::Stopwatch;

const USUAL_RATE: f64 = 100.0;
const EMPTY_RUNS: usize = 3;
/// At a chosen rate a run can be shorter than a halt, so the server must be measured more exactly.
const EMPTY_RUNS_AT_CHOSEN_RATE: usize = 8;

struct Halting<'a> {
    control: &'a mut dyn Control,
    stacks: StackReader,
    pace: Pace,
    stopwatch: Stopwatch,
    cost: HaltTime,
}

/// How a run of the target ended.
struct RunEnd {
    ran: Duration,
    /// `None` if the debug port was deaf. It answers again when the core wakes, so a sample from
    /// that moment would not be a fair one.
    stops: Option<Vec<Stop>>,
}

/// Takes over a target that has been halted since it was `connected` to, and ends in a halt.
pub(super) fn sample(
    run: &mut Run,
    control: &mut dyn Control,
    description: Description,
    prepared: Prepared,
    connected: Instant,
) -> Result<(), Fault> {
    let mut halting = Halting {
        stacks: StackReader::new(prepared, description, control, run),
        control,
        pace: Pace::new(run.settings.frequency, USUAL_RATE),
        stopwatch: Stopwatch::default(),
        cost: HaltTime::default(),
    };
    let outcome = (halting.calibrate(run, connected)).and_then(|()| halting.repeat(run));
    let cost = (halting.cost).finding(run.collector.time(), halting.pace.is_slowed());
    run.collector.findings = halting.stacks.findings(run.modules);
    run.collector.findings.push(cost);
    outcome
}

impl Halting<'_> {
    /// Measures what a probe takes to resume and to stop. An emulator and a process do both at once.
    fn calibrate(&mut self, run: &mut Run, connected: Instant) -> Result<(), Fault> {
        let client = &mut *run.client;
        let Some(board) = self.control.as_board().filter(|_| !client.is_qemu()) else {
            self.cost.connecting = connected.elapsed();
            return Ok(());
        };
        self.cost.is_avoidable = board.obstacle(client)?.is_none();
        let transfer = debug_registers::transfer_time(client)?;
        self.cost.connecting = connected.elapsed();
        let mut empty_runs = Vec::new();
        let count = (run.settings.frequency).map_or(EMPTY_RUNS, |_| EMPTY_RUNS_AT_CHOSEN_RATE);
        for _ in 0..count {
            let start = Instant::now();
            match board.run_empty(client) {
                Ok(length) => empty_runs.extend(length),
                Err(Fault::Deaf) => drop(recover(board, client)?),
                Err(fault) => return Err(fault),
            }
            let halted = start.elapsed().saturating_sub(transfer);
            self.pace.note_halt(halted);
            self.cost.add(halted);
        }
        self.stopwatch = Stopwatch::calibrated(&empty_runs, transfer);
        Ok(())
    }

    fn repeat(&mut self, run: &mut Run) -> Result<(), Fault> {
        loop {
            let resumed = Instant::now();
            self.control.resume(run.client)?;
            let left = run.time_left();
            // A recording goes on past its duration until it has the marks that were asked for.
            let planned = match self.stacks.owners.lacks_marks() && !run.must_end() {
                true => self.pace.interval(),
                false => self.pace.interval_within(left),
            };
            run.attend(planned, Some(self.cost.share(run.collector.time())));

            let RunEnd { ran, stops } = self.let_run(run, resumed, planned)?;
            let is_timely = self.pace.note_run(ran, planned);
            let is_over = planned >= left || run.time_left().is_zero();
            let is_last = is_over && (run.must_end() || !self.stacks.owners.lacks_marks());
            if is_last && run.collector.samples() == 0 {
                self.stacks.put_off_no_more();
            }
            match stops.filter(|_| is_timely) {
                Some(stops) => self.stacks.take(run, &stops, ran.as_secs_f64())?,
                None => run.collector.skip(ran.as_secs_f64()),
            }
            self.stacks.survey(run, is_last)?;
            if is_last {
                run.collector.take_last_look(run.client, run.modules)?;
            }
            let halted = resumed.elapsed().saturating_sub(ran);
            self.pace.note_halt(halted);
            self.cost.add(halted);
            if is_last {
                return Ok(());
            }
        }
    }

    /// Stops the target after it has run for about the time that is `planned`.
    fn let_run(
        &mut self,
        run: &mut Run,
        resumed: Instant,
        planned: Duration,
    ) -> Result<RunEnd, Fault> {
        let length = planned.saturating_add(self.stopwatch.lag());
        let waited = run.wait(resumed, length, |client| self.control.poll(client));
        let (asked, overslept) = (Instant::now(), run.client.overslept());
        match waited.and_then(|()| self.control.halt(run.client)) {
            Ok(halt) => {
                let paused = run.client.overslept() - overslept;
                let delay = (halt.reported - asked).saturating_sub(paused);
                Ok(RunEnd {
                    ran: self.stopwatch.ran(asked - resumed, delay),
                    stops: Some(halt.stops),
                })
            }
            Err(Fault::Deaf) => Ok(RunEnd {
                ran: recover(self.control.as_board().ok_or(Fault::Deaf)?, run.client)? - resumed,
                stops: None,
            }),
            Err(fault) => Err(fault),
        }
    }
}

/// Halts the target as soon as its debug port answers again, and tells when that was.
fn recover(board: &mut Board, client: &mut Client) -> Result<Instant, Fault> {
    let deadline = Instant::now() + LONGEST_DEAFNESS;
    while Instant::now() < deadline {
        match board.recover(client) {
            Err(Fault::Deaf) => {}
            recovered => return recovered.map(|()| Instant::now()),
        }
    }
    Err(Fault::Deaf)
}
