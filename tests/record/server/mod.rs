//! A GDB server for a 32-bit ARM or RISC-V, with the habits that real servers' sources show.

mod monitor;
mod requests;
mod session;

use std::net::{TcpListener, TcpStream};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::target::Target;
use session::Session;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Habits {
    /// Acknowledgements, a stop that nobody asked for, and a description in two files.
    Qemu,
    /// Console output, `psp` only on request, and a target that stays halted when it is left.
    OpenOcd,
    /// Registers in the stop reply, others by a monitor command, and a wait for the target to stop.
    PyOcd,
    /// Names in capitals, run lengths, no bare `c`, and an end if it is hung up on.
    ProbeRs,
    /// A look for an interrupt only every 100 ms, and monitor commands that act at once.
    StUtil,
    /// No target until it has scanned and attached.
    BlackMagic,
    /// `monitor go`, and no name.
    JLink,
    /// Cores only in a document, and a bare `c` that resumes only one of them.
    Renode,
    /// `OK` for `c`.
    Nuttx,
    /// No description, and a line that damages every seventh packet.
    Bare,
    /// Two threads of a process, in non-stop mode. The second gets a signal at the third halt.
    Gdbserver,
}

#[derive(Clone)]
pub struct Server {
    pub habits: Habits,
    pub target: Target,
    /// Answers to `qXfer`, by their kind.
    pub documents: Vec<(&'static str, Vec<u8>)>,
    /// Replies that take the place of the usual ones, by how their requests begin.
    pub overrides: Vec<(String, String)>,
    /// Instead of the halt with this number, these bytes are sent.
    pub mishap: Option<(usize, Vec<u8>)>,
    /// While the target runs, its debug port does not answer the requests with these numbers.
    pub deaf: Range<usize>,
    /// From the halt with this number on, each reply takes so long.
    pub slowness: Option<(usize, Duration)>,
    /// Is called at each halt, and for each sample of a running core.
    pub change: fn(&mut Target),
    /// The flag is set at the halt with this number.
    pub alarm: Option<(usize, Arc<AtomicBool>)>,
}

/// What the client did.
#[derive(Default)]
pub struct Log {
    /// A monitor command is given as `monitor TEXT`.
    pub requests: Vec<String>,
    pub halts: usize,
    pub ran: Duration,
    pub is_running: bool,
    /// The most requests that were waiting at once.
    pub in_flight: usize,
}

pub fn packet(body: impl AsRef<[u8]>) -> Vec<u8> {
    let sum = (body.as_ref().iter()).fold(0_u8, |sum, byte| sum.wrapping_add(*byte));
    [b"$", body.as_ref(), format!("#{sum:02x}").as_bytes()].concat()
}

/// Gives the address to connect to.
pub fn listen<T: Send + 'static>(
    serve: impl FnOnce(TcpStream) -> T + Send + 'static,
) -> (String, JoinHandle<T>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    (
        address,
        thread::spawn(move || serve(listener.accept().unwrap().0)),
    )
}

impl Server {
    pub fn new(habits: Habits, target: Target) -> Self {
        Self {
            habits,
            target,
            documents: Vec::new(),
            overrides: Vec::new(),
            mishap: None,
            deaf: 0..0,
            slowness: None,
            change: |_| (),
            alarm: None,
        }
    }

    pub fn answering(mut self, request: &str, reply: &str) -> Self {
        self.overrides.push((request.into(), reply.into()));
        self
    }

    pub fn start(self) -> (String, JoinHandle<Log>) {
        listen(|stream| {
            stream.set_nodelay(self.habits != Habits::StUtil).unwrap();
            Session::serve(self, stream.try_clone().unwrap(), stream)
        })
    }

    /// Gives the path of a pseudo-terminal.
    #[cfg(target_os = "linux")]
    pub fn start_on_serial_port(self) -> (String, JoinHandle<Log>) {
        let (ours, path) = crate::support::terminal::open();
        let serve = move || Session::serve(self, ours.try_clone().unwrap(), ours);
        (path, thread::spawn(serve))
    }
}
