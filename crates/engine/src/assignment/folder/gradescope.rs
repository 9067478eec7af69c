//! The files and the command of a suite that is an autograder for Gradescope.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use model::TimeSpan;
use model::text::shown;

use crate::assignment::case::NamedFile;
use crate::assignment::layout::{AUTOGRADER_FOLDER, AUTOGRADER_SCRIPT};
use crate::assignment::listing::Listing;
use crate::assignment::request::Request;
use crate::assignment::suite::Harness;

/// Gradescope's own default.
pub(super) const TIME_LIMIT: TimeSpan = TimeSpan(Duration::from_secs(10 * 60));

pub(super) fn harness() -> Harness {
    Harness::Command {
        line: format!("{AUTOGRADER_FOLDER}/{AUTOGRADER_SCRIPT}"),
        results: "results/results.json".to_owned(),
    }
}

/// What `folder` holds, where Gradescope puts it: in `source/`, and the script also at the top.
pub(super) fn files(folder: &Path, request: &Request) -> Result<Vec<NamedFile>> {
    let script = folder.join(AUTOGRADER_SCRIPT);
    ensure!(
        script.is_file(),
        "{} has no {AUTOGRADER_SCRIPT}; set `files` to the folder that holds it",
        shown(folder)
    );
    // Each student's code can read all of the autograder.
    let class = request
        .flags
        .class
        .as_deref()
        .and_then(|class| class.canonicalize().ok());
    for private in [&request.root.path, &request.reports]
        .into_iter()
        .chain(&class)
    {
        let is_the_reference = request.reference.as_ref() == Some(private);
        if private.starts_with(folder) && !is_the_reference {
            bail!(
                "the autograder's folder holds {}, which every student's code could then read; give the autograder a folder of its own",
                private.display()
            );
        }
    }
    let mut files = vec![(AUTOGRADER_SCRIPT.to_owned(), script.canonicalize()?)];
    for (name, path) in Listing::contents(folder)? {
        files.push((format!("source/{name}"), path));
    }
    Ok(files)
}
