//! Works out what lies at each path of a container.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::{env, fs, io};

use crate::Job;
use crate::os::linux::file_rules::FileRules;
use crate::os::posix::disk_usage::DiskUsage;
use crate::policy::linux::container::{ALSO_READABLE, DEVICE_LINKS, DEVICES, made_files};
use crate::policy::linux::files::{PRIVATE_FOLDERS, SYSTEM};

const MAX_LINKS: usize = 40;

pub enum Entry {
    /// The machine's file or folder at the same path.
    ReadOnly,
    /// The machine's device at the same path.
    Device,
    /// This folder of the run's own.
    Writable(PathBuf),
    /// A link with this target.
    Link(PathBuf),
    /// A file with this content.
    Text(String),
}

pub struct Layout {
    /// By their path in the container, so a folder comes before what lies in it.
    pub entries: BTreeMap<PathBuf, Entry>,
    /// What the launcher puts into the run's own folders.
    pub provided: DiskUsage,
}

impl Layout {
    /// Also makes the run's own folders. `settings` are for a job that may read the machine's.
    pub fn new(job: &Job, rules: &FileRules, settings: &BTreeSet<PathBuf>) -> io::Result<Self> {
        let mut layout = Self {
            entries: BTreeMap::new(),
            provided: DiskUsage::default(),
        };
        layout.add_own_folders(job, rules)?;
        layout.add_devices_and_made_files(job);

        let mut readable = BTreeSet::from_iter(rules.readable().iter().cloned());
        let secrets = &rules.confinement.secrets;
        for real in ALSO_READABLE.iter().flat_map(fs::canonicalize) {
            if !secrets.iter().any(|secret| secret.starts_with(&real)) {
                readable.insert(real);
            }
        }
        let mut names = named_paths(job);
        if job.may_read_system_settings {
            readable.extend(settings.iter().flat_map(fs::canonicalize));
            names.extend(settings.iter().cloned());
        }
        for real in readable {
            layout.add_readable(real, job);
        }
        for name in names {
            layout.add_links_to(&name);
        }
        // Each entry in a private folder needs a place there, and folders that lead to it.
        let in_private = layout.entries.keys().flat_map(|path| path.ancestors());
        let places = BTreeSet::from_iter(in_private.filter(|path| layout.is_writable(path)));
        layout.provided.files += places.len() as u32;
        Ok(layout)
    }

    /// The innermost entry that is or holds a path.
    pub fn entry_of(&self, path: &Path) -> Option<&Entry> {
        path.ancestors().find_map(|top| self.entries.get(top))
    }

    pub fn is_writable(&self, path: &Path) -> bool {
        matches!(self.entry_of(path), Some(Entry::Writable(_)))
    }

    fn add_own_folders(&mut self, job: &Job, rules: &FileRules) -> io::Result<()> {
        let confinement = &rules.confinement;
        let overlay = &confinement.overlay;
        let private = PRIVATE_FOLDERS.map(Path::new).into_iter();
        for (number, seen) in private.chain([&*confinement.scratch]).enumerate() {
            let name = number.to_string();
            overlay.make_writable_folder(&name)?;
            self.add_writable(seen, overlay.writable.join(name));
        }
        if let Some(folder) = &job.program_folder {
            self.provided = overlay.make_writable_copy(folder, "program")?;
            self.add_writable(folder, overlay.writable.join("program"));
        }
        for seen in [&job.folder, job.home()] {
            self.add_writable(seen, job.folder.clone());
        }
        Ok(())
    }

    fn add_writable(&mut self, seen: &Path, real: PathBuf) {
        self.entries.insert(seen.to_owned(), Entry::Writable(real));
    }

    fn add_devices_and_made_files(&mut self, job: &Job) {
        for device in DEVICES {
            self.entries.insert(device.into(), Entry::Device);
        }
        for (link, target) in DEVICE_LINKS {
            self.entries.insert(link.into(), Entry::Link(target.into()));
        }
        for (path, text) in made_files(job.home()) {
            self.entries.insert(path.into(), Entry::Text(text));
        }
    }

    /// Call it for a folder before what lies in it.
    fn add_readable(&mut self, real: PathBuf, job: &Job) {
        let mut own_folders = job.program_folder.iter().chain([&job.folder]);
        let is_there = self.entries.contains_key(&real)
            || matches!(self.entry_of(&real), Some(Entry::ReadOnly))
            || own_folders.any(|top| real.starts_with(top));
        if is_there || self.is_kernels(&real) {
            return;
        }
        // A folder with a secret in it is given entry by entry, and some of those are links.
        let entry = fs::read_link(&real).map_or(Entry::ReadOnly, Entry::Link);
        self.entries.insert(real, entry);
    }

    /// Whether the container has its own of it.
    fn is_kernels(&self, path: &Path) -> bool {
        path.starts_with("/proc") || path.starts_with("/dev") && !self.is_writable(path)
    }

    /// Adds the links by which a path leads to something that the container has.
    fn add_links_to(&mut self, name: &Path) {
        let (real, links) = follow_links(name);
        if self.entry_of(&real).is_none() {
            return;
        }
        for (link, target) in links {
            let is_there = matches!(self.entry_of(&link), Some(Entry::ReadOnly));
            if !is_there && !self.is_kernels(&link) {
                self.entries.entry(link).or_insert(Entry::Link(target));
            }
        }
    }
}

/// The paths by which a run is likely to name what it may read.
fn named_paths(job: &Job) -> BTreeSet<PathBuf> {
    let mut names = BTreeSet::from_iter(SYSTEM.iter().chain(&ALSO_READABLE).map(PathBuf::from));
    names.extend(job.read.iter().cloned());
    names.extend(job.argv.iter().map(PathBuf::from));
    for (_, value) in &job.env {
        names.extend(env::split_paths(value));
    }
    names.retain(|name| name.is_absolute());
    names
}

/// Where a path leads, and each link on the way with its target.
fn follow_links(path: &Path) -> (PathBuf, Vec<(PathBuf, PathBuf)>) {
    let mut real = PathBuf::new();
    let mut links = Vec::new();
    let mut rest = path.to_owned();
    loop {
        let mut parts = rest.components();
        match parts.next() {
            None => return (real, links),
            Some(Component::CurDir) => {}
            Some(Component::ParentDir) => drop(real.pop()),
            Some(part) => real.push(part),
        }
        rest = parts.as_path().to_owned();
        if links.len() < MAX_LINKS
            && let Ok(target) = fs::read_link(&real)
        {
            rest = target.join(rest);
            links.push((real.clone(), target));
            real.pop();
        }
    }
}
