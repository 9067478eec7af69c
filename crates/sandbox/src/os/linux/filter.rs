//! Compiles the policy's tables of system calls to seccomp filters, and installs them.

use std::ffi::{c_long, c_ulong};
use std::os::fd::RawFd;

use libc::{BPF_JEQ, BPF_JGE, BPF_JGT, BPF_JSET};
use rustix::io::Errno;

use super::bpf::{Code, Field, finish, load, mask, unless, when, when_any};
use super::syscall::{self, syscall};
use crate::policy::Policy;
#[cfg(target_arch = "x86_64")]
use crate::policy::linux::container::i386;
use crate::policy::linux::rule::{Action, Calls, Condition, Rule, Table};
use crate::policy::linux::{container, syscalls};

#[cfg(target_arch = "x86_64")]
const AUDIT_ARCH: u32 = 0xc000_003e;
#[cfg(target_arch = "aarch64")]
const AUDIT_ARCH: u32 = 0xc000_00b7;

/// A longer list of calls is tested a range of neighbours at a time.
const MAX_PLAIN_LIST: usize = 32;

pub struct Filter {
    pub code: Code,
    has_listener: bool,
}

impl Filter {
    pub fn confined(policy: Policy, watched: &[c_long]) -> Self {
        let compiler = Compiler {
            key: Some(syscall::key()),
            has_listener: !policy.is_traced(),
        };
        compiler.filter(&syscalls::confined(policy, watched))
    }

    pub fn for_compiler(policy: Policy) -> Self {
        Compiler::keyed().filter(&syscalls::compiler(policy))
    }

    pub fn unconfined() -> Self {
        Compiler::keyed().filter(&syscalls::unconfined())
    }

    /// A call must pass them all. They hold no key, as only the program is under them. The last
    /// one refuses to install another.
    pub fn for_container(notes_paths: bool) -> Vec<Self> {
        let compiler = Compiler {
            key: None,
            has_listener: false,
        };
        let mut native = container::calls::native(notes_paths);
        // On x86-64, a foreign call is a 32-bit one, which the other filter decides.
        if cfg!(target_arch = "x86_64") {
            native.foreign = Action::Allow;
        }
        vec![
            #[cfg(target_arch = "x86_64")]
            compiler.filter_for(
                i386::AUDIT_ARCH,
                &i386::translate(container::calls::forking()),
            ),
            #[cfg(target_arch = "x86_64")]
            compiler.filter_for(
                i386::AUDIT_ARCH,
                &i386::translate(container::calls::native(notes_paths)),
            ),
            compiler.filter(&container::calls::forking()),
            compiler.filter(&native),
        ]
    }

    /// This one holds no key, so it may be written into a program's memory.
    pub fn watching(calls: &[c_long]) -> Self {
        let compiler = Compiler {
            key: None,
            has_listener: false,
        };
        compiler.filter(&syscalls::watching(calls))
    }

    /// Installs it for this thread and all that it will start. Returns its listener, if it has one.
    /// Allocates nothing.
    pub fn install(&self) -> Result<Option<RawFd>, Errno> {
        // Older kernels lack this flag, which spares the mitigations of Spectre.
        let fast = libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        if !self.has_listener {
            self.install_with(fast).or_else(|_| self.install_with(0))?;
            return Ok(None);
        }
        // They also lack this one, which keeps a signal from interrupting a call that the launcher
        // is making.
        let steady = libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
        let listen = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
        let listener = self
            .install_with(listen | fast | steady)
            .or_else(|_| self.install_with(listen | fast))
            .or_else(|_| self.install_with(listen))?;
        Ok(Some(listener as RawFd))
    }

    fn install_with(&self, flags: c_ulong) -> Result<usize, Errno> {
        let program = libc::sock_fprog {
            len: self.code.len() as u16,
            filter: self.code.as_ptr().cast_mut(),
        };
        let mode = libc::SECCOMP_SET_MODE_FILTER as usize;
        let args = [mode, flags as usize, &raw const program as usize];
        // SAFETY: the program outlives the call, which copies it.
        unsafe { syscall(libc::SYS_seccomp, args) }
    }
}

struct Compiler {
    /// A call that carries it is the launcher's own, and is allowed.
    key: Option<u64>,
    /// Whether brokered calls go to a listener, and not to a tracer.
    has_listener: bool,
}

impl Compiler {
    fn keyed() -> Self {
        Self {
            key: Some(syscall::key()),
            has_listener: false,
        }
    }

    fn filter(&self, table: &Table) -> Filter {
        self.filter_for(AUDIT_ARCH, table)
    }

