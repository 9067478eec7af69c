//! Reads the kernel's tables of what a container holds outside its processes.

use std::fs::File;
use std::io::{Read, Seek};
use std::os::fd::OwnedFd;

use anyhow::{Context, Result, anyhow};
use model::Bytes;

use crate::os::posix::tree::Tree;
use crate::os::procinfo;
use crate::policy::linux::container::{FREE_SOCKETS, SOCKET_MEMORY};

/// Each shows the namespace of the process that has opened it.
pub const IPC_TABLES: [&str; 3] = [
    "/proc/sysvipc/shm",
    "/proc/sysvipc/msg",
    "/proc/sysvipc/sem",
];

/// About what the kernel takes for a semaphore, or for a message besides its text.
const ITEM_BYTES: u64 = 64;

pub struct Gauges {
    segments: File,
    queues: File,
    semaphores: File,
    sockets: File,
    traffic: File,
}

impl Gauges {
    /// `init` has opened the [`IPC_TABLES`].
    pub fn new(init: i32, ipc_tables: Vec<OwnedFd>) -> Result<Self> {
        let [segments, queues, semaphores] = <[OwnedFd; 3]>::try_from(ipc_tables)
            .map_err(|_| anyhow!("too many open files; raise `ulimit -n` or lower `-j`"))?
            .map(File::from);
        let open = |name| {
            File::open(format!("/proc/{init}/net/{name}"))
                .context("cannot measure a container's network")
        };
        Ok(Self {
            segments,
            queues,
            semaphores,
            sockets: open("sockstat")?,
            traffic: open("snmp")?,
        })
    }

    /// The memory of System V IPC and of sockets, except what a process is charged with.
    pub fn memory(&self, tree: &Tree<'_>) -> Bytes {
        let segments = read(&self.segments);
        let mut shared = column_sum(&segments, "rss") + column_sum(&segments, "swap");
        if shared > 0 {
            let attached = tree.processes().map(procinfo::proportional_in_segments);
            shared = shared.saturating_sub(attached.map(|size| size.0).sum());
        }
        let queues = read(&self.queues);
        let items = column_sum(&queues, "qnum") + column_sum(&read(&self.semaphores), "nsems");
        let sockets = self.socket_count().saturating_sub(FREE_SOCKETS);
        Bytes(
            shared + column_sum(&queues, "cbytes") + items * ITEM_BYTES + sockets * SOCKET_MEMORY.0,
        )
    }

    /// A socket counts until its data is gone, even if it is closed or not yet accepted.
    fn socket_count(&self) -> u64 {
        let text = read(&self.sockets);
        let line = text.lines().next().unwrap_or_default();
        let count = line.strip_prefix("sockets: used ");
        count.and_then(|count| count.parse().ok()).unwrap_or(0)
    }

    /// Whether the run has aimed at an IPv4 address outside its loopback.
    pub fn has_missed_network(&self) -> bool {
        let text = read(&self.traffic);
        // The first two lines are the table of IP.
        let table = Vec::from_iter(text.lines().take(2)).join("\n");
        column_sum(&table, "OutNoRoutes") > 0
    }
}

fn read(mut table: &File) -> String {
    let mut text = String::with_capacity(4096);
    // An open table stays readable, even once the container has ended.
    let _ = table
        .rewind()
        .and_then(|()| table.read_to_string(&mut text));
    text
}

/// The first line of a table names its columns.
fn column_sum(table: &str, name: &str) -> u64 {
    let mut rows = table.lines().map(str::split_whitespace);
    let column = rows
        .next()
        .and_then(|mut names| names.position(|title| title == name));
    rows.filter_map(|mut row| row.nth(column?)?.parse::<u64>().ok())
        .sum()
}
