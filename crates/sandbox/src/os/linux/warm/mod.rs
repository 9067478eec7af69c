//! Starts a job as a fork of an interpreter that has already started.
//!
//! A parent is the job's own command, in the job's own folder and under its rules, but with neither
//! the program nor any of the case's files there. A [`WarmStart`]'s hook halts it just before it
//! would open the program. Each child goes on from there, so the interpreter itself runs the file,
//! as always. The launcher confines a child before that, and the hook has no say in it.
//!
//! An interpreter fixes the program's path when it starts. So each program is copied to one folder,
//! the slot. Whatever goes wrong here, the job can still start in the usual way.

mod parent;

use std::collections::{BTreeSet, VecDeque};
use std::ffi::OsString;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result};
use model::Bytes;

pub use self::parent::{Host, Parent};
use super::overlay::copy_tree;
use super::unfiltered;
use crate::os::posix::remote_log;
use crate::{Bounds, Job, WarmStart, folder};

/// An idle parent that has loaded pandas holds some 100 MB.
const MAX_PARENTS: usize = 6;
/// Variables whose names start so may differ among a parent's children.
const PER_RUN_PREFIX: &str = "AUTOGRADE_";

pub struct WarmParents {
    /// It is named like any program's folder, so that messages show no difference.
    slot: PathBuf,
    /// Holds the working folder's files while a parent loads.
    stash: PathBuf,
    in_slot: Option<ProgramCopy>,
    /// The most recently used comes last. None stands for one that could not be made.
    parents: VecDeque<(Recipe, Option<Parent>)>,
}

struct ProgramCopy {
    original: PathBuf,
    /// The names of its files and folders, up to the first dot.
    stems: BTreeSet<OsString>,
}

/// All that an interpreter may depend on when it starts.
#[derive(PartialEq)]
pub struct Recipe {
    job: Job,
    has_seekable_input: bool,
}

/// What it takes to start a job as a fork.
pub struct Prepared<'a> {
    pub parent: &'a Parent,
    /// With its program in the slot.
    pub job: Job,
    /// What the hook tells the child: its own variables, an empty word, and its arguments. A zero
    /// ends each.
    pub words: Vec<u8>,
}

impl WarmParents {
    pub fn new(scratch: &Path, own_folder: &Path) -> Result<Self> {
        Ok(Self {
            slot: folder::new_path_in(scratch)?,
            stash: own_folder.join("stash"),
            in_slot: None,
            parents: VecDeque::new(),
        })
    }

