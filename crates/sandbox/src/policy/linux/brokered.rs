//! What becomes of a call that the filter hands to the launcher.
//!
//! This depends on the call's registers alone, which no other thread can change. The tracer and the
//! listener first take out the calls that they only watch, such as `mmap` and `clone`.

use libc::*;
use rustix::io::Errno;

use super::call::Call;
use super::groups::*;
use super::path_calls::{Attribute, PathCall};

#[derive(Clone, Copy)]
pub enum Handling {
    /// It goes ahead. That it was made is all that the launcher needed to know.
    Continue,
    /// It goes ahead, once the launcher has looked whether the disk is full.
    CheckDisk,
    /// It goes ahead, and no loop of this run can be proved endless any more.
    NoteTimer,
    /// It goes ahead if the process has loaded only code that it may read.
    CheckLoadedCode,
    /// It may use what `files` allows. Its paths may be redirected to the run's own folders.
    Path(&'static PathCall),
    /// The launcher makes it, and only on a file in the run's own folders. Landlock does not check
    /// a file's mode or owner.
    SetOnOpenFile(Attribute),
    /// It goes ahead, and a redirected folder gets back the name that the run knows.
    GetWorkingFolder,
    /// A Unix socket may be made among the run's own files. Binding a port only seems to succeed.
    Bind,
    /// The launcher makes it, and only on a Unix socket with a path.
    Listen,
    /// The launcher makes it, and only to a Unix socket among the run's own files.
    Connect,
    /// It would connect a TCP socket, so it is refused.
    FastOpen,
    /// It works on the run's own files, and only seems to on others.
    Lock(Lock),
    /// It may reach the run's own processes alone.
    Signal { target: i32, signal: i32 },
    /// It may change the run's own processes alone.
    ChangeProcess(i32),
    /// Any process outside the run seems not to exist, as its settings could carry a message.
    AskAboutProcess(i32),
    /// It is refused, and is a trespass if it aims outside the run. The tracer has already answered
    /// the requests of LeakSanitizer.
    Trace(i32),
    /// It fails, and is noted as a denial with this target.
    Refuse { target: &'static str, error: Errno },
}

#[derive(Clone, Copy)]
pub enum Lock {
    /// `fcntl` asks who holds a lock.
    Query,
    /// `flock` asks for an exclusive lock.
    ExclusiveFlock,
    Other,
}

impl Handling {
    pub fn of(call: &Call) -> Self {
        if let Some(path_call) = PathCall::find(call.number) {
            return Self::Path(path_call);
        }
        let (first, second, third) = (call.int(0), call.int(1), call.int(2));
        let names_process = first == PRIO_PROCESS as i32;
        match call.number {
            libc::SYS_fchmod => Self::SetOnOpenFile(Attribute::Mode),
            libc::SYS_fchown => Self::SetOnOpenFile(Attribute::Owner),
            libc::SYS_getcwd => Self::GetWorkingFolder,
            libc::SYS_flock if second & LOCK_EX != 0 => Self::Lock(Lock::ExclusiveFlock),
            libc::SYS_flock => Self::Lock(Lock::Other),
            libc::SYS_fcntl => match second {
                F_GETLK | F_OFD_GETLK => Self::Lock(Lock::Query),
                F_SETLK | F_SETLKW | F_OFD_SETLK | F_OFD_SETLKW => Self::Lock(Lock::Other),
                _ => refuse("", Errno::PERM),
            },

            libc::SYS_socket | libc::SYS_socketpair => match first {
                AF_UNIX => refuse("a datagram socket", Errno::ACCESS),
                _ => refuse("the network", Errno::ACCESS),
            },
            libc::SYS_bind => Self::Bind,
            libc::SYS_listen => Self::Listen,
            libc::SYS_connect => Self::Connect,
            libc::SYS_sendto | libc::SYS_sendmsg | libc::SYS_sendmmsg => Self::FastOpen,

            libc::SYS_tgkill | libc::SYS_rt_tgsigqueueinfo => Self::Signal {
                target: first,
                signal: third,
            },
            number if SIGNALLING.contains(&number) => Self::Signal {
                target: first,
                signal: second,
            },
            number if CHANGING_PROCESS.contains(&number) => Self::ChangeProcess(first),
            number if ASKING_ABOUT_PROCESS.contains(&number) => Self::AskAboutProcess(first),
            libc::SYS_setpriority if names_process => Self::ChangeProcess(second),
            libc::SYS_getpriority if names_process => Self::AskAboutProcess(second),
            libc::SYS_setpriority => refuse("", Errno::PERM),
            libc::SYS_ptrace => Self::Trace(second),
            libc::SYS_prctl => refuse("", Errno::INVAL),

            libc::SYS_getuid | libc::SYS_geteuid => Self::Continue,
            libc::SYS_rt_sigaction => Self::CheckLoadedCode,
            number if STARTING_LIBC.contains(&number) => Self::CheckLoadedCode,
            number if FREEING_DISK.contains(&number) => Self::CheckDisk,
            number if SETTING_TIMER.contains(&number) => Self::NoteTimer,

            _ => refuse("", Errno::NOSYS),
        }
    }
}

fn refuse(target: &'static str, error: Errno) -> Handling {
    Handling::Refuse { target, error }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn handling(number: c_long, args: [u64; 6]) -> Handling {
        Handling::of(&Call {
            number,
            args,
            stack_pointer: 0,
        })
    }

    #[test]
    fn a_call_that_is_not_named_is_refused() {
        for number in [
            SYS_mount,
            SYS_memfd_create,
            SYS_shmget,
            SYS_unshare,
            -1,
            9999,
        ] {
            assert!(
                matches!(handling(number, [0; 6]), Handling::Refuse { .. }),
                "{number}"
            );
        }
    }

    #[test]
    fn the_high_half_of_an_argument_cannot_disguise_its_target() {
        let args = [1 << 32, 1 << 32 | 7, 0, 0, 0, 0];
        assert!(matches!(
            handling(SYS_setpriority, args),
            Handling::ChangeProcess(7)
        ));
        assert!(matches!(
            handling(SYS_kill, args),
            Handling::Signal {
                target: 0,
                signal: 7
            }
        ));
    }
}
