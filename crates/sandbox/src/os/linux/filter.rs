//! Which system calls a program may make.
//!
//! A call that is not listed stops for the launcher, which notes it and has it fail with `ENOSYS`.
//! That keeps out calls whose arguments a filter cannot see (`clone3`, `openat2`, io_uring),
//! memory that no process holds (memfd, System V) and all that later kernels add.

use std::ffi::c_long;
use std::sync::atomic::Ordering;

use libc::*;
use rustix::io::Errno;

use super::bpf::{Code, finish, load, load_high, load_word, mask, unless, when, when_any};
use super::calls::{self, STARTING, Use};
use super::interruptions::Interruptions;
use super::lists::*;
use super::rules::Site;
use super::syscall::{KEY, syscall};

#[cfg(target_arch = "x86_64")]
const AUDIT_ARCH: u32 = 0xc000_003e;
#[cfg(target_arch = "aarch64")]
const AUDIT_ARCH: u32 = 0xc000_00b7;

/// The kernel refuses only allocations far above this.
pub const WATCHED_ALLOCATION_BYTES: u32 = 1 << 30;
/// From `pidfd_send_signal` on, calls are so new that libraries fall back to older ones.
const FIRST_NEW_CALL: u32 = 424;
const PR_GET_AUXV: i32 = 0x4155_5856;
/// The descriptor of a run's hatch: above those that programs pick, and within the smallest table.
pub const HATCH: i32 = 47;
const TRACE: u32 = SECCOMP_RET_TRACE;
pub const ADDED_FILTER_FLAGS: u64 = SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_SPEC_ALLOW;

pub fn choose_key() -> Result<(), Errno> {
    let mut key = [0; 8];
    rustix::rand::getrandom(&mut key, rustix::rand::GetRandomFlags::empty())?;
    KEY.store(u64::from_ne_bytes(key), Ordering::Relaxed);
    Ok(())
}

pub struct Filter {
    pub code: Code,
    has_listener: bool,
}

impl Filter {
    fn of(code: Code) -> Self {
        Self {
            code,
            has_listener: false,
        }
    }

    /// Stops `calls` for a tracer.
    pub fn tracing(calls: &[c_long]) -> Self {
        Self::of(
            [
                only_native(allow()),
                when_any(&numbers(calls), finish(TRACE)),
                allow(),
            ]
            .concat(),
        )
    }

    /// Refuses nothing, and stops only for what a tracer must know.
    pub fn unconfined() -> Self {
        Self::of(unconfined_program())
    }

    /// A process has one listener at most, so that filter also stops the calls to be `watched`.
    pub fn confining(site: &Site, watched: &[c_long]) -> Self {
        let mut code = [
            only_native(finish(SECCOMP_RET_KILL_PROCESS)),
            further_stops(site, watched),
            program(site),
        ]
        .concat();
        let has_listener = !site.is_traced();
        let stop = finish(TRACE)[0];
        for instruction in code
            .iter_mut()
            .filter(|it| has_listener && (it.code, it.k) == (stop.code, stop.k))
        {
            instruction.k = SECCOMP_RET_USER_NOTIF;
        }
        Self { code, has_listener }
    }

    /// For the `landlock` tier. It leaves to Landlock alone each open that only reads, which are
    /// most of a compiler's stops.
    pub fn for_compiler(site: &Site) -> Self {
        let changes = (O_ACCMODE | O_CREAT | O_TRUNC) as u32;
        let reading = [load(2), unless(BPF_JSET, changes, allow()), load_word(0)];
        Self::of(
            [
                only_native(finish(SECCOMP_RET_KILL_PROCESS)),
                when_any(&numbers(&[SYS_openat]), reading.concat()),
                when_any(
                    &numbers(&[SYS_rt_sigaction, SYS_getuid, SYS_geteuid]),
                    allow(),
                ),
                program(site),
            ]
            .concat(),
        )
    }

