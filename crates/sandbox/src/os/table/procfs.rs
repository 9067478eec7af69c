//! The table of Linux, from `/proc`.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Read;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use model::Bytes;

use crate::folder::list;
use crate::wire::Activity;

pub const MAXRSS_UNIT: Bytes = Bytes::kib(1);

pub fn bytes(task: i32, file: &str) -> Vec<u8> {
    // These files state no size, and nearly all fit one read.
    let mut bytes = Vec::with_capacity(4096);
    let _ = fs::File::open(format!("/proc/{task}/{file}"))
        .and_then(|file| file.take(16 << 20).read_to_end(&mut bytes));
    bytes
}

fn read(task: i32, file: &str) -> String {
    String::from_utf8_lossy(&bytes(task, file)).into_owned()
}

/// The number on the line that starts with `label`.
fn field(text: &str, label: &str) -> Option<u64> {
    let rest = text.lines().find_map(|line| line.strip_prefix(label))?;
    rest.split_whitespace().next()?.parse().ok()
}

pub fn names(task: i32, folder: &str) -> Vec<OsString> {
    let names = list(format!("/proc/{task}/{folder}").as_ref());
    names.into_iter().flatten().collect()
}

fn open_files(task: i32) -> impl Iterator<Item = fs::Metadata> {
    let folder = PathBuf::from(format!("/proc/{task}/fd"));
    (names(task, "fd").into_iter()).filter_map(move |name| folder.join(name).metadata().ok())
}

/// Whether this descriptor of a thread's always has as much to read as is asked for.
pub fn is_endless_file(task: i32, descriptor: i32) -> bool {
    let path = fs::read_link(format!("/proc/{task}/fd/{descriptor}")).unwrap_or_default();
    ["/dev/zero", "/dev/random", "/dev/urandom"]
        .iter()
        .any(|it| path == Path::new(it))
}

/// Whether this descriptor of a thread's is a folder like `/proc/self/fd`.
pub fn lists_descriptors(task: i32, descriptor: i32) -> bool {
    fs::read_link(format!("/proc/{task}/fd/{descriptor}"))
        .is_ok_and(|it| it.starts_with("/proc") && it.ends_with("fd"))
}

/// The process of a thread that this launcher traces.
pub fn process_of_tracee(task: i32) -> Option<i32> {
    let status = read(task, "status");
    let is_ours = field(&status, "TracerPid:")? == u64::from(std::process::id());
    is_ours.then_some(field(&status, "Tgid:")? as i32)
}

/// The process of a thread that this launcher has started, however indirectly.
pub fn process_of_descendant(task: i32) -> Option<i32> {
    let parent = |&it: &i32| stat_field(it, 1)?.parse().ok();
    let mut ancestors = std::iter::successors(parent(&task), parent).take(1 << 16);
    let process = field(&read(task, "status"), "Tgid:")? as i32;
    ancestors
        .any(|it| it as u32 == std::process::id())
        .then_some(process)
}

pub fn threads(process: i32) -> impl Iterator<Item = i32> {
    (names(process, "task").into_iter()).filter_map(|name| name.to_str()?.parse().ok())
}

/// The umask of a thread's process.
pub fn umask(task: i32) -> Option<u32> {
    u32::from_str_radix(&field(&read(task, "status"), "Umask:")?.to_string(), 8).ok()
}

pub fn unlisted_threads(_: i32) -> usize {
    0
}

pub fn children(task: i32) -> Vec<i32> {
    static IS_LISTED: LazyLock<bool> =
        LazyLock::new(|| Path::new("/proc/thread-self/children").exists());
    if *IS_LISTED {
        let list = read(task, &format!("task/{task}/children"));
        return list
            .split_whitespace()
            .filter_map(|child| child.parse().ok())
            .collect();
    }
    // A kernel can be built without that file.
    let all = list(Path::new("/proc")).into_iter().flatten();
    let parent = Some(task.to_string());
    (all.filter_map(|it| it.to_str()?.parse().ok())
        .filter(|&it| stat_field(it, 1) == parent))
    .collect()
}

/// None, as the launcher inherits them.
pub fn orphans(_: i32, _: impl Iterator<Item = i32>) -> Vec<i32> {
    Vec::new()
}

