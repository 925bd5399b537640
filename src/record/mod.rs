//! Samples the stacks of a target through its GDB server: stop, read, resume, and again.

mod cost;
mod fault;
#[cfg(any(test, feature = "fuzzing"))]
pub mod fuzzing;
mod halted;
mod hottest;
mod image_check;
mod kernel;
mod loaded;
mod map;
mod remote;
mod sampler;
mod tasks;
mod variables;
mod work;

use std::io;
use std::net::{TcpStream, ToSocketAddrs};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use crate::base::error::{Error, ErrorKind};
use crate::modules::Modules;
use crate::recording::Recording;
use crate::recording::save::RecordingPart;
use cost::HaltTime;
use fault::Fault;
use hottest::Hottest;
use remote::{Client, Control, PATIENCE, Wire};
use sampler::{Prepared, Sampler};
use work::Counter;

/// How soon a Ctrl-C, or news from the running target, is noticed.
const ALERTNESS: Duration = Duration::from_millis(20);
const BETWEEN_REPORTS: Duration = Duration::from_millis(250);

const BETWEEN_PARTS: Duration = Duration::from_millis(500);

/// Is handed the samples as they come, to keep them safe.
pub(crate) type Keeper<'k> = dyn FnMut(&RecordingPart<'_>, &Modules) + 'k;

pub(crate) struct Settings<'a> {
    /// `HOST:PORT`.
    pub address: &'a str,
    pub duration: Option<Duration>,
    /// Samples for each second that the target runs.
    pub frequency: f64,
    /// The variable in which the target counts its work.
    pub work: Option<&'a str>,
    /// Go on although the image is another build than the target's.
    pub force: bool,
    /// Ends the recording when it is set.
    pub is_cancelled: &'a AtomicBool,
    /// Is told a few times a second how it goes.
    pub watcher: Option<&'a dyn Fn(Progress)>,
}

pub(crate) struct Progress {
    pub samples: u64,
    /// Names with their shares of the time, the greatest first.
    pub hottest: Vec<(String, f64)>,
}

/// Gives the samples with the error that ended the run, if one did. Without a sample there is only
/// the error. Either way the target is left running. Its libraries are added to `modules`.
pub(crate) fn record(
    settings: &Settings<'_>,
    modules: &mut Modules,
    keep: &mut Keeper<'_>,
) -> Result<(Recording, Option<Error>), Error> {
    record_over(
        || Ok(Box::new(connect(settings.address)?)),
        settings,
        modules,
        keep,
    )
}

fn record_over(
    connect: impl FnOnce() -> Result<Box<dyn Wire>, Error>,
    settings: &Settings<'_>,
    modules: &mut Modules,
    keep: &mut Keeper<'_>,
) -> Result<(Recording, Option<Error>), Error> {
    let address = settings.address;
    // Connecting halts the target, so what needs only the image comes first.
    let counter = modules.main_image().zip(settings.work);
    let counter = counter.map(|(image, symbol)| Counter::find(image, symbol));
    let prepared = Prepared::new(modules, counter.transpose()?).ok_or_else(|| {
        let cure = "name the ELF file that the target runs";
        Error::new(ErrorKind::Usage, "--record", "there is no image", cure)
    })?;
    let mut client = Client::greet(connect()?).map_err(|it| it.into_error(address))?;
    let mut session = Attachment {
        control: Control::new(&client),
        client: &mut client,
        settings,
        cost: HaltTime::default(),
    };
    let (sampler, outcome) = match session.attach(prepared, modules) {
        Ok(mut sampler) => {
            let outcome = session.sample(&mut sampler, modules, keep);
            (Some(sampler), outcome)
        }
        Err(fault) => (None, Err(fault)),
    };
    let error = session.end(outcome).err().map(|it| it.into_error(address));
    match sampler.filter(|sampler| sampler.samples() > 0) {
        Some(sampler) => {
            let mut recording = sampler.finish(modules);
            recording.name = address.to_owned();
            recording.findings.push(session.cost.finding());
            Ok((recording, error))
        }
        None => Err(error.unwrap_or_else(|| {
            let cause = "the recording ended before its first sample";
            Error::new(ErrorKind::Target, address, cause, "let it run for longer")
        })),
    }
}

