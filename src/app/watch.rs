//! Waits for a submission or its assignment to be saved.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use engine::assignment::{Assignment, Needs};
use engine::toolchain::Planner;
use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use super::run::RunOptions;

/// An editor's save is several changes in a row. One that comes later starts another run.
const SETTLE: Duration = Duration::from_millis(25);

pub struct Watch {
    assignment: Assignment,
    watched: Vec<(PathBuf, RecursiveMode)>,
    saved_outputs: Option<PathBuf>,
    changes: Receiver<notify::Result<Event>>,
    _watcher: RecommendedWatcher,
}

impl Watch {
    pub fn new(run: &RunOptions) -> Result<Self> {
        let options = run.options.judging(run.submission.as_deref())?;
        let assignment = options.load(Needs::Nothing)?;
        let (sender, changes) = mpsc::channel();
        let mut watcher =
            notify::recommended_watcher(sender).context("cannot watch for changes")?;
        let mut watched = vec![(assignment.root.clone(), RecursiveMode::NonRecursive)];
        watched.extend(
            [&assignment.testcases, &assignment.expected]
                .map(|folder| (folder.clone(), RecursiveMode::Recursive)),
        );
        let tests = assignment.suites.iter().flat_map(|it| &it.files);
        let folders = tests.filter_map(|(_, path)| path.parent());
        watched.extend(folders.map(|it| (it.to_owned(), RecursiveMode::NonRecursive)));
        let usual = [assignment.reference.clone(), assignment.starter()?];
        if let Some(path) = run.submission.iter().chain(usual.iter().flatten()).next() {
            let path = path
                .canonicalize()
                .with_context(|| format!("cannot watch {}", path.display()))?;
            if path.is_dir() {
                watched.push((path, RecursiveMode::Recursive));
            } else {
                let used = Planner::new(&assignment)?.local_dependencies(&path, &[]);
                // Editors save by replacing a file, which a watch on the file itself would not outlive.
                let files = used.iter().map(|it| &it.1).chain([&path]);
                let folders = files.filter_map(|it| it.parent());
                watched.extend(folders.map(|it| (it.to_owned(), RecursiveMode::NonRecursive)));
            }
        }
        // Of two watches on one folder, the later counts.
        watched.sort_by_key(|(_, mode)| *mode == RecursiveMode::Recursive);
        for (folder, mode) in watched.iter().filter(|(folder, _)| folder.is_dir()) {
            watcher
                .watch(folder, *mode)
                .with_context(|| format!("cannot watch {}", folder.display()))?;
        }
        Ok(Self {
            assignment,
            watched,
            saved_outputs: run.save_outputs.clone(),
            changes,
            _watcher: watcher,
        })
    }

    pub fn wait_for_save(&self) -> Result<()> {
        let is_save = |event: &Event| {
            is_change(event.kind) && !event.paths.iter().all(|it| self.is_no_input(it))
        };
        let save = self.changes.iter().flatten().find(is_save);
        // A program that only reads the files must not hold the run up.
        let mut settled = Instant::now() + SETTLE;
        while let Some(left) = settled.checked_duration_since(Instant::now()) {
            if let Ok(Ok(event)) = self.changes.recv_timeout(left)
                && is_save(&event)
            {
                settled = Instant::now() + SETTLE;
            }
        }
        save.map(drop).context("the watch on the files has ended")
    }

    fn is_no_input(&self, path: &Path) -> bool {
        let Assignment { root, reports, .. } = &self.assignment;
        let saved = self
            .saved_outputs
            .as_ref()
            .and_then(|it| it.canonicalize().ok());
        let is_saved = saved.is_some_and(|folder| path.starts_with(folder))
            && (path.is_dir() || path.extension().is_some_and(|it| it == "out"));
        let is_report = path.starts_with(reports) && (reports != root || is_report_file(path));
        let mut relative = self.watched.iter().flat_map(|it| path.strip_prefix(&it.0));
        is_saved || is_report || relative.all(is_litter)
    }
}

fn is_change(kind: EventKind) -> bool {
    match kind {
        EventKind::Access(access) => access == AccessKind::Close(AccessMode::Write),
        EventKind::Modify(ModifyKind::Metadata(_)) => false,
        _ => true,
    }
}

fn is_report_file(path: &Path) -> bool {
    path.file_stem().is_some_and(|stem| {
        ["report", "junit", "results"]
            .iter()
            .any(|ours| stem == *ours)
    })
}

/// Editors' and tools' own files, and logs, such as one that this command's output goes to.
fn is_litter(relative: &Path) -> bool {
    let is_hidden = relative.iter().any(|name| {
        name.as_encoded_bytes().starts_with(b".") || name == "target" || name == "__pycache__"
    });
    is_hidden
        || relative.to_string_lossy().ends_with('~')
        || relative.extension().is_some_and(|ending| ending == "log")
}
