//! How much memory a process has, and what it has mapped.

use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use model::Bytes;

use super::{number_after, read, read_bytes};

/// The unit of `ru_maxrss`.
pub const MAXRSS_UNIT: Bytes = Bytes::kib(1);

pub fn resident(task: i32) -> Bytes {
    field_of_statm(task, 1)
}

/// The part of that which lies in mapped files.
pub fn resident_in_files(task: i32) -> Bytes {
    field_of_statm(task, 2)
}

fn field_of_statm(task: i32, index: usize) -> Bytes {
    let statm = read(task, "statm");
    let pages = statm
        .split(' ')
        .nth(index)
        .and_then(|pages| pages.parse::<u64>().ok());
    Bytes(pages.unwrap_or(0) * rustix::param::page_size() as u64)
}

/// Resident memory, with each shared page divided among those who share it.
pub fn proportional(task: i32) -> Bytes {
    number_after(&read(task, "smaps_rollup"), "Pss:").map_or_else(|| resident(task), Bytes::kib)
}

/// The part of that which lies in segments of System V shared memory.
pub fn proportional_in_segments(task: i32) -> Bytes {
    let mut total = 0;
    let mut is_segment = false;
    for line in read(task, "smaps").lines() {
        if let Some(mapping) = parse_mapping(line.as_bytes()) {
            is_segment = mapping.name.as_os_str().as_bytes().starts_with(b"/SYSV");
        } else if is_segment {
            total += number_after(line, "Pss:").unwrap_or(0);
        }
    }
    Bytes::kib(total)
}

pub fn stack_size(task: i32) -> Bytes {
    Bytes::kib(number_after(&read(task, "status"), "VmStk:").unwrap_or(0))
}

/// The most that a process has had since its last `execve`.
pub struct Peaks {
    pub resident: Bytes,
    pub address_space: Bytes,
    pub file_slots: u64,
}

pub fn peaks(task: i32) -> Peaks {
    let status = read(task, "status");
    let field = |label| number_after(&status, label).unwrap_or(0);
    Peaks {
        // gVisor tells only the second.
        resident: Bytes::kib(field("VmHWM:").max(field("VmRSS:"))),
        address_space: Bytes::kib(field("VmPeak:")),
        file_slots: field("FDSize:"),
    }
}

pub struct Mapping {
    pub range: Range<u64>,
    pub is_guard: bool,
    pub is_code: bool,
    pub is_writable: bool,
    pub is_shared: bool,
    /// A file, a name in brackets, or nothing.
    pub name: PathBuf,
}

pub fn mappings(task: i32) -> Vec<Mapping> {
    read_bytes(task, "maps")
        .split(|&byte| byte == b'\n')
        .filter_map(parse_mapping)
        .collect()
}

/// A line has the range, the access, the offset, the device, the inode and the name.
fn parse_mapping(line: &[u8]) -> Option<Mapping> {
    let mut fields = line.splitn(6, |&byte| byte == b' ');
    let (start, end) = str::from_utf8(fields.next()?).ok()?.split_once('-')?;
    let access = fields.next()?;
    let name = fields.nth(3).unwrap_or_default().trim_ascii_start();
    Some(Mapping {
        range: u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?,
        is_guard: access.starts_with(b"---"),
        is_code: access.contains(&b'x'),
        is_writable: access.contains(&b'w'),
        is_shared: access.ends_with(b"s"),
        name: OsStr::from_bytes(name).into(),
    })
}

/// The mapping that holds `address`, if it lies right above a guard, as a thread's stack does.
pub fn guarded_mapping(task: i32, address: u64) -> Option<Range<u64>> {
    let mappings = mappings(task);
    let [below, own] = mappings
        .array_windows()
        .find(|[_, own]| own.range.contains(&address))?;
    (below.is_guard && below.range.end == own.range.start).then(|| own.range.clone())
}

/// The file that it runs, as [`mappings`] names it.
pub fn executable(task: i32) -> PathBuf {
    std::fs::read_link(format!("/proc/{task}/exe")).unwrap_or_default()
}