    fn filter_for(&self, arch: u32, table: &Table) -> Filter {
        let mut code = load(Field::Arch);
        code.extend(unless(BPF_JEQ, arch, self.action(table.foreign)));
        code.extend(load(Field::Number));
        for rule in &table.rules {
            code.extend(self.rule(rule));
        }
        code.extend(self.action(table.otherwise));
        Filter {
            code,
            has_listener: self.has_listener,
        }
    }

    /// The code starts with the call's number loaded, and ends so unless it returns.
    fn rule(&self, rule: &Rule) -> Code {
        let mut body = Code::new();
        for case in &rule.cases {
            let mut then = self.action(case.action);
            for condition in case.conditions.iter().rev() {
                then = when_it_holds(condition, then);
            }
            body.extend(then);
        }
        body.extend(match rule.otherwise {
            Some(action) => self.action(action),
            None => load(Field::Number),
        });
        match &rule.calls {
            Calls::From(first) => when(BPF_JGE, *first, body),
            Calls::These(calls) => when_call_is_among(calls, body),
        }
    }

    fn action(&self, action: Action) -> Code {
        let broker = if self.has_listener {
            libc::SECCOMP_RET_USER_NOTIF
        } else {
            libc::SECCOMP_RET_TRACE
        };
        match action {
            Action::Allow => finish(libc::SECCOMP_RET_ALLOW),
            Action::Kill => finish(libc::SECCOMP_RET_KILL_PROCESS),
            Action::Fail(errno) => self.unless_keyed(libc::SECCOMP_RET_ERRNO | errno as u32),
            Action::Pretend => self.unless_keyed(libc::SECCOMP_RET_ERRNO),
            Action::Broker => self.unless_keyed(broker),
            Action::BrokerEvenWithKey => finish(broker),
        }
    }

    /// Returns `verdict`, unless the call's sixth argument is the key.
    fn unless_keyed(&self, verdict: u32) -> Code {
        let Some(key) = self.key else {
            return finish(verdict);
        };
        let allow = finish(libc::SECCOMP_RET_ALLOW);
        let high_half = [
            load(Field::High(5)),
            when(BPF_JEQ, (key >> 32) as u32, allow),
        ]
        .concat();
        [
            load(Field::Low(5)),
            when(BPF_JEQ, key as u32, high_half),
            finish(verdict),
        ]
        .concat()
    }
}

fn when_call_is_among(calls: &[c_long], then: Code) -> Code {
    let mut numbers: Vec<u32> = calls.iter().map(|&call| call as u32).collect();
    if numbers.len() <= MAX_PLAIN_LIST {
        return when_any(&numbers, then);
    }
    numbers.sort_unstable();
    let mut code = Code::new();
    for range in numbers.chunk_by(|number, next| number + 1 == *next) {
        let (first, last) = (range[0], range[range.len() - 1]);
        code.extend(when(BPF_JGE, first, unless(BPF_JGT, last, then.clone())));
    }
    code
}

fn when_it_holds(condition: &Condition, then: Code) -> Code {
    match *condition {
        Condition::OneOf {
            argument,
            mask: bits,
            ref values,
        } => {
            let values: Vec<u32> = values.iter().map(|&value| value as u32).collect();
            let mut code = load(Field::Low(argument));
            if bits != u32::MAX {
                code.extend(mask(bits));
            }
            code.extend(when_any(&values, then));
            code
        }
        Condition::HasAny { argument, bits } => {
            [load(Field::Low(argument)), when(BPF_JSET, bits, then)].concat()
        }
        Condition::HasNone { argument, bits } => {
            [load(Field::Low(argument)), unless(BPF_JSET, bits, then)].concat()
        }
        Condition::AtLeast { argument, value } => [
            load(Field::Low(argument)),
            when(BPF_JGE, value, then.clone()),
            load(Field::High(argument)),
            unless(BPF_JEQ, 0, then),
        ]
        .concat(),
    }
}

#[cfg(test)]
mod tests {
    use libc::*;
    use model::{Protection, Tier};

    use super::*;
    use crate::policy::linux::candidates;

    const KEY: u64 = 0x1234_5678_9abc_def0;