fn connect(address: &str) -> Result<TcpStream, Error> {
    let failed = |cause: String, cure| Error::new(ErrorKind::Target, address, cause, cure);
    // As in GDB, the host may be left out.
    let whole = match address.starts_with(':') {
        true => format!("localhost{address}"),
        false => address.to_owned(),
    };
    let sockets = whole.to_socket_addrs().map_err(|error| {
        let cure = "give the server's HOST:PORT, such as localhost:3333";
        failed(format!("this is no address ({error})"), cure)
    })?;
    let open = |socket| {
        let stream = TcpStream::connect_timeout(&socket, PATIENCE)?;
        // Small packets would wait on TCP's timers while the target stands still.
        stream.set_nodelay(true)?;
        stream.set_write_timeout(Some(PATIENCE))?;
        Ok(stream)
    };
    let none = Err(io::Error::from(io::ErrorKind::NotFound));
    let stream = sockets.fold(none, |stream, socket| stream.or_else(|_| open(socket)));
    stream.map_err(|error| {
        let cure = "start the GDB server, and give the port that it prints";
        failed(format!("could not connect ({})", error.kind()), cure)
    })
}

struct Attachment<'a> {
    client: &'a mut Client,
    control: Control,
    settings: &'a Settings<'a>,
    cost: HaltTime,
}

impl Attachment<'_> {
    fn attach(&mut self, prepared: Prepared, modules: &Modules) -> Result<Sampler, Fault> {
        self.control.attach(self.client)?;
        Sampler::new(prepared, self.client, self.control.has_threads(), modules)
    }

    fn sample(
        &mut self,
        sampler: &mut Sampler,
        modules: &mut Modules,
        keep: &mut Keeper<'_>,
    ) -> Result<(), Fault> {
        let Settings {
            duration, watcher, ..
        } = *self.settings;
        let (mut random, mut hottest) = (fastrand::Rng::new(), Hottest::default());
        let (started, mut reported) = (Instant::now(), Instant::now());
        let mut saved: Option<Instant> = None;
        let mut resumed = self.resume()?;
        loop {
            // A fixed interval would miss work that keeps in step with it.
            let seconds = (0.5 + random.f64()) / self.settings.frequency;
            let interval = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
            let is_due = |saved: Instant| saved.elapsed().saturating_add(interval) >= BETWEEN_PARTS;
            if sampler.samples() > 0 && saved.is_none_or(is_due) {
                sampler.save_part(modules, keep);
                saved = Some(Instant::now());
            }
            let left = match duration {
                // No more samples could be of use.
                _ if sampler.has_wrong_image() && !self.settings.force => Duration::ZERO,
                Some(duration) => duration.saturating_sub(resumed - started),
                None => Duration::MAX,
            };
            let is_last = !self.wait(resumed, interval.min(left))? || left <= interval;

            let interrupted = Instant::now();
            let stops = self.control.halt(self.client)?;
            let ran = interrupted - resumed;
            let time = self.cost.ran(ran);
            sampler.take(self.client, &stops, modules, ran.as_secs_f64(), time)?;
            if is_last {
                self.cost.halted(interrupted.elapsed());
                return sampler.take_last_look(self.client, modules);
            }
            resumed = self.resume()?;
            self.cost.halted(resumed - interrupted);

            if let Some(watcher) = watcher.filter(|_| reported.elapsed() >= BETWEEN_REPORTS) {
                watcher(Progress {
                    samples: sampler.samples(),
                    hottest: hottest.of(sampler.own_times(), modules),
                });
                reported = Instant::now();
            }
        }
    }

    /// Gives the time at which the request went out. It takes as long to arrive as the next
    /// interrupt will, so the target runs for the time between the two.
    fn resume(&mut self) -> Result<Instant, Fault> {
        let now = Instant::now();
        self.control.resume(self.client).map(|()| now)
    }

    /// Tells whether the whole time passed, with no request to end.
    fn wait(&mut self, since: Instant, length: Duration) -> Result<bool, Fault> {
        loop {
            // A socket's timeout would end on a tick of the host's clock, and undo the jitter.
            thread::sleep(length.saturating_sub(since.elapsed()).min(ALERTNESS));
            self.control.poll(self.client)?;
            let is_cancelled = self.settings.is_cancelled.load(Ordering::Relaxed);
            if is_cancelled || since.elapsed() >= length {
                return Ok(!is_cancelled);
            }
        }
    }

    fn end(&mut self, outcome: Result<(), Fault>) -> Result<(), Fault> {
        let outcome = outcome.map_err(|fault| Control::explain(self.client, fault));
        match &outcome {
            Err(fault) if fault.is_final() => outcome,
            Err(fault) => {
                self.client.lose_patience_after(fault);
                outcome.and(self.control.release(self.client))
            }
            Ok(()) => self.control.release(self.client),
        }
    }
}
