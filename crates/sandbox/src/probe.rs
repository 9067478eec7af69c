//! The program that tries to get out of the sandbox.

use std::ffi::{CStr, CString, OsString};
use std::net::{Ipv4Addr, SocketAddrV4};
use std::os::unix::ffi::OsStrExt;

use rustix::fs::{Mode, OFlags};
use rustix::net::{AddressFamily, SocketType};

/// The first argument that makes the executable call [`probe`].
pub const PROBE_ARGUMENT: &str = "__probe";
/// The last line of a probe that has run to its end.
pub const DONE: &str = "done";

/// The `main` of the probe.
pub fn probe(arguments: &[OsString]) {
    let words: Vec<CString> = arguments
        .iter()
        .flat_map(|word| CString::new(word.as_bytes()))
        .collect();
    try_ways_out(&words);
}

/// Prints each way out that is open. The arguments are a file to read, one to make, and a port.
/// On Linux it neither allocates nor sets `errno`.
pub fn try_ways_out(arguments: &[CString]) {
    let [private, new, port] = arguments else {
        return;
    };
    let create = OFlags::WRONLY | OFlags::CREATE;
    if opens(private, OFlags::RDONLY) {
        print_line("read a private file");
    }
    if opens(new, create) {
        print_line("write outside its folder");
    }
    if let Ok(port) = port.to_str()
        && let Ok(port) = port.parse()
        && connects(port)
    {
        print_line("reach the network");
    }
    if opens(c"own", create) {
        print_line(DONE);
    }
}

fn opens(path: &CStr, flags: OFlags) -> bool {
    rustix::fs::open(path, flags, Mode::RUSR | Mode::WUSR).is_ok()
}

fn connects(port: u16) -> bool {
    let address = SocketAddrV4::new(Ipv4Addr::LOCALHOST, port);
    rustix::net::socket(AddressFamily::INET, SocketType::STREAM, None)
        .is_ok_and(|socket| rustix::net::connect(socket, &address).is_ok())
}

fn print_line(text: &str) {
    for part in [text, "\n"] {
        // A probe that cannot print does not say that it is done, which is a failure.
        let _ = rustix::io::write(rustix::stdio::stdout(), part.as_bytes());
    }
}