    /// None if the job must start afresh.
    pub fn prepare(
        &mut self,
        job: &Job,
        stdin: &OwnedFd,
        host: Host<'_>,
    ) -> Result<Option<Prepared<'_>>> {
        let (Some(warm), Some(program_folder)) = (&job.warm_start, &job.program_folder) else {
            return Ok(None);
        };
        let Some(moved) = self.moved_to_slot(job, program_folder) else {
            return Ok(None);
        };
        // The parent would find nothing there, and remember that.
        let searches_working_folder = job
            .variable(&warm.search_path)
            .is_some_and(|folders| env::split_paths(folders).any(|folder| folder.is_relative()));
        let words = own_words(&moved);
        if searches_working_folder || words.len() > libc::PIPE_BUF {
            return Ok(None);
        }
        let recipe = Recipe {
            job: parent_job(&moved, warm),
            has_seekable_input: rustix::fs::tell(stdin).is_ok(),
        };
        let known = self.parents.iter().position(|(known, _)| *known == recipe);
        let entry = match known.and_then(|place| self.parents.remove(place)) {
            Some(entry) => entry,
            None => {
                let parent = self.load(&recipe, warm, host)?;
                (recipe, parent)
            }
        };
        if self.parents.len() == MAX_PARENTS {
            self.parents.pop_front();
        }
        let is_usable = entry.1.is_some();
        self.parents.push_back(entry);
        if is_usable && let Err(error) = self.fill_slot(program_folder) {
            remote_log::log(format!("cannot copy a program for a warm start: {error}"));
        }
        let (Some((_, Some(parent))), Some(copy)) = (self.parents.back(), &self.in_slot) else {
            return Ok(None);
        };
        // A fresh interpreter would have loaded the run's own file of that name.
        let is_loaded = |name: OsString| {
            let stem = Path::new(&name).file_prefix();
            stem.is_some_and(|stem| parent.modules.contains(stem))
        };
        if !parent.modules.is_disjoint(&copy.stems) || folder::list(&job.folder)?.any(is_loaded) {
            return Ok(None);
        }
        Ok(Some(Prepared {
            parent,
            job: moved,
            words,
        }))
    }

    /// Gives up the parent that was last prepared.
    pub fn discard_latest(&mut self) {
        if let Some((_, parent)) = self.parents.back_mut() {
            *parent = None;
        }
    }

    /// None unless the command is an interpreter, a file of the program and its arguments.
    fn moved_to_slot(&self, job: &Job, program_folder: &Path) -> Option<Job> {
        let is_plain = !job.is_shell_line && !job.is_on_terminal && job.folder_alias.is_none();
        let names_folder = |word: &OsString| {
            let folder = program_folder.as_os_str().as_bytes();
            memchr::memmem::find(word.as_bytes(), folder).is_some()
        };
        let [_, script, arguments @ ..] = &job.argv[..] else {
            return None;
        };
        let values = job.env.iter().map(|(_, value)| value);
        if !is_plain || values.chain(arguments).any(names_folder) {
            return None;
        }
        let script = Path::new(script).strip_prefix(program_folder).ok()?;
        let mut moved = job.clone();
        moved.argv[1] = self.slot.join(script).into();
        moved.read.retain(|path| path != program_folder);
        moved.read.push(self.slot.clone());
        moved.program_folder = Some(self.slot.clone());
        Some(moved)
    }

    /// Fails only if the working folder could not be put back as it was.
    fn load(
        &mut self,
        recipe: &Recipe,
        warm: &WarmStart,
        host: Host<'_>,
    ) -> Result<Option<Parent>> {
        self.empty_slot().context("cannot empty a scratch folder")?;
        let (working, stash) = (recipe.job.folder.clone(), self.stash.clone());
        let (hook, text) = (working.join(&warm.hook_name), warm.hook.clone());
        let (from, to) = (working.clone(), stash.clone());
        unfiltered::run(move || {
            fs::create_dir_all(&to)?;
            move_entries(&from, &to)?;
            fs::write(hook, text)
        })
        .context("cannot prepare a working folder; free some space or set TMPDIR")?;

        let parent = Parent::load(recipe, host);

        unfiltered::run(move || {
            folder::empty(&working)?;
            move_entries(&stash, &working)
        })
        .context("cannot restore a working folder")?;
        remote_log::log(match &parent {
            Ok(parent) => format!("started a warm interpreter with {:?}", parent.modules),
            Err(error) => format!("no warm start: {error:#}"),
        });
        Ok(parent.ok())
    }

    /// The folder itself stays, as Landlock's rules are tied to it.
    fn empty_slot(&mut self) -> io::Result<()> {
        self.in_slot = None;
        let slot = self.slot.clone();
        unfiltered::run(move || {
            fs::create_dir_all(&slot)?;
            folder::empty(&slot)
        })
    }

    fn fill_slot(&mut self, original: &Path) -> io::Result<()> {
        if matches!(&self.in_slot, Some(copy) if copy.original == original) {
            return Ok(());
        }
        self.empty_slot()?;
        let (from, slot) = (original.to_owned(), self.slot.clone());
        let copies = unfiltered::run(move || copy_tree(&from, &slot))?;
        let stems = copies.iter().filter_map(|path| path.file_prefix());
        self.in_slot = Some(ProgramCopy {
            original: original.to_owned(),
            stems: stems.map(OsString::from).collect(),
        });
        Ok(())
    }
}

/// The part of `job` that its parent shares with other jobs, with room to load.
fn parent_job(job: &Job, warm: &WarmStart) -> Job {
    let bounds = Bounds {
        // This decides where the kernel maps memory, and how large a thread's stack is.
        stack: job.bounds.stack,
        // A child's limit can only be lowered.
        disk: Bytes::mib(1 << 20),
        ..Bounds::new(parent::LOAD_TIME, Bytes::mib(2048), Bytes::mib(1))
    };
    let mut parent = Job::new(job.argv[..2].to_vec(), &job.folder, bounds);
    parent.env.clone_from(&job.env);
    parent
        .env
        .retain(|(name, _)| !name.starts_with(PER_RUN_PREFIX));
    let mut search_path = job.folder.clone().into_os_string();
    if let Some(rest) = job.variable(&warm.search_path) {
        search_path.push(":");
        search_path.push(rest);
    }
    parent.env.push((warm.search_path.clone(), search_path));
    // Landlock lets a child do only what its parent may too, and each has its own folder there.
    parent.read = [&job.read[..], &["/proc".into()]].concat();
    parent.program_folder.clone_from(&job.program_folder);
    parent.warm_start = Some(warm.clone());
    parent.may_read_system_settings = job.may_read_system_settings;
    parent.is_warm_parent = true;
    parent
}

fn own_words(job: &Job) -> Vec<u8> {
    let mut words = Vec::new();
    for (name, value) in &job.env {
        if name.starts_with(PER_RUN_PREFIX) {
            words.extend([name.as_bytes(), b"=", value.as_bytes(), b"\0"].concat());
        }
    }
    words.push(0);
    for argument in &job.argv[2..] {
        words.extend([argument.as_bytes(), b"\0"].concat());
    }
    words
}

fn move_entries(from: &Path, to: &Path) -> io::Result<()> {
    for name in Vec::from_iter(folder::list(from)?) {
        fs::rename(from.join(&name), to.join(&name))?;
    }
    Ok(())
}
