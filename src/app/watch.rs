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
        let watched = folders_to_watch(run, &assignment)?;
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
            is_change(event.kind) && event.paths.iter().any(|path| self.is_input(path))
        };
        let mut events = self.changes.iter().flatten();
        events
            .find(is_save)
            .context("the watch on the files has ended")?;
        // Only a further save holds the run up, and not a program that reads the files.
        let mut settled = Instant::now() + SETTLE;
        while let Some(left) = settled.checked_duration_since(Instant::now()) {
            if let Ok(Ok(event)) = self.changes.recv_timeout(left)
                && is_save(&event)
            {
                settled = Instant::now() + SETTLE;
            }
        }
        Ok(())
    }

    /// What the run itself writes must not start another.
    fn is_input(&self, path: &Path) -> bool {
        let Assignment { root, reports, .. } = &self.assignment;
        let is_report = path.starts_with(reports) && (reports != root || is_report_file(path));
        if is_report || self.is_saved_output(path) {
            return false;
        }
        self.watched
            .iter()
            .filter_map(|(folder, _)| path.strip_prefix(folder).ok())
            .any(|relative| !is_litter(relative))
    }

    fn is_saved_output(&self, path: &Path) -> bool {
        let Some(Ok(folder)) = self.saved_outputs.as_deref().map(Path::canonicalize) else {
            return false;
        };
        path.starts_with(folder) && (path.is_dir() || path.extension() == Some("out".as_ref()))
    }
}

fn folders_to_watch(
    run: &RunOptions,
    assignment: &Assignment,
) -> Result<Vec<(PathBuf, RecursiveMode)>> {
    let mut trees = vec![assignment.testcases.clone(), assignment.expected.clone()];
    let mut files = Vec::new();
    for suite in &assignment.suites {
        files.extend(suite.files.iter().map(|(_, path)| path.clone()));
    }
    let submission = run.submission.clone().or(assignment.reference.clone());
    if let Some(path) = submission.or(assignment.starter()?) {
        let path = path
            .canonicalize()
            .with_context(|| format!("cannot watch {}", path.display()))?;
        if path.is_dir() {
            trees.push(path);
        } else {
            let used = Planner::new(assignment)?.local_dependencies(&path, &[]);
            files.extend(used.into_iter().map(|(_, path)| path));
            files.push(path);
        }
    }

    let mut watched = vec![(assignment.root.clone(), RecursiveMode::NonRecursive)];
    // Editors save by replacing a file, which a watch on the file itself would not outlive.
    for folder in files.iter().filter_map(|file| file.parent()) {
        watched.push((folder.to_owned(), RecursiveMode::NonRecursive));
    }
    // Of two watches on one folder, the later counts.
    watched.extend(
        trees
            .into_iter()
            .map(|tree| (tree, RecursiveMode::Recursive)),
    );
    Ok(watched)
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