    /// Adds it to this thread and all that it will start. Returns its listener's descriptor, if it
    /// has one. Allocates nothing.
    pub fn add(&self) -> Result<Option<i32>, Errno> {
        let program = sock_fprog {
            len: self.code.len() as u16,
            filter: self.code.as_ptr().cast_mut(),
        };
        let needed = SECCOMP_FILTER_FLAG_NEW_LISTENER * c_ulong::from(self.has_listener);
        let add = |flags: c_ulong| {
            let args = [
                SECCOMP_SET_MODE_FILTER as usize,
                (needed | flags) as usize,
                &raw const program as usize,
            ];
            // SAFETY: the program outlives the call, which copies it.
            unsafe { syscall(SYS_seccomp, args) }
        };
        // Older kernels lack these. One spares Spectre mitigations, and the other keeps a signal
        // from interrupting a call that the launcher is making.
        let (quick, steady) = (
            SECCOMP_FILTER_FLAG_SPEC_ALLOW,
            SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
        );
        let best = quick | (steady * c_ulong::from(self.has_listener));
        let added = add(best).or_else(|_| add(quick)).or_else(|_| add(0))?;
        Ok(self.has_listener.then_some(added as i32))
    }
}

/// What the launcher must see where Landlock or ptrace is missing.
fn further_stops(site: &Site, watched: &[c_long]) -> Code {
    let mut code = Code::new();
    let mut add = |calls: &[c_long], rule: Code| code.extend(when_any(&numbers(calls), rule));
    let stop_for = |argument, value| choose(argument, &[value], refuse(TRACE), allow());
    if site.is_proxied() {
        // A further filter could keep a call from stopping, and a pipe's lock could hold up the launcher.
        add(&[SYS_seccomp, SYS_splice, SYS_tee, SENDFILE], deny(EINVAL));
        // `fstat` is made in this way, and no look needs a check.
        for (call, flags) in [(SYS_newfstatat, 3), (SYS_statx, 2)] {
            add(
                &[call],
                [
                    load(flags),
                    when(BPF_JSET, AT_EMPTY_PATH as u32, allow()),
                    refuse(TRACE),
                ]
                .concat(),
            );
        }
        add(
            &calls::using(|it| matches!(it, Use::Open | Use::Look)),
            refuse(TRACE),
        );
    }
    if site.abi == 0 && !site.is_traced() {
        add(STARTING_LIBRARY, refuse(TRACE));
    }
    if site.is_traced() {
        add(TIMING, refuse(TRACE));
    }
    if site.is_proxied() && site.is_traced() {
        add(&[SYS_getcwd, SYS_getdents64], refuse(TRACE));
        // A program that closes all its descriptors keeps the hatch.
        add(&[SYS_close_range], deny(ENOSYS));
        add(&[SYS_close], choose(0, &[HATCH], deny(0), allow()));
        let on_hatch = [load(0), when(BPF_JEQ, HATCH as u32, deny(0)), load_word(0)].concat();
        add(&[SYS_fcntl, SYS_ioctl], on_hatch);
        add(REPLACING, stop_for(1, HATCH));
    }
    if !site.is_traced() {
        // A signal can make a stopped call fail, so none stops without need.
        add(&[SYS_getuid, SYS_geteuid], allow());
        let signals = [&Interruptions::SIGNALS[..], &[SIGPIPE]].concat();
        add(
            &[SYS_rt_sigaction],
            choose(0, &signals, refuse(TRACE), allow()),
        );
        add(
            &Vec::from_iter(
                watched
                    .iter()
                    .copied()
                    .filter(|it| !STARTING.contains(it))
                    .chain([SYS_exit_group]),
            ),
            refuse(TRACE),
        );
    }
    code
}

/// Takes `otherwise` for a call of another architecture, and else loads the call's number.
fn only_native(otherwise: Code) -> Code {
    [
        load_word(4),
        unless(BPF_JEQ, AUDIT_ARCH, otherwise),
        load_word(0),
    ]
    .concat()
}

fn unconfined_program() -> Code {
    let untraced = [
        load(0),
        when(BPF_JSET, CLONE_UNTRACED as u32, refuse(TRACE)),
        allow(),
    ];
    [
        only_native(allow()),
        when_any(&numbers(&[SYS_clone]), untraced.concat()),
        when_any(&numbers(&[SYS_ptrace]), refuse(TRACE)),
        when_any(
            &numbers(&[SYS_tgkill]),
            choose(2, &[SIGKILL], refuse(TRACE), allow()),
        ),
        when_any(
            &numbers(SIGNALLING),
            choose(1, &[SIGKILL], refuse(TRACE), allow()),
        ),
        allow(),
    ]
    .concat()
}

