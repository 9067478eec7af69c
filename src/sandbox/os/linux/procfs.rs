//! What `/proc` says about a process. One that has just ended reads as nothing.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::Read;
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::path::PathBuf;

use super::syscall::list;
use crate::model::Bytes;

pub fn bytes(task: i32, file: &str) -> Vec<u8> {
    // These files state no size, and nearly all fit one read.
    let mut bytes = Vec::with_capacity(4096);
    let _ = fs::File::open(format!("/proc/{task}/{file}"))
        .and_then(|file| file.take(1 << 20).read_to_end(&mut bytes));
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

pub fn open_files(task: i32) -> impl Iterator<Item = fs::Metadata> {
    let folder = PathBuf::from(format!("/proc/{task}/fd"));
    (names(task, "fd").into_iter()).filter_map(move |name| folder.join(name).metadata().ok())
}

/// The process of a thread that this launcher traces.
pub fn process_of_tracee(task: i32) -> Option<i32> {
    let status = read(task, "status");
    let is_ours = field(&status, "TracerPid:")? == u64::from(std::process::id());
    is_ours.then_some(field(&status, "Tgid:")? as i32)
}

pub fn threads(process: i32) -> impl Iterator<Item = i32> {
    (names(process, "task").into_iter()).filter_map(|name| name.to_str()?.parse().ok())
}

pub fn children(task: i32) -> Vec<i32> {
    let list = read(task, &format!("task/{task}/children"));
    list.split_whitespace()
        .filter_map(|child| child.parse().ok())
        .collect()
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

pub fn is_jvm(task: i32) -> bool {
    read(task, "maps").contains("/libjvm.so")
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
        resident: Bytes::kib(field("VmHWM:")),
        address_space: Bytes::kib(field("VmPeak:")),
        file_slots: field("FDSize:"),
    }
}

pub fn stack_size(task: i32) -> Bytes {
    Bytes::kib(field(&read(task, "status"), "VmStk:").unwrap_or(0))
}

/// The mapping that holds `address`, if it lies right above a guard, as a thread's stack does.
pub fn guarded_mapping(task: i32, address: u64) -> Option<Range<u64>> {
    let mapping = |line: &str| {
        let (range, rest) = line.split_once(' ')?;
        let (start, end) = range.split_once('-')?;
        let range = u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?;
        Some((range, rest.starts_with("---")))
    };
    let mappings: Vec<_> = read(task, "maps").lines().filter_map(mapping).collect();
    let [(below, is_guard), (range, _)] = mappings
        .array_windows()
        .find(|[_, (range, _)]| range.contains(&address))?;
    (*is_guard && below.end == range.start).then(|| range.clone())
}

/// The number and first four arguments of the system call that a thread is blocked in.
pub fn blocked_in(task: i32) -> Option<(i64, [u64; 4])> {
    let line = read(task, "syscall");
    let mut words = line.split(' ');
    let number = words.next()?.parse().ok()?;
    let mut argument = || u64::from_str_radix(words.next()?.strip_prefix("0x")?, 16).ok();
    Some((number, [argument()?, argument()?, argument()?, argument()?]))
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
}
