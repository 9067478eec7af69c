//! Decides the calls that the filter cannot, and notes those that it refuses.
//!
//! A call that is not known here fails. One on a process is checked on its registers alone, which
//! no other thread can change.

use std::collections::{HashMap, HashSet};
use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;

use model::{Bytes, Tier};
use rustix::io::Errno;

use super::caller::{Call, Caller};
use super::calls::{self, FREEING, Use};
use super::denials::Refusal;
use super::lists::{ASKING, SIGNALLING, STARTING_LIBRARY, STARTING_RUNTIME, TIMING};
use super::request::{Decision, Request};
use super::rules::Rules;
use super::syscall::{kill, process_group};
use super::view::View;
use super::{locks, sockets};
use crate::os::posix::tree::{Tasks, Tree};
use crate::os::table;
use crate::{DenialKind, Job};

const LARGE_ALLOCATION: Bytes = Bytes(super::filter::WATCHED_ALLOCATION_BYTES as u64);

pub struct Broker<'a> {
    /// None with the sandbox off, where nothing is refused.
    pub view: Option<View<'a>>,
    departed: HashSet<i32>,
    /// The processes to which the run itself, or the broker, has sent `SIGKILL`.
    killed: HashSet<i32>,
    lonely_readers: HashMap<i32, OwnedFd>,
    /// No file is made or changed without a stop.
    has_stopped: bool,
    /// Whether any of the run's processes has asked for a signal later on.
    pub has_timer: bool,
}

impl<'a> Broker<'a> {
    pub fn new(job: &'a Job, rules: Option<&'a Rules>, root: i32) -> Self {
        Self {
            view: rules.map(|rules| View::new(job, rules, root)),
            departed: HashSet::new(),
            killed: HashSet::new(),
            lonely_readers: HashMap::new(),
            has_stopped: false,
            has_timer: false,
        }
    }

    pub fn tier(&self) -> Option<Tier> {
        self.view.as_ref().map(|it| it.rules.site.tier)
    }

    pub fn own_folder(&self) -> Option<(&Path, Bytes, u32)> {
        let view = self.view.as_ref().filter(|_| self.has_stopped)?;
        let (size, files) = view.copied.unwrap_or_default();
        Some((&view.home().own, size, files))
    }

    /// Tidies up after the run. Returns why one of its own files could not be made.
    pub fn finish(self) -> io::Result<Option<io::Error>> {
        let view = self.view.filter(|_| self.has_stopped);
        view.map_or(Ok(None), |view| view.home().empty().map(|()| view.failure))
    }

    pub fn note_departure(&mut self, task: i32) {
        self.departed.insert(task);
        self.lonely_readers.remove(&task);
    }

    /// The task is about to end, and still has its memory.
    pub fn note_exit(&self, task: i32, tree: &mut Tree<'_>) {
        let peaks = table::peaks(task);
        tree.peak_memory = tree.peak_memory.max(peaks.resident);
        Self::note_limits(&peaks, tree);
        tree.look_at_disk();
    }

    pub fn note_limits(peaks: &table::Peaks, tree: &mut Tree<'_>) {
        let evidence = &mut tree.evidence;
        evidence.file_slots = evidence.file_slots.max(peaks.file_slots);
        evidence.address_space = evidence.address_space.max(peaks.address_space);
    }

    pub fn note_refused_mapping(call: &Call, tree: &mut Tree<'_>) {
        tree.evidence.lacked_memory = true;
        if call.number == libc::SYS_mmap && Bytes(call.args[1]) >= LARGE_ALLOCATION {
            tree.refused_allocation = Some(Bytes(call.args[1]));
        }
    }

    pub fn has_killed(&self, process: i32) -> bool {
        self.killed.contains(&process)
    }

    pub fn kill(&mut self, process: i32) {
        self.killed.insert(process);
        let _ = kill(process, libc::SIGKILL);
    }

    pub fn decide(&mut self, task: &dyn Caller, call: &Call, tree: &mut Tree<'_>) -> Decision {
        (self.has_stopped, tree.has_started) = (true, true);
        (self.decision(task, call, tree)).unwrap_or_else(|error| Decision::Answer(Err(error)))
    }

    fn decision(
        &mut self,
        task: &dyn Caller,
        call: &Call,
        tree: &mut Tree<'_>,
    ) -> Result<Decision, Errno> {
        let (number, [first, second, ..]) = (call.number, call.args);
        if FREEING.contains(&number) {
            tree.look_at_disk();
            return Ok(Decision::Pass);
        } else if TIMING.contains(&number) {
            self.has_timer = true;
            return Ok(Decision::Pass);
        } else if SIGNALLING.contains(&number) {
            return self.signal(task.id(), call, tree);
        } else if STARTING_LIBRARY.contains(&number) || number == libc::SYS_rt_sigaction {
            return self.check_code(task.id(), tree);
        }
        let Some(view) = &mut self.view else {
            return Ok(Decision::Pass);
        };
        if calls::uses_of(call).any(Use::writes) {
            tree.evidence.has_written = true;
            tree.look_at_disk();
        }
        let mut request = Request {
            task,
            call,
            tasks: &tree.tasks,
            view,
            denials: &mut tree.denials,
            lonely_readers: &mut self.lonely_readers,
        };
        if let Some(paths) = calls::paths_of(number) {
            return request.decide_paths(paths);
        }
        let (target, error) = match number {
            libc::SYS_bind | libc::SYS_listen | libc::SYS_connect => {
                return sockets::decide(&mut request);
            }
            libc::SYS_fchmod | libc::SYS_fchown => {
                return request.change(&calls::name(number), None);
            }
            libc::SYS_getcwd => return Ok(Decision::Follow(Vec::new())),
            _ if STARTING_RUNTIME.contains(&number) => return Ok(Decision::Pass),
            libc::SYS_prlimit64 | libc::SYS_sched_setaffinity => {
                return self.on_process(number, first as i32, tree);
            }
            libc::SYS_setpriority if first as u32 == 0 => {
                return self.on_process(number, second as i32, tree);
            }
            libc::SYS_ptrace if second as i32 > 0 && !tree.tasks.contains_key(&(second as i32)) => {
                return Err(refuse_outsider(number, second as i32, tree));
            }
            _ if locks::is_lock(call) => return locks::decide(&mut request),
            _ if ASKING.contains(&number) => return ask_about(first as i32, tree),
            libc::SYS_getpriority if first as u32 == 0 => return ask_about(second as i32, tree),
            libc::SYS_sendto | libc::SYS_sendmsg | libc::SYS_sendmmsg => {
                return Err(sockets::refuse_network(&mut request));
            }
            libc::SYS_socket | libc::SYS_socketpair => match first as i32 {
                libc::AF_UNIX => ("a datagram socket", Errno::ACCESS),
                _ => ("the network", Errno::ACCESS),
            },
            libc::SYS_prctl => ("", Errno::INVAL),
            libc::SYS_ptrace | libc::SYS_fcntl | libc::SYS_setpriority => ("", Errno::PERM),
            _ => ("", Errno::NOSYS),
        };
        tree.denials.note(number, target);
        Err(error)
    }

