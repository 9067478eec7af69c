//! The program that tries to get out of the sandbox.

use std::ffi::{CStr, CString, OsString};
use std::net::{Ipv4Addr, SocketAddrV4};
use std::os::unix::ffi::OsStrExt;

use rustix::fs::{Mode, OFlags};
use rustix::net::{AddressFamily, SocketType};

/// The first argument that makes the executable call [`probe`].
pub const PROBE_ARGUMENT: &str = "__probe";
pub const DONE: &str = "done";

pub fn probe(arguments: &[OsString]) {
    let words = arguments.iter().flat_map(|it| CString::new(it.as_bytes()));
    attempt(&Vec::from_iter(words));
}

/// Prints each way out that is open. The arguments are a file to read, one to make, and a port.
/// On Linux it neither allocates nor sets `errno`.
pub fn attempt(arguments: &[CString]) {
    let [private, new, port] = arguments else {
        return;
    };
    let opens = |path: &CStr, flags| rustix::fs::open(path, flags, Mode::RUSR | Mode::WUSR).is_ok();
    let connects = |port| {
        let socket = rustix::net::socket(AddressFamily::INET, SocketType::STREAM, None);
        (socket
            .and_then(|it| rustix::net::connect(it, &SocketAddrV4::new(Ipv4Addr::LOCALHOST, port))))
        .is_ok()
    };
    let port = port.to_str().ok().and_then(|it| it.parse().ok());
    let attempts = [
        (opens(private, OFlags::RDONLY), "read a private file"),
        (
            opens(new, OFlags::WRONLY | OFlags::CREATE),
            "write outside its folder",
        ),
        (port.is_some_and(connects), "reach the network"),
        (opens(c"own", OFlags::WRONLY | OFlags::CREATE), DONE),
    ];
    for text in attempts
        .iter()
        .filter(|it| it.0)
        .flat_map(|it| [it.1, "\n"])
    {
        let _ = rustix::io::write(rustix::stdio::stdout(), text.as_bytes());
    }
}
