//! `autograde run --watch`.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result};
use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{Event, EventKind, RecursiveMode, Watcher};

use super::args::RunArgs;
use super::run::run;
use super::terminal::{self, Exit};
use crate::assignment::Needs;

/// An editor's save is several changes in a row.
const SETTLE: Duration = Duration::from_millis(80);

pub fn watch(args: &RunArgs) -> Result<Exit> {
    let assignment = args.flags.load(Needs::Nothing, None)?;
    let (sender, changes) = mpsc::channel();
    let mut watcher = notify::recommended_watcher(sender).context("cannot watch for changes")?;
    let mut watched = vec![(assignment.root.clone(), RecursiveMode::NonRecursive)];
    watched.extend(
        [&assignment.testcases, &assignment.expected]
            .map(|folder| (folder.clone(), RecursiveMode::Recursive)),
    );
    if let Some(path) = args.submission.as_ref().or(assignment.reference.as_ref()) {
        let path = path
            .canonicalize()
            .with_context(|| format!("cannot watch {}", path.display()))?;
        // Editors save by replacing a file, which a watch on the file itself would not outlive.
        watched.push(match path.parent().filter(|_| !path.is_dir()) {
            Some(folder) => (folder.to_owned(), RecursiveMode::NonRecursive),
            None => (path, RecursiveMode::Recursive),
        });
    }
    // Of two watches on one folder, the later counts.
    watched.sort_by_key(|(_, mode)| *mode == RecursiveMode::Recursive);
    for (folder, mode) in watched.iter().filter(|(folder, _)| folder.is_dir()) {
        watcher
            .watch(folder, *mode)
            .with_context(|| format!("cannot watch {}", folder.display()))?;
    }

    let mut failures = Vec::new();
    loop {
        if std::io::stdout().is_terminal() {
            let _ =
                write!(std::io::stdout(), "\x1b[2J\x1b[H").and_then(|()| std::io::stdout().flush());
        }
        if let Err(error) = run(args, &mut failures) {
            terminal::error(&format!("{error:#}"));
        }
        terminal::say("Watching for changes; Ctrl-C stops.")?;
        let saved = args
            .save_outputs
            .as_ref()
            .and_then(|folder| folder.canonicalize().ok());
        let is_our_own = |path: &PathBuf| {
            let is_saved = saved.as_ref().is_some_and(|folder| {
                path.starts_with(folder)
                    && (path.is_dir() || path.extension().is_some_and(|ending| ending == "out"))
            });
            let is_report = path.starts_with(&assignment.reports)
                && (assignment.reports != assignment.root || is_report_file(path));
            is_saved
                || is_report
                || watched
                    .iter()
                    .filter_map(|(folder, _)| path.strip_prefix(folder).ok())
                    .all(is_litter)
        };
        let is_save = |event: &Event| is_change(event.kind) && !event.paths.iter().all(is_our_own);
        changes
            .iter()
            .flatten()
            .find(is_save)
            .context("the watch on the files has ended")?;
        while changes.recv_timeout(SETTLE).is_ok() {}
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
