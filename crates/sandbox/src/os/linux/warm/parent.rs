//! One interpreter that has started, and that the launcher keeps stopped between its forks.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rustix::net::{RecvFlags, recv};

use super::Recipe;
use crate::Job;
use crate::os::linux::broker::Broker;
use crate::os::linux::file_rules::{FileRules, RulesCache};
use crate::os::linux::pinned::Pinned;
use crate::os::linux::spawn::{Attachment, Restrictions, Spawner};
use crate::os::linux::syscall;
use crate::os::linux::trace::{FdChannel, HeadStart, Tracer};
use crate::os::linux::tracee::{self, Tracee};
use crate::os::posix::rlimits;
use crate::os::posix::supervise::supervise_until_paused;
use crate::os::posix::tree::{Monitor, Tree};
use crate::os::procinfo;
use crate::policy::linux::syscalls::CHANNEL_FD;

pub const LOAD_TIME: Duration = Duration::from_secs(30);
const MAX_NAMES_BYTES: usize = 64 << 10;

/// The parts of the launcher that start a job.
pub struct Host<'a> {
    pub rules: &'a mut RulesCache,
    pub spawner: &'a mut Spawner,
    pub child_signals: BorrowedFd<'a>,
}

pub struct Parent {
    process: Tracee,
    channel: FdChannel,
    /// The names of the modules that it has loaded, and a fresh interpreter has not.
    pub modules: BTreeSet<OsString>,
    /// What it has printed to standard error, as each run would have.
    warnings: Vec<u8>,
    pub head_start: HeadStart,
}

/// A child that is confined and runs.
pub struct Fork {
    pub pid: i32,
    /// Keeps the rules for its own `/proc` folder pointing at live inodes.
    _own_proc: Vec<Pinned>,
}

impl Parent {
    pub(super) fn load(recipe: &Recipe, host: Host<'_>) -> Result<Self> {
        let job = &recipe.job;
        let rules = host.rules.rules_for(job)?;
        let stdin = if recipe.has_seekable_input {
            File::open("/dev/null")?.into()
        } else {
            io::pipe()?.0.into()
        };
        let (printed, stdout) = io::pipe()?;
        let (mut errors, stderr) = io::pipe()?;
        let streams = [stdin, stdout.into(), stderr.into()];
        let restrictions = Restrictions::new(job, Some(rules), &[]);
        let (child, attachment) = host.spawner.spawn(job, &streams, restrictions)?;

        let mut tree = Tree::new(job, child.pid, Instant::now());
        let mut broker = Broker::new(job, Some(rules), child.pid);
        let mut tracer = Tracer::new(&mut broker, host.child_signals, None);
        let watched = supervise_until_paused(&mut tracer, &mut tree, streams);
        let head_start = tracer.head_start(&tree);
        let ready = watched.and_then(|()| {
            let mut warnings = vec![0; rustix::io::ioctl_fionread(&errors)? as usize];
            let is_quiet =
                rustix::io::ioctl_fionread(&printed)? == 0 && warnings.len() <= libc::PIPE_BUF;
            ensure!(is_quiet, "the interpreter prints as it starts");
            errors.read_exact(&mut warnings)?;
            check_fit_to_fork(&tree)?;
            let Attachment::Ptrace(Some(channel)) = attachment else {
                bail!("it has no channel");
            };
            let modules = receive_names(&channel)?;
            close_streams(Tracee(child.pid))?;
            Ok((channel, modules, warnings))
        });
        if ready.is_err() {
            tracer.kill_all(&mut tree);
        }
        let parent = ready.map(|(channel, modules, warnings)| {
            procinfo::keep_between_runs(child.pid);
            Self {
                process: Tracee(child.pid),
                channel,
                modules,
                warnings,
                head_start,
            }
        });
        broker.finish().context("cannot empty a run's own /tmp")?;
        parent
    }