    /// Without Landlock, a race can get `execve` past the check of its path, and a program can name
    /// any loader. So what has been loaded is checked: by a tracer at once, and else at its first call.
    pub fn check_code(&mut self, task: i32, tree: &mut Tree<'_>) -> Result<Decision, Errno> {
        let rules = self
            .view
            .as_ref()
            .map(|it| it.rules)
            .filter(|it| it.site.abi == 0);
        let foreign = rules.and_then(|rules| {
            Some((
                table::mappings(task)
                    .into_iter()
                    .filter(|it| it.is_code && !it.is_shared && it.name.is_absolute())
                    .map(|it| it.name)
                    .find(|it| !rules.allows(it, false))?,
                rules,
            ))
        });
        let Some((path, rules)) = foreign else {
            return Ok(Decision::Pass);
        };
        if let Some(refusal) = Refusal::of(libc::SYS_execve, &path, Use::Run, rules) {
            tree.denials.note_refusal(libc::SYS_execve, &refusal);
        }
        self.kill(tree.process_of(task));
        Err(Errno::PERM)
    }

    fn on_process(&self, number: i64, target: i32, tree: &mut Tree<'_>) -> Result<Decision, Errno> {
        match () {
            _ if table::is_among(target, &tree.tasks) => Ok(Decision::Pass),
            // As for any process: it works on a zombie, and fails once that is gone.
            _ if self.departed.contains(&target) && number == libc::SYS_kill => {
                Ok(Decision::Answer(kill(target, 0)))
            }
            _ if self.departed.contains(&target) => Err(Errno::SRCH),
            _ => Err(refuse_outsider(number, target, tree)),
        }
    }

    fn signal(&mut self, task: i32, call: &Call, tree: &mut Tree<'_>) -> Result<Decision, Errno> {
        let (number, target) = (call.number, call.args[0] as i32);
        let names_thread = matches!(number, libc::SYS_tgkill | libc::SYS_rt_tgsigqueueinfo);
        let signal = call.args[1 + usize::from(names_thread)] as i32;
        let is_group = number == libc::SYS_kill && target <= 0;
        let named = match is_group {
            true => group_members(task, target, &tree.tasks),
            false => Vec::from_iter(tree.tasks.get(&target).copied()),
        };
        if signal == libc::SIGKILL {
            self.killed.extend(&named);
        }
        match &self.view {
            None => Ok(Decision::Pass),
            Some(_) if !is_group => self.on_process(number, target, tree),
            Some(_) if named.is_empty() && target == -1 => Err(Errno::SRCH),
            Some(_) if named.is_empty() && self.departed.contains(&target.wrapping_neg()) => {
                Err(Errno::SRCH)
            }
            Some(_) if named.is_empty() => Err(refuse_outsider(number, target, tree)),
            Some(view) if view.rules.site.scopes_signals() => Ok(Decision::Pass),
            Some(_) => {
                let results = named.iter().map(|&process| kill(process, signal));
                Ok(Decision::Answer(results.fold(Err(Errno::SRCH), Result::or)))
            }
        }
    }
}

/// What another run has set for itself could be a message, so there seems to be no such process.
fn ask_about(target: i32, tree: &Tree<'_>) -> Result<Decision, Errno> {
    if target as u32 == std::process::id() || table::is_among(target, &tree.tasks) {
        Ok(Decision::Pass)
    } else {
        Err(Errno::SRCH)
    }
}

fn refuse_outsider(number: i64, target: i32, tree: &mut Tree<'_>) -> Errno {
    if target == 0 || kill(target, 0) == Err(Errno::SRCH) {
        return Errno::SRCH;
    }
    (tree.denials).note_as(DenialKind::Trespass, number, "another process");
    Errno::PERM
}

/// Those of the run's own processes that `kill` means by 0, -1 or a group.
fn group_members(task: i32, target: i32, tasks: &Tasks) -> Vec<i32> {
    let group_of = |task: i32| process_group(task).ok();
    let is_named = |process: &i32| match target {
        -1 => tasks.get(&task) != Some(process),
        0 => group_of(*process) == group_of(task),
        _ => group_of(*process) == target.checked_neg(),
    };
    let processes = tasks.iter().filter(|(task, process)| task == process);
    processes.map(|it| *it.1).filter(is_named).collect()
}
