//! One seccomp notification: a call that waits for the launcher.

use std::cell::OnceCell;
use std::fs::File;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::{mem, ptr};

use rustix::io::Errno;

use crate::os::linux::caller::Caller;
use crate::os::linux::syscall::syscall;
use crate::policy::linux::call::Call;

pub struct Notification<'a> {
    listener: BorrowedFd<'a>,
    content: libc::seccomp_notif,
    /// The caller's `/proc/PID/mem`, which is opened at its first use.
    memory: OnceCell<Option<File>>,
}

impl<'a> Notification<'a> {
    /// Waits for the next one. This fails if its caller has left the call meanwhile.
    pub fn receive(listener: BorrowedFd<'a>) -> Result<Self, Errno> {
        // SAFETY: the kernel wants zeroes, which are valid, and this is the request's type.
        let content = unsafe {
            let mut content: libc::seccomp_notif = mem::zeroed();
            ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut content)?;
            content
        };
        Ok(Self {
            listener,
            content,
            memory: OnceCell::new(),
        })
    }

    /// The kernel counts these up.
    pub fn serial(&self) -> u64 {
        self.content.id
    }

    pub fn call(&self) -> Call {
        Call {
            number: self.content.data.nr.into(),
            args: self.content.data.args,
            stack_pointer: 0,
        }
    }

    /// Whether the caller still waits in this call.
    pub fn is_valid(&self) -> bool {
        let mut id = self.content.id;
        // SAFETY: the request reads one id.
        unsafe { ioctl(self.listener, libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &mut id) }.is_ok()
    }

    /// So that a call which must wait holds no descriptor meanwhile.
    pub fn close_memory(&mut self) {
        self.memory.take();
    }

    /// Lets the call go ahead. This fails only if the caller has left the call.
    pub fn let_continue(&self) -> Result<(), Errno> {
        self.respond(0, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32)
    }

    /// Has the call return this. This fails only if the caller has left the call.
    pub fn answer(&self, result: Result<usize, Errno>) -> Result<(), Errno> {
        match result {
            Ok(value) => self.respond(value as i64, 0, 0),
            Err(error) => self.respond(0, -error.raw_os_error(), 0),
        }
    }

    fn respond(&self, val: i64, error: i32, flags: u32) -> Result<(), Errno> {
        let mut response = libc::seccomp_notif_resp {
            id: self.content.id,
            val,
            error,
            flags,
        };
        // SAFETY: this is the request's type.
        unsafe { ioctl(self.listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &mut response) }.map(drop)
    }

    /// Gives the caller a descriptor of this file, and returns its number there.
    pub fn add_file(&self, file: &OwnedFd, closes_on_exec: bool) -> Result<usize, Errno> {
        let mut request = libc::seccomp_notif_addfd {
            id: self.content.id,
            flags: 0,
            srcfd: file.as_raw_fd() as u32,
            newfd: 0,
            newfd_flags: if closes_on_exec {
                libc::O_CLOEXEC as u32
            } else {
                0
            },
        };
        // SAFETY: this is the request's type.
        unsafe { ioctl(self.listener, libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut request) }
    }

    fn memory(&self) -> Result<&File, Errno> {
        let memory = self.memory.get_or_init(|| {
            let path = format!("/proc/{}/mem", self.id());
            let file = File::options().read(true).write(true).open(path).ok()?;
            // While the notification is valid, the id is still its caller's.
            self.is_valid().then_some(file)
        });
        memory.as_ref().ok_or(Errno::FAULT)
    }
}

impl Caller for Notification<'_> {
    fn id(&self) -> i32 {
        self.content.pid as i32
    }

    fn read(&self, address: u64, length: usize) -> Result<Vec<u8>, Errno> {
        let mut bytes = vec![0; length];
        self.memory()?
            .read_exact_at(&mut bytes, address)
            .map_err(|_| Errno::FAULT)?;
        Ok(bytes)
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Errno> {
        self.memory()?
            .write_all_at(bytes, address)
            .map_err(|_| Errno::FAULT)
    }

    fn chunk_bytes(&self) -> u64 {
        256
    }
}

/// # Safety
/// `T` must be what the request reads and writes.
unsafe fn ioctl<T>(
    listener: BorrowedFd<'_>,
    request: libc::Ioctl,
    data: &mut T,
) -> Result<usize, Errno> {
    let args = [
        listener.as_raw_fd() as usize,
        request as usize,
        ptr::from_mut(data) as usize,
    ];
    // SAFETY: the caller vouches for the type.
    unsafe { syscall(libc::SYS_ioctl, args) }
}