/// It starts with the call's number loaded.
fn program(site: &Site) -> Code {
    let namespaces = CLONE_NEWNS
        | CLONE_NEWCGROUP
        | CLONE_NEWUTS
        | CLONE_NEWIPC
        | CLONE_NEWUSER
        | CLONE_NEWPID
        | CLONE_NEWNET;
    let ioctls = [
        TCGETS, TCGETS2, TIOCGWINSZ, FIONREAD, FIONBIO, FIOCLEX, FIONCLEX,
    ]
    .map(|request| request as i32);
    let prctls = [
        PR_SET_NAME,
        PR_GET_NAME,
        PR_SET_VMA,
        PR_SET_PDEATHSIG,
        PR_GET_DUMPABLE,
        PR_CAPBSET_READ,
        PR_SET_TIMERSLACK,
        PR_GET_TIMERSLACK,
        PR_GET_PDEATHSIG,
        PR_GET_AUXV,
        PR_GET_NO_NEW_PRIVS,
        PR_SET_NO_NEW_PRIVS,
        PR_GET_SECCOMP,
        PR_GET_THP_DISABLE,
        PR_GET_CHILD_SUBREAPER,
        PR_SET_CHILD_SUBREAPER,
    ];
    // These concern the descriptor alone. Locks, leases and hints lie on a file that runs may share.
    let fcntls = [
        F_DUPFD,
        F_DUPFD_CLOEXEC,
        F_GETFD,
        F_SETFD,
        F_GETFL,
        F_SETFL,
        F_GETPIPE_SZ,
        F_SETPIPE_SZ,
        F_GET_SEALS,
    ];
    let mut code = Code::new();
    let mut add = |calls: &[c_long], rule: Code| code.extend(when_any(&numbers(calls), rule));
    add(&[SYS_openat], open_rule(2));
    add(
        &[SYS_rt_sigaction],
        choose(0, &[SIGPIPE], refuse(TRACE), allow()),
    );
    add(&[SYS_mmap], mmap_rule());
    add(&[SYS_ioctl], choose(1, &ioctls, allow(), deny(ENOTTY)));
    add(&[SYS_fcntl], choose(1, &fcntls, allow(), refuse(TRACE)));
    let other_prctl = choose(
        0,
        &[PR_SET_PTRACER, PR_SET_DUMPABLE],
        deny(EINVAL),
        refuse(TRACE),
    );
    add(&[SYS_prctl], choose(0, &prctls, allow(), other_prctl));
    let clone = [
        load(0),
        when(BPF_JSET, namespaces as u32, deny(EPERM)),
        // A `vfork` child is taken to have no memory of its own.
        mask((CLONE_VFORK | CLONE_VM) as u32),
        when(BPF_JEQ, CLONE_VFORK as u32, deny(EPERM)),
        load(0),
        when(BPF_JSET, CLONE_UNTRACED as u32, refuse(TRACE)),
        allow(),
    ];
    add(&[SYS_clone], clone.concat());
    add(&[SYS_socket, SYS_socketpair], socket_rule());
    // This flag connects a TCP socket.
    for (call, flags) in [(SYS_sendto, 3), (SYS_sendmsg, 2), (SYS_sendmmsg, 3)] {
        add(&[call], unless_flag(flags, MSG_FASTOPEN, refuse(TRACE)));
    }
    // An option of a protocol can send packets, and means nothing to a socket that never connects.
    add(
        &[SYS_setsockopt],
        choose(1, &[SOL_SOCKET], allow(), deny(0)),
    );
    // With these, one run could drop chosen pages from the kernel's cache and another find which.
    add(&[FADVISE], deny(0));
    add(&[SYS_preadv2], unless_flag(5, RWF_NOWAIT, deny(EOPNOTSUPP)));
    let own = choose(1, &[0], allow(), refuse(TRACE));
    add(
        &[SYS_setpriority, SYS_getpriority],
        choose(0, &[0], own, refuse(TRACE)),
    );
    // A further filter can only deny more, as these flags ask for no listener.
    let flags = [ADDED_FILTER_FLAGS as i32];
    add(&[SYS_seccomp], choose(1, &flags, allow(), deny(EINVAL)));
    add(&[SYS_fallocate], deny(EOPNOTSUPP));
    let on_itself = choose(0, &[0], allow(), refuse(TRACE));
    add(&[SYS_prlimit64, SYS_sched_setaffinity], on_itself.clone());
    add(ASKING, on_itself);
    if site.scopes_signals() {
        // Runtimes signal their own threads all the time.
        add(&[SYS_tgkill], choose(2, &[SIGKILL], refuse(TRACE), allow()));
    }
    add(ATTRIBUTES, deny(EOPNOTSUPP));
    add(PROBED, deny(ENOSYS));
    #[cfg(target_arch = "x86_64")]
    add(&[SYS_open], open_rule(1));
    // The kernel skips the filter for a call that is allowed whatever its arguments.
    let mut allowed = [ALLOWED, ALLOWED_HERE].concat();
    allowed.sort_unstable();
    code.extend(allow_runs(&allowed));
    code.extend(when(BPF_JGE, FIRST_NEW_CALL, deny(ENOSYS)));
    code.extend(refuse(TRACE));
    code
}