/// The kernel's `CPUCLOCK_VIRT` and `CPUCLOCK_SCHED`.
#[derive(Clone, Copy)]
pub enum Clock {
    /// Outside the kernel, to the nearest tick.
    User = 1,
    Whole = 2,
}

/// The CPU time of all threads of a process, without its children. Works until it is collected.
pub fn cpu_time(process: i32, clock: Clock) -> Duration {
    // The kernel's MAKE_PROCESS_CPUCLOCK.
    let clock = !process << 3 | clock as i32;
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the call writes one `timespec`.
    unsafe { libc::clock_gettime(clock, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// Its own, and that of the children that it has waited for.
pub fn cpu_times(process: i32) -> [Duration; 2] {
    let ticks = [13, 14].map(|index| {
        stat_field(process, index)
            .and_then(|it| it.parse().ok())
            .unwrap_or(0)
    });
    let waited_for =
        Duration::from_secs(ticks[0] + ticks[1]) / rustix::param::clock_ticks_per_second() as u32;
    [cpu_time(process, Clock::Whole), waited_for]
}

/// Whether it computes, or waits for a core or a disk.
pub fn is_busy(task: i32) -> bool {
    // The parent of a `vfork` waits like this too.
    let has_borrower = || children(task).into_iter().any(|it| !has_called_exec(it));
    match state(task) {
        'D' => !has_borrower(),
        state => state == 'R',
    }
}

/// Whether it looks like the child of a `vfork` by that thread.
pub fn borrows_memory(process: i32, parent: i32) -> bool {
    !has_called_exec(process) && state(parent) == 'D'
}

/// Whether it has the file of this device and inode open.
pub fn holds(process: i32, file: (u64, u64)) -> bool {
    open_files(process).any(|it| (it.dev(), it.ino()) == file)
}

/// A field of `stat`, counted from the one after the name.
fn stat_field(task: i32, index: usize) -> Option<String> {
    let stat = read(task, &format!("task/{task}/stat"));
    stat.rsplit_once(") ")?
        .1
        .split(' ')
        .nth(index)
        .map(str::to_owned)
}

pub fn state(task: i32) -> char {
    stat_field(task, 0)
        .and_then(|state| state.chars().next())
        .unwrap_or('X')
}

pub fn has_called_exec(task: i32) -> bool {
    let flags = stat_field(task, 6).and_then(|flags| flags.parse::<u32>().ok());
    flags.is_none_or(|flags| flags & libc::PF_FORKNOEXEC as u32 == 0)
}

pub fn has_left_launcher(task: i32) -> bool {
    // gVisor shows no flags.
    has_called_exec(task) && bytes(task, "cmdline") != bytes(std::process::id() as i32, "cmdline")
}

pub struct Mapping {
    pub range: Range<u64>,
    pub is_guard: bool,
    pub is_code: bool,
    pub is_shared: bool,
    /// A file, a name in brackets, or nothing.
    pub name: PathBuf,
}

pub fn mappings(task: i32) -> Vec<Mapping> {
    let mapping = |line: &[u8]| {
        let mut fields = line.splitn(6, |&it| it == b' ');
        let ((start, end), access) = (
            str::from_utf8(fields.next()?).ok()?.split_once('-')?,
            fields.next()?,
        );
        Some(Mapping {
            range: u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?,
            is_guard: access.starts_with(b"---"),
            is_code: access.contains(&b'x'),
            is_shared: access.ends_with(b"s"),
            name: OsStr::from_bytes(fields.nth(3).unwrap_or_default().trim_ascii_start()).into(),
        })
    };
    bytes(task, "maps")
        .split(|&it| it == b'\n')
        .filter_map(mapping)
        .collect()
}

/// The processor that it last ran on.
pub fn processor(task: i32) -> Option<u32> {
    stat_field(task, 36)?.parse().ok()
}

/// The signals that it catches, blocks or ignores, and has waiting. All, where that is not known.
pub fn signal_sets(task: i32) -> [u64; 3] {
    let status = read(task, "status");
    let set = |label| {
        let digits = status.lines().find_map(|it| it.strip_prefix(label));
        digits
            .and_then(|it: &str| u64::from_str_radix(it.trim(), 16).ok())
            .unwrap_or(u64::MAX)
    };
    [
        set("SigCgt:"),
        set("SigBlk:") | set("SigIgn:"),
        set("SigPnd:") | set("ShdPnd:"),
    ]
}

/// Whether a word of its command line is a path that leads into `folder`, which is a real path.
pub fn has_argument_in(process: i32, folder: &Path) -> bool {
    let (line, start) = (bytes(process, "cmdline"), format!("/proc/{process}/cwd"));
    line.split(|&byte| byte == 0).any(|word| {
        let real = Path::new(&start)
            .join(OsStr::from_bytes(word))
            .canonicalize();
        real.is_ok_and(|real| real.starts_with(folder))
    })
}

pub fn resident(task: i32) -> Bytes {
    let pages = read(task, "statm")
        .split(' ')
        .nth(1)
        .and_then(|pages| pages.parse::<u64>().ok());
    Bytes(pages.unwrap_or(0) * rustix::param::page_size() as u64)
}

/// Resident memory, with each shared page divided among those who share it.
pub fn proportional(task: i32) -> Bytes {
    field(&read(task, "smaps_rollup"), "Pss:").map_or_else(|| resident(task), Bytes::kib)
}

/// The most that a process has had since its last `execve`.
pub struct Peaks {
    pub resident: Bytes,
    pub address_space: Bytes,
    pub file_slots: u64,
}

pub fn peaks(task: i32) -> Peaks {
    let status = read(task, "status");
    let field = |label| field(&status, label).unwrap_or(0);
    Peaks {
        // gVisor tells only the second.
        resident: Bytes::kib(field("VmHWM:").max(field("VmRSS:"))),
        address_space: Bytes::kib(field("VmPeak:")),
        file_slots: field("FDSize:"),
    }
}

pub fn stack_size(task: i32) -> Bytes {
    Bytes::kib(field(&read(task, "status"), "VmStk:").unwrap_or(0))
}

/// The mapping that holds `address`, if it lies right above a guard, as a thread's stack does.
pub fn guarded_mapping(task: i32, address: u64) -> Option<Range<u64>> {
    let mappings = mappings(task);
    let [below, own] = mappings
        .array_windows()
        .find(|[_, it]| it.range.contains(&address))?;
    (below.is_guard && below.range.end == own.range.start).then(|| own.range.clone())
}

/// The system call that a thread is blocked in: its number and arguments.
fn blocked_in(task: i32) -> Option<(i64, [u64; 6])> {
    let line = read(task, "syscall");
    let (number, rest) = line.split_once(' ')?;
    let words = rest
        .split(' ')
        .map_while(|it| u64::from_str_radix(it.strip_prefix("0x")?, 16).ok());
    let words = Vec::from_iter(words);
    Some((number.parse().ok()?, *words.first_chunk()?))
}

/// What these threads do, none of which computes.
pub fn idle_activity(tasks: &[i32]) -> Activity {
    let calls = Vec::from_iter(tasks.iter().filter_map(|&task| blocked_in(task)));
    let sleeps =
        (calls.iter()).any(|it| matches!(it.0, libc::SYS_nanosleep | libc::SYS_clock_nanosleep));
    // A read, or an event loop with no timer.
    let awaits_input = calls.iter().any(|&(number, args)| match number {
        libc::SYS_read | libc::SYS_readv => true,
        libc::SYS_epoll_pwait => args[3] as i32 == -1,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_epoll_wait => args[3] as i32 == -1,
        _ => false,
    });
    match awaits_input && !sleeps {
        true => Activity::Reading {
            alone: tasks.len() == 1,
        },
        false => Activity::Waiting,
    }
}

/// The inode and size of each open file on `device` that no longer has a name.
pub fn nameless_files(task: i32, device: u64) -> impl Iterator<Item = (u64, Bytes)> {
    open_files(task)
        .filter(move |file| file.nlink() == 0 && file.dev() == device)
        .map(|file| (file.ino(), Bytes(file.size())))
}

/// `tasks` maps threads to their processes. One that calls `execve` gives up its id without any news.
pub fn is_among(task: i32, tasks: &BTreeMap<i32, i32>) -> bool {
    (tasks.get(&task))
        .is_some_and(|process| Path::new(&format!("/proc/{process}/task/{task}")).exists())
        // A census may not have seen it yet.
        || process_of_descendant(task).is_some()
}