    /// The hook learns `words` from the child's fourth descriptor.
    pub fn fork(
        &self,
        job: &Job,
        words: &[u8],
        streams: &[OwnedFd; 3],
        rules: &FileRules,
    ) -> Result<Fork> {
        let (words_reader, mut words_writer) = io::pipe()?;
        words_writer.write_all(words)?;
        let child = self.process.run_through_fork()?;
        let [stdin, stdout, stderr] = streams.each_ref().map(AsFd::as_fd);
        let own_proc = self
            .confine(
                child,
                job,
                [stdin, stdout, stderr, words_reader.as_fd()],
                rules,
            )
            .inspect_err(|_| child.kill_and_wait())?;
        if !self.warnings.is_empty() {
            // They fit the empty pipe, and a reader that is gone has cancelled the job.
            let _ = rustix::io::write(stderr, &self.warnings);
        }
        child.resume(0);
        Ok(Fork {
            pid: child.0,
            _own_proc: own_proc,
        })
    }

    /// Does for a child what `spawn` does for a fresh process. It has inherited the filter, and has
    /// no descriptor but the channel, so it gets `files` at the numbers from 0.
    fn confine(
        &self,
        child: Tracee,
        job: &Job,
        files: [BorrowedFd<'_>; 4],
        rules: &FileRules,
    ) -> Result<Vec<Pinned>> {
        syscall::make_group_leader(child.0)?;
        for limit in rlimits::for_job(job) {
            syscall::set_limit(child.0, &limit)?;
        }
        let own_proc = rules.allow_proc_of(child.0)?;
        let ruleset = rules.landlock_ruleset().context("there is no Landlock")?;
        self.channel.send(&[&files[..], &[ruleset]].concat())?;
        child.inject(libc::SYS_recvmsg, |stack| {
            Ok(FdChannel::prepare_receipt(stack, false)?.args)
        })?;
        let ruleset = files.len() as u64;
        child.inject(libc::SYS_landlock_restrict_self, |_| Ok([ruleset, 0, 0]))?;
        child.inject(libc::SYS_close_range, |_| {
            Ok([ruleset, CHANNEL_FD as u64, 0])
        })?;
        Ok(own_proc)
    }
}

impl Drop for Parent {
    fn drop(&mut self) {
        // One that was killed from outside has been collected, and its id may be another's.
        if procinfo::stop_keeping(self.process.0) && tracee::is_child(self.process.0) {
            self.process.kill_and_wait();
        }
    }
}

/// Its children must be whole copies of it, and share nothing that one could change for the next.
fn check_fit_to_fork(tree: &Tree<'_>) -> Result<()> {
    ensure!(
        tree.is_paused,
        "the interpreter did not reach the hook's end"
    );
    ensure!(
        tree.tasks.len() == 1,
        "a library keeps a thread or a process"
    );
    let descriptors = procinfo::list(tree.root, "fd");
    ensure!(descriptors.len() == 4, "a library keeps a file open");
    let mappings = procinfo::mappings(tree.root);
    let shares_memory = mappings
        .iter()
        .any(|mapping| mapping.is_shared && mapping.is_writable);
    ensure!(!shares_memory, "a library keeps shared memory");
    Ok(())
}

fn receive_names(channel: &FdChannel) -> Result<BTreeSet<OsString>> {
    let mut buffer = vec![0; MAX_NAMES_BYTES];
    let (length, _) = recv(&channel.ours, &mut buffer[..], RecvFlags::DONTWAIT)?;
    ensure!(length < MAX_NAMES_BYTES, "it has loaded too many modules");
    let names = buffer[..length].split(u8::is_ascii_whitespace);
    let names = names.filter(|name| !name.is_empty());
    Ok(names.map(|name| OsStr::from_bytes(name).into()).collect())
}

/// A child then gets its own at the same numbers.
fn close_streams(parent: Tracee) -> Result<()> {
    parent.inject(libc::SYS_close_range, |_| Ok([0, 2, 0]))?;
    Ok(())
}
