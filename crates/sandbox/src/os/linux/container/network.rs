//! Sets up a container's loopback. This runs in `init`, and changes its own namespaces alone.

use std::ffi::{CStr, c_char, c_ulong};
use std::os::fd::{AsRawFd, OwnedFd};
use std::{fs, mem};

use anyhow::{Context, Result};
use rustix::io::Errno;
use rustix::net::{AddressFamily, SocketType};

use crate::os::linux::syscall::syscall;
use crate::policy::linux::container::{HOST_NAME, NETWORK_SETTINGS, PACKET_BYTES};

/// A port and an address, as they lie in a `struct sockaddr`. With 127.0.0.1 alone, the C library
/// takes IPv4 to be missing, and a lookup with `AI_ADDRCONFIG` fails.
const SECOND_ADDRESS: [c_char; 14] = [0, 0, 127, 0, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0];

pub fn set_up() -> Result<()> {
    rustix::system::sethostname(HOST_NAME.as_bytes()).context("sethostname")?;
    for (path, value) in NETWORK_SETTINGS {
        fs::write(path, value).with_context(|| format!("writing {path}"))?;
    }
    bring_up_loopback().context("setting up the loopback")
}

fn bring_up_loopback() -> Result<(), Errno> {
    let socket = rustix::net::socket(AddressFamily::INET, SocketType::DGRAM, None)?;
    configure(&socket, c"lo", libc::SIOCSIFMTU, |request| {
        request.ifr_ifru.ifru_mtu = PACKET_BYTES;
    })?;
    configure(&socket, c"lo", libc::SIOCSIFFLAGS, |request| {
        request.ifr_ifru.ifru_flags = libc::IFF_UP as i16;
    })?;
    configure(&socket, c"lo:1", libc::SIOCSIFADDR, |request| {
        request.ifr_ifru.ifru_addr = libc::sockaddr {
            sa_family: libc::AF_INET as u16,
            sa_data: SECOND_ADDRESS,
        };
    })
}

fn configure(
    socket: &OwnedFd,
    interface: &CStr,
    command: c_ulong,
    fill: impl FnOnce(&mut libc::ifreq),
) -> Result<(), Errno> {
    // SAFETY: zeroes are a valid `ifreq`.
    let mut request: libc::ifreq = unsafe { mem::zeroed() };
    for (slot, &byte) in request.ifr_name.iter_mut().zip(interface.to_bytes()) {
        *slot = byte as c_char;
    }
    fill(&mut request);
    let args = [
        socket.as_raw_fd() as usize,
        command as usize,
        &raw mut request as usize,
    ];
    // SAFETY: each of these commands takes one `ifreq`.
    unsafe { syscall(libc::SYS_ioctl, args) }.map(drop)
}
