//! Fetches a class from its LMS, and grades it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use engine::runner::{Listener, Stage};
use lms::api::{Address, Pull, Pulled, PulledFolder, Token};
use lms::pulled::FOLDER;

use super::grade::{GradeOptions, grade};
use super::marking::ClassOutcome;
use super::options::Options;

/// The address that the user has typed, or else the one of the last pull or push.
pub fn lms_address(options: &Options, typed: Option<&str>) -> Result<Address> {
    ensure!(
        options.overrides.filter.is_empty(),
        "a filtered run gives no grades; leave out --filter"
    );
    let root = root_as_typed(options);
    ensure!(
        options.root().is_dir(),
        "{} is not a folder",
        root.display()
    );
    let Some(typed) = typed else {
        return PulledFolder::remembered_address(root)?.context(
            "nothing has been pulled here yet; add the address of the assignment's page in Moodle or Canvas",
        );
    };
    let address = Address::parse(typed)?;
    PulledFolder::check(root, &address)?;
    Ok(address)
}

pub fn pull(
    options: &Options,
    (address, token): (&Address, &Token),
    listener: &Listener<'_>,
) -> Result<Pulled> {
    let connection = address.connect(token)?;
    let pull = Pull::begin(&connection, root_as_typed(options))?;
    let stage = Stage::begin(listener, pull.size(), "submissions");
    pull.finish(&|| stage.advance(1))
}

/// Grades `pulled/`, which makes it the class that `grade`, `mark` and `push` mean.
pub fn grade_pulled(options: &Options, listener: &Listener<'_>) -> Result<ClassOutcome> {
    let request = match GradeOptions::remembered(options)? {
        // The pull has named those whose work is gone, and has kept their files.
        Some(last) if is_pulled(options, &last.class) => GradeOptions {
            may_replace: true,
            ..last
        },
        _ => GradeOptions {
            options: options.clone(),
            class: root_as_typed(options).join(FOLDER),
            ..GradeOptions::default()
        },
    };
    grade(&request, listener).context("the class is pulled, but `autograde grade pulled` fails")
}

/// It is empty for the current folder, so that no path in a message starts with `./`.
pub(super) fn root_as_typed(options: &Options) -> &Path {
    options.root.as_deref().unwrap_or("".as_ref())
}

pub(super) fn is_pulled(options: &Options, class: &Path) -> bool {
    let pulled = root_as_typed(options).join(FOLDER).canonicalize();
    pulled.is_ok_and(|pulled| class.canonicalize().is_ok_and(|class| class == pulled))
}
