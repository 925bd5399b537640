//! The line to a server: a TCP connection or a serial port.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::path::Path;
use std::time::Duration;

use serial2::{SerialPort, Settings};

use super::PATIENCE;
use crate::base::error::{self, Error};

pub(in crate::record) trait Wire: Write {
    /// Waits at most `patience`, which may be zero, and gives `None` if nothing came.
    fn read_within(&mut self, into: &mut [u8], patience: Duration) -> io::Result<Option<usize>>;
}

/// `address` is `HOST:PORT`, or the path of a device.
pub(in crate::record) fn open(address: &str) -> Result<Box<dyn Wire>, Error> {
    let is_com_port = (address.to_ascii_uppercase().strip_prefix("COM"))
        .is_some_and(|number| number.parse::<u16>().is_ok());
    let is_path = address.starts_with(['/', '.', '\\']) || Path::new(address).exists();
    Ok(match is_com_port || is_path {
        true => Box::new(open_port(address)?),
        false => Box::new(connect(address)?),
    })
}

fn failed(address: &str, cause: String, cure: &str) -> Error {
    Error::new(error::ErrorKind::Target, address, cause, cure)
}

fn connect(address: &str) -> Result<TcpStream, Error> {
    // As in GDB, the host may be left out.
    let whole = match address.starts_with(':') {
        true => format!("localhost{address}"),
        false => address.to_owned(),
    };
    let sockets = whole.to_socket_addrs().map_err(|error| {
        let cure = "give the server's HOST:PORT, such as localhost:3333, or a serial port's path";
        failed(address, format!("this is no address ({error})"), cure)
    })?;
    let open = |socket| {
        let stream = TcpStream::connect_timeout(&socket, PATIENCE)?;
        // Small packets would wait on TCP's timers while the target stands still.
        stream.set_nodelay(true)?;
        stream.set_write_timeout(Some(PATIENCE))?;
        Ok(stream)
    };
    let none = Err(io::Error::from(ErrorKind::NotFound));
    let stream = sockets.fold(none, |stream, socket| stream.or_else(|_| open(socket)));
    stream.map_err(|error| {
        let cure = "start the GDB server, and give the port that it prints";
        failed(
            address,
            format!("could not connect ({})", error.kind()),
            cure,
        )
    })
}

/// The port keeps its speed. A file that is no terminal is refused before anything is written to it.
fn open_port(path: &str) -> Result<SerialPort, Error> {
    let open = || {
        let mut port = SerialPort::open(path, |mut settings: Settings| {
            settings.set_raw();
            Ok(settings)
        })?;
        // Two clients would each get parts of the other's replies. Windows admits only one anyway.
        #[cfg(unix)]
        rustix::fs::flock(&port, rustix::fs::FlockOperation::NonBlockingLockExclusive)?;
        // Black Magic answers only while this line is set. A pseudo-terminal does not have it.
        let _ = port.set_dtr(true);
        port.set_write_timeout(PATIENCE)?;
        port.discard_input_buffer()?;
        Ok(port)
    };
    open().map_err(|error: io::Error| match error.kind() {
        ErrorKind::WouldBlock => {
            let cause = "another program is using this serial port".to_owned();
            failed(path, cause, "let it finish first")
        }
        ErrorKind::PermissionDenied => {
            let cure = "get access to it; on Linux, join the group dialout";
            failed(path, "you may not open this serial port".to_owned(), cure)
        }
        _ => {
            let cure = "plug the probe in, and name its port for GDB, such as /dev/ttyACM0";
            failed(path, format!("this is no serial port ({error})"), cure)
        }
    })
}

impl Wire for TcpStream {
    fn read_within(&mut self, into: &mut [u8], patience: Duration) -> io::Result<Option<usize>> {
        if !patience.is_zero() {
            self.set_read_timeout(Some(patience))?;
            return unless_timed_out(self.read(into));
        }
        self.set_nonblocking(true)?;
        let read = self.read(into);
        self.set_nonblocking(false)?;
        unless_timed_out(read)
    }
}

impl Wire for SerialPort {
    fn read_within(&mut self, into: &mut [u8], patience: Duration) -> io::Result<Option<usize>> {
        self.set_read_timeout(patience)?;
        unless_timed_out(self.read(into))
    }
}

fn unless_timed_out(read: io::Result<usize>) -> io::Result<Option<usize>> {
    use ErrorKind::{Interrupted, TimedOut, WouldBlock};
    match read {
        Err(error) if matches!(error.kind(), WouldBlock | TimedOut | Interrupted) => Ok(None),
        read => read.map(Some),
    }
}
