//! The line to a server: a TCP connection or a serial port.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::path::Path;
use std::time::Duration;

use serial2::SerialPort;

use super::PATIENCE;
use crate::base::error::{self, Error};

pub(in crate::record) trait Wire: Write {
    /// Waits at most `patience`, which may be zero, and gives `None` if nothing came.
    fn read_within(&mut self, into: &mut [u8], patience: Duration) -> io::Result<Option<usize>>;
}

/// `address` is `HOST:PORT`, or the path of a device.
pub(in crate::record) fn open(address: &str) -> Result<Box<dyn Wire>, Error> {
    let is_path = address.starts_with(['/', '.', '\\']) || Path::new(address).exists();
    Ok(match com_port(address).or(is_path.then_some(address)) {
        Some(port) => Box::new(open_port(port)?),
        None => Box::new(connect(address)?),
    })
}

/// `COM12`, which Windows' tools also spell `COM12:`, and GDB `\\.\COM12` or `//./COM12`.
fn com_port(address: &str) -> Option<&str> {
    let name = address
        .trim_start_matches(r"\\.\")
        .trim_start_matches("//./");
    let name = name.trim_end_matches(':');
    let (letters, number) = name.split_at_checked(3)?;
    (letters.eq_ignore_ascii_case("COM") && number.parse::<u16>().is_ok()).then_some(name)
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
        let cure = "give the GDB server's HOST:PORT, such as localhost:3333, or a serial port";
        failed(address, format!("is not a valid address ({error})"), cure)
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
        let mut port = open_exclusively(path)?;
        let mut settings = port.get_configuration()?;
        settings.set_raw();
        port.set_configuration(&settings)?;
        // Black Magic answers only while this line is set. A pseudo-terminal does not have it.
        let _ = port.set_dtr(true);
        port.set_write_timeout(PATIENCE)?;
        port.discard_input_buffer()?;
        Ok(port)
    };
    open().map_err(|error: io::Error| match error.kind() {
        ErrorKind::PermissionDenied if cfg!(unix) => {
            let cause = "you have no permission to open this serial port".to_owned();
            failed(path, cause, "on Linux, join the group dialout")
        }
        // Windows denies access to a port that is in use.
        ErrorKind::WouldBlock | ErrorKind::PermissionDenied => {
            let cause = "another program is using this serial port".to_owned();
            failed(path, cause, "close that program first")
        }
        _ => {
            let example = if cfg!(windows) {
                "COM3"
            } else {
                "/dev/ttyACM0"
            };
            let cure = format!("plug the probe in, and name its GDB port, such as {example}");
            failed(
                path,
                format!("cannot be opened as a serial port ({error})"),
                &cure,
            )
        }
    })
}

/// Two clients would each get parts of the other's replies.
#[cfg(unix)]
fn open_exclusively(path: &str) -> io::Result<SerialPort> {
    let port = SerialPort::open(path, serial2::KeepSettings)?;
    rustix::fs::flock(&port, rustix::fs::FlockOperation::NonBlockingLockExclusive)?;
    Ok(port)
}

/// Windows admits only one client. `SerialPort::open` would ask for overlapped I/O, which one thread
/// does not need, and whose reads never time out under Wine.
#[cfg(windows)]
fn open_exclusively(name: &str) -> io::Result<SerialPort> {
    let mut options = std::fs::File::options();
    let file = options
        .read(true)
        .write(true)
        .open(format!(r"\\.\{name}"))?;
    Ok(std::os::windows::io::OwnedHandle::from(file).into())
}

impl Wire for TcpStream {
    fn read_within(&mut self, into: &mut [u8], patience: Duration) -> io::Result<Option<usize>> {
        if !patience.is_zero() {
            self.set_read_timeout(Some(patience))?;
            // On Windows, a read that times out can lose the bytes that arrive just then.
            return unless_timed_out(self.peek(into).and_then(|_| self.read(into)));
        }
        self.set_nonblocking(true)?;
        let read = self.read(into);
        self.set_nonblocking(false)?;
        unless_timed_out(read)
    }
}

impl Wire for SerialPort {
    #[cfg(unix)]
    fn read_within(&mut self, into: &mut [u8], patience: Duration) -> io::Result<Option<usize>> {
        self.set_read_timeout(patience)?;
        unless_timed_out(self.read(into))
    }

    /// Takes what has arrived, or else waits for one byte. `set_read_timeout` cannot be zero on
    /// Windows, and its shortest wait lasts until the next clock tick, which would delay the samples.
    #[cfg(windows)]
    fn read_within(&mut self, into: &mut [u8], patience: Duration) -> io::Result<Option<usize>> {
        const RETURN_AT_ONCE: u32 = u32::MAX;
        let read = |into: &mut [u8], interval, milliseconds| {
            self.set_windows_timeouts(&serial2::os::windows::CommTimeouts {
                read_interval_timeout: interval,
                read_total_timeout_multiplier: 0,
                read_total_timeout_constant: milliseconds,
                ..self.get_windows_timeouts()?
            })?;
            unless_timed_out(SerialPort::read(self, into))
        };
        match read(into, RETURN_AT_ONCE, 0)? {
            None if !patience.is_zero() => read(&mut into[..1], 0, patience.as_millis() as u32 + 1),
            arrived => Ok(arrived),
        }
    }
}

fn unless_timed_out(read: io::Result<usize>) -> io::Result<Option<usize>> {
    use ErrorKind::{Interrupted, TimedOut, WouldBlock};
    match read {
        Err(error) if matches!(error.kind(), WouldBlock | TimedOut | Interrupted) => Ok(None),
        read => read.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_com_port_has_several_spellings() {
        for address in ["COM12", "COM12:", r"\\.\COM12", "//./COM12"] {
            assert_eq!(com_port(address), Some("COM12"), "{address}");
        }
        assert_eq!(com_port("com1:3333"), None);
    }
}