    /// Runs a filter as the kernel would.
    fn verdict(filter: &Filter, arch: u32, number: c_long, args: [u64; 6]) -> u32 {
        let mut data = vec![number as u32, arch, 0, 0];
        data.extend(
            args.iter()
                .flat_map(|&arg| [arg as u32, (arg >> 32) as u32]),
        );
        let (mut word, mut next) = (0, 0);
        loop {
            let sock_filter { code, jt, jf, k } = filter.code[next];
            next += 1;
            let holds = match u32::from(code) {
                BPF_RET => return k,
                code if code == BPF_LD | BPF_ABS => {
                    word = data[k as usize / 4];
                    continue;
                }
                code if code == BPF_ALU | BPF_AND => {
                    word &= k;
                    continue;
                }
                code if code == BPF_JMP | BPF_JEQ => word == k,
                code if code == BPF_JMP | BPF_JGE => word >= k,
                code if code == BPF_JMP | BPF_JGT => word > k,
                code if code == BPF_JMP | BPF_JSET => word & k != 0,
                code => panic!("unknown instruction {code}"),
            };
            next += usize::from(if holds { jt } else { jf });
        }
    }

    fn filter_of(protection: Protection) -> Filter {
        let policy = Policy::of(protection).unwrap();
        let compiler = Compiler {
            key: Some(KEY),
            has_listener: !policy.is_traced(),
        };
        compiler.filter(&syscalls::confined(policy, &[]))
    }

    #[test]
    fn no_tier_allows_a_way_out() {
        let ways_out = [
            (SYS_connect, [3, 0, 0]),
            (SYS_socket, [AF_INET, SOCK_DGRAM, 0]),
            (SYS_socket, [AF_UNIX, SOCK_DGRAM, 0]),
            (SYS_kill, [1, SIGTERM, 0]),
            (SYS_ptrace, [0, 0, 0]),
            (SYS_clone, [CLONE_NEWUSER, 0, 0]),
            (SYS_fchmodat, [AT_FDCWD, 0, 0]),
            (SYS_openat, [AT_FDCWD, 0, O_TRUNC]),
            (SYS_memfd_create, [0, 0, 0]),
            (SYS_io_uring_setup, [0, 0, 0]),
        ];
        for protection in candidates(Some(6)) {
            let filter = filter_of(protection);
            for (number, [first, second, third]) in ways_out {
                let args = [first, second, third, 0, 0, 0].map(|arg| arg as u64);
                let found = verdict(&filter, AUDIT_ARCH, number, args);
                assert_ne!(found, SECCOMP_RET_ALLOW, "{protection}: {number}");
            }
            assert_eq!(
                verdict(&filter, AUDIT_ARCH, SYS_read, [0; 6]),
                SECCOMP_RET_ALLOW
            );
            assert_eq!(
                verdict(&filter, 0, SYS_read, [0; 6]),
                SECCOMP_RET_KILL_PROCESS
            );
        }
    }

    #[test]
    #[cfg(target_arch = "x86_64")]
    fn a_container_allows_no_way_out_in_64_bit_or_32_bit_code() {
        let filters = Filter::for_container(false);
        let allows = |arch, number, [first, second]: [i32; 2]| {
            let args = [first, second, 0, 0, 0, 0].map(|arg| arg as u64);
            let mut verdicts = filters.iter().map(|it| verdict(it, arch, number, args));
            verdicts.all(|found| found == SECCOMP_RET_ALLOW)
        };
        for (native, narrow, args, is_allowed) in [
            (SYS_read, 3, [0, 0], true),
            (SYS_socket, 359, [AF_INET, SOCK_DGRAM], true),
            (SYS_socket, 359, [AF_VSOCK, SOCK_STREAM], false),
            (SYS_clone, 120, [CLONE_NEWUSER, 0], false),
            (SYS_clone, 120, [CLONE_UNTRACED, 0], false),
            (SYS_clone3, 435, [0, 0], false),
            (SYS_unshare, 310, [0, 0], false),
            (SYS_mount, 21, [0, 0], false),
            (SYS_flock, 143, [0, LOCK_EX], false),
            (SYS_fcntl, 221, [0, F_SETLEASE], false),
            (SYS_ioctl, 54, [0, TIOCSETD as i32], false),
            (SYS_keyctl, 288, [0, 0], false),
            (SYS_memfd_create, 356, [0, 0], false),
        ] {
            assert_eq!(allows(AUDIT_ARCH, native, args), is_allowed, "{native}");
            assert_eq!(
                allows(i386::AUDIT_ARCH, narrow, args),
                is_allowed,
                "{narrow}"
            );
        }
    }

    #[test]
    fn only_the_whole_key_passes() {
        let filter = filter_of(Protection::by(Tier::Landlock, Some(6)));
        let kill_with = |key| verdict(&filter, AUDIT_ARCH, SYS_kill, [1, 0, 0, 0, 0, key]);
        assert_eq!(kill_with(KEY), SECCOMP_RET_ALLOW);
        assert_eq!(kill_with(KEY ^ 1), SECCOMP_RET_TRACE);
        assert_eq!(kill_with(KEY ^ 1 << 32), SECCOMP_RET_TRACE);
    }
}