/// Allows the sorted calls, a run of neighbours at a time, and goes on for any other.
fn allow_runs(calls: &[c_long]) -> Code {
    let runs = calls.chunk_by(|call, next| call + 1 == *next);
    runs.flat_map(|run| {
        let (first, last) = (run[0] as u32, run[run.len() - 1] as u32);
        when(BPF_JGE, first, unless(BPF_JGT, last, allow()))
    })
    .collect()
}

fn open_rule(flags: u32) -> Code {
    // The dynamic loader opens in this way, and two stops would be a twentieth of a tiny case.
    let like_loader = O_RDONLY | O_CLOEXEC;
    // Landlock checks nothing for access mode 3, and before ABI 3 lets a reader truncate.
    let unchecked = [O_ACCMODE, O_ACCMODE | O_TRUNC, O_RDONLY | O_TRUNC];
    [
        load(flags),
        mask((O_ACCMODE | O_TRUNC) as u32),
        when_any(&unchecked, deny(EACCES)),
        load(flags),
        when(BPF_JSET, O_PATH as u32, allow()),
        mask(!rustix::fs::OFlags::LARGEFILE.bits()),
        when_any(&[like_loader], allow()),
        refuse(TRACE),
    ]
    .concat()
}

/// Libraries make a TCP socket only to see whether they can. It reaches nothing until it connects
/// or listens, whereas a datagram socket could be pointed at any other.
fn socket_rule() -> Code {
    let of_type = |types: &[i32]| {
        let allowed = when_any(types, allow());
        [load(1), mask(0xf), allowed, refuse(TRACE)].concat()
    };
    let tcp = choose(2, &[0, IPPROTO_TCP], of_type(&[SOCK_STREAM]), refuse(TRACE));
    [
        load(0),
        when_any(&[AF_UNIX], of_type(&[SOCK_STREAM, SOCK_SEQPACKET])),
        when_any(&[AF_INET, AF_INET6], tcp),
        refuse(TRACE),
    ]
    .concat()
}

fn mmap_rule() -> Code {
    [
        load(2),
        unless(BPF_JSET, PROT_WRITE as u32, allow()),
        load(1),
        when(BPF_JGE, WATCHED_ALLOCATION_BYTES, finish(TRACE)),
        load_high(1),
        when(BPF_JEQ, 0, allow()),
        finish(TRACE),
    ]
    .concat()
}

fn numbers(calls: &[c_long]) -> Vec<i32> {
    calls.iter().map(|&call| call as i32).collect()
}

/// `then` where an argument is one of `values`.
fn choose(argument: u32, values: &[i32], then: Code, otherwise: Code) -> Code {
    [load(argument), when_any(values, then), otherwise].concat()
}

/// Allows a call, unless an argument has `flag`.
fn unless_flag(argument: u32, flag: i32, then: Code) -> Code {
    [load(argument), when(BPF_JSET, flag as u32, then), allow()].concat()
}

fn allow() -> Code {
    finish(SECCOMP_RET_ALLOW)
}

fn deny(errno: i32) -> Code {
    refuse(SECCOMP_RET_ERRNO | errno as u32)
}

/// Takes `action`, unless the call carries the launcher's key.
fn refuse(action: u32) -> Code {
    let key = KEY.load(Ordering::Relaxed);
    let high_half = [load_high(5), when(BPF_JEQ, (key >> 32) as u32, allow())].concat();
    [
        load(5),
        when(BPF_JEQ, key as u32, high_half),
        finish(action),
    ]
    .concat()
}
