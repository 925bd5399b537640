//! Samples a target through its GDB server: by halting it and reading its stacks, or by watching
//! the program counter of a Cortex-M that runs on.

mod collector;
mod fault;
#[cfg(any(test, feature = "fuzzing"))]
pub mod fuzzing;
mod halting;
mod hottest;
mod image_check;
mod kernel;
mod loaded;
mod map;
mod memory;
mod pace;
mod remote;
mod reset;
mod run;
mod tasks;
mod variables;
mod watching;
mod work;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use crate::base::error::{Error, ErrorKind};
use crate::base::target::Target;
use crate::modules::{ModuleId, Modules};
use crate::recording::Recording;
use crate::recording::save::RecordingPart;
use crate::states::Classifier;
use crate::unwind::Unwinder;
use collector::Collector;
use fault::{Fault, Obstacle};
use kernel::{InterruptStack, Listing};
use remote::{Board, Client, Control, Description, Process, Wire, debug_registers};
use run::Run;
use tasks::Tasks;
use work::Counter;

/// Is handed the samples as they come, to keep them safe.
pub(crate) type Keeper<'k> = dyn FnMut(&RecordingPart<'_>, &Modules) + 'k;

pub(crate) struct Settings<'a> {
    /// `HOST:PORT`, or a serial port.
    pub address: &'a str,
    pub duration: Option<Duration>,
    /// Samples for each second that the target runs. Without it, a rate is chosen that does no harm.
    pub frequency: Option<f64>,
    pub no_halt: bool,
    /// Also sample the tasks that are not running.
    pub all_tasks: bool,
    /// Read the kernel's marks in the stacks, also where that lengthens the halts.
    pub stack_use: bool,
    /// The variable in which the target counts its work.
    pub work: Option<&'a str>,
    /// Go on although the image is another build than the target's.
    pub force: bool,
    /// Ends the recording when it is set.
    pub is_cancelled: &'a Arc<AtomicBool>,
    /// Is called often, and only while the target runs, so it may suspend this process.
    pub while_running: &'a dyn Fn(),
    /// Is told a few times a second how it goes.
    pub watcher: Option<&'a dyn Fn(Progress)>,
}

pub(crate) struct Progress {
    pub samples: u64,
    /// The share of the time for which the target stood still. `None` if it is not being halted.
    pub halted: Option<f64>,
    /// Names with their shares of the time, the greatest first.
    pub hottest: Vec<(String, f64)>,
}

/// What is worked out from the main image alone. Connecting halts the target, so this comes first.
struct Prepared {
    target: Target,
    unwinder: Unwinder,
    classifier: Classifier,
    tasks: Option<Tasks>,
    /// Only without a kernel, which knows its own stacks.
    main_stack: Option<InterruptStack>,
}

/// Gives the samples with the error that ended the run, if one did. Without a sample there is only
/// the error. The target is left running unless the error says otherwise. Its libraries are added
/// to `modules`.
pub(crate) fn record(
    settings: &Settings<'_>,
    modules: &mut Modules,
    keep: &mut Keeper<'_>,
) -> Result<(Recording, Option<Error>), Error> {
    record_over(|| remote::open(settings.address), settings, modules, keep)
}

fn record_over(
    connect: impl FnOnce() -> Result<Box<dyn Wire>, Error>,
    settings: &Settings<'_>,
    modules: &mut Modules,
    keep: &mut Keeper<'_>,
) -> Result<(Recording, Option<Error>), Error> {
    let address = settings.address;
    let (prepared, mut collector) = prepare(settings, modules)?;
    let greeted = Client::greet(connect()?, settings.is_cancelled.clone());
    let mut client = greeted.map_err(|fault| match fault {
        // What is no GDB server has halted nothing.
        Fault::Nonsense(_) => fault.into_error(address),
        _ => fault.into_error_of_halted(address),
    })?;
    let mut control: Box<dyn Control> = match client.has_process() {
        true => Box::new(Process::new(&client)),
        false => Box::new(Board::new()),
    };
    let run = Run::new(settings, &mut client, modules, &mut collector, keep);
    let outcome = sample(run, &mut *control, prepared);
    let error = leave(&mut client, &mut *control, outcome, address);
    if collector.samples() == 0 {
        return Err(error.unwrap_or_else(|| {
            let cause = "the recording ended before its first sample";
            Error::new(ErrorKind::Target, address, cause, "let it run for longer")
        }));
    }
    let mut recording = collector.finish(modules);
    recording.name = address.to_owned();
    Ok((recording, error))
}

fn prepare(settings: &Settings<'_>, modules: &Modules) -> Result<(Prepared, Collector), Error> {
    let image = modules.main_image().ok_or_else(|| {
        let cure = "pass the ELF file that the target runs";
        Error::new(ErrorKind::Usage, "--record", "no image was given", cure)
    })?;
    let counter = settings.work.map(|symbol| Counter::find(image, symbol));
    let collector = Collector::new(image, counter.transpose()?);
    let tasks = Tasks::of(image);
    let mut prepared = Prepared {
        target: image.target(),
        unwinder: Unwinder::new(image.machine(), image.target().order),
        classifier: Classifier::new(modules),
        main_stack: (tasks.is_none().then(|| InterruptStack::main(image))).flatten(),
        tasks,
    };
    prepared.classifier.prepare(modules);
    if !settings.no_halt {
        prepared.unwinder.prepare(ModuleId::MAIN, image);
    }
    Ok((prepared, collector))
}

fn sample(
    mut run: Run<'_, '_>,
    control: &mut dyn Control,
    prepared: Prepared,
) -> Result<(), Fault> {
    let connected = Instant::now();
    control.attach(run.client)?;
    // All threads of a process are sampled in any case.
    if run.settings.all_tasks && !run.client.has_process() {
        match prepared.tasks.as_ref().map(|it| it.kernel.facts().listing) {
            None => return Err(Fault::NoKernel),
            Some(Listing::Impossible(cure)) => return Err(Fault::NoTaskList(cure)),
            Some(_) => {}
        }
    }
    let image = run.modules.main_image().ok_or(Fault::NoProgramCounter)?;
    let description = Description::read(run.client, image)?;
    debug_registers::find(run.client, &description)?;
    run.collector.attach(run.client, run.modules)?;
    if !run.settings.no_halt {
        return halting::sample(&mut run, control, description, prepared, connected);
    }
    let board = (control.as_board()).ok_or(Fault::CannotWatch(Obstacle::Process))?;
    board.watch(run.client)?;
    watching::sample(
        &mut run,
        board.first_core(),
        &description,
        prepared,
        connected,
    )
}

/// Lets the target go, and gives the error that the recording ends with.
fn leave(
    client: &mut Client,
    control: &mut dyn Control,
    outcome: Result<(), Fault>,
    address: &str,
) -> Option<Error> {
    let fault = outcome.err().map(|it| Process::explain(client, it));
    match fault {
        Some(Fault::Closed) if !control.is_running() => {
            return Some(Fault::Closed.into_error_of_halted(address));
        }
        Some(fault) if fault.is_final() => return Some(fault.into_error(address)),
        _ => client.prepare_to_leave(fault.as_ref()),
    }
    // The user asked for this end, so it is no error by itself.
    let fault = fault.filter(|it| *it != Fault::Cancelled);
    match control.release(client) {
        Ok(()) => fault.map(|it| it.into_error(address)),
        Err(late) if matches!(late, Fault::Exited(_) | Fault::Killed(_)) => {
            Some(fault.unwrap_or(late).into_error(address))
        }
        Err(late) => Some(fault.unwrap_or(late).into_error_of_halted(address)),
    }
}
