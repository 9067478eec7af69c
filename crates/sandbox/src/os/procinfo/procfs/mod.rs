//! The table of Linux, from `/proc`.

mod activity;
mod family;
mod files;
mod memory;

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::str::FromStr;

pub use self::activity::*;
pub use self::family::*;
pub use self::files::*;
pub use self::memory::*;
use crate::folder;

const MAX_FILE_BYTES: u64 = 16 << 20;

/// A field of `stat`, counted from the one after the name.
#[derive(Clone, Copy)]
enum Stat {
    State = 0,
    Parent = 1,
    Flags = 6,
    ChildrenUserTicks = 13,
    ChildrenSystemTicks = 14,
    Processor = 36,
}

/// The content of a file in a thread's folder.
pub fn read_bytes(task: i32, file: &str) -> Vec<u8> {
    // These files state no size, and nearly all fit one read.
    let mut bytes = Vec::with_capacity(4096);
    if let Ok(file) = File::open(format!("/proc/{task}/{file}")) {
        // The thread may end at any moment.
        let _ = file.take(MAX_FILE_BYTES).read_to_end(&mut bytes);
    }
    bytes
}

/// The names in a folder in a thread's folder.
pub fn list(task: i32, name: &str) -> Vec<OsString> {
    let names = folder::list(format!("/proc/{task}/{name}").as_ref());
    names.into_iter().flatten().collect()
}

/// Splits `/proc/7/fd/1` into 7 and `fd/1`.
pub fn split_proc_path(path: &Path) -> Option<(i32, PathBuf)> {
    let mut parts = path.strip_prefix("/proc").ok()?.iter();
    let task = parts.next()?.to_str()?.parse().ok()?;
    Some((task, parts.collect()))
}

fn read(task: i32, file: &str) -> String {
    String::from_utf8_lossy(&read_bytes(task, file)).into_owned()
}

/// The first word on the line that starts with `label`.
fn word_after<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    let rest = text.lines().find_map(|line| line.strip_prefix(label))?;
    rest.split_whitespace().next()
}

fn number_after(text: &str, label: &str) -> Option<u64> {
    word_after(text, label)?.parse().ok()
}

fn stat_field<T: FromStr>(task: i32, field: Stat) -> Option<T> {
    let stat = read(task, &format!("task/{task}/stat"));
    let (_, after_name) = stat.rsplit_once(") ")?;
    after_name.split(' ').nth(field as usize)?.parse().ok()
}
