//! A student's files as a tool of the staff's gets to see them.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use model::log::OrLog;
use model::names::{as_argument, base_name, has_ending, is_leftover};
use model::text::{listed, pattern};
use model::{Cause, Doubt, Owner, ReviewCondition};

use super::course::Planner;
use super::reference::ReferenceLayout;
use super::sources::Sources;
use super::suite::{lay_out_for_command, lay_out_for_gradescope};
use crate::assignment::ProgramChoice;
use crate::languages::{SourceFile, is_code, of_header};

#[derive(Default, Hash)]
pub struct Unbuilt {
    pub(crate) files: Vec<SourceFile>,
    /// The names of those that are the student's work, and no copies of the staff's.
    pub(crate) work: Vec<String>,
    /// What `{sources}` stands for.
    pub(crate) sources: Vec<String>,
    pub(crate) doubt: Option<Doubt>,
    /// Files that the grader adds, each with its name and its text.
    pub(crate) generated: Vec<(String, String)>,
}

impl Planner {
    /// Whether the reference solution has a file in this folder.
    pub(crate) fn asks_for_files_in(&self, folder: &Path) -> bool {
        let mut names = self
            .reference_layout()
            .into_iter()
            .flat_map(|layout| &layout.files);
        names.any(|name| Path::new(name).starts_with(folder))
    }

    /// An empty file for each of the reference solution's.
    pub(crate) fn blank_solution(&self) -> Option<Unbuilt> {
        let names = self.reference_layout()?.files.iter();
        Some(Unbuilt {
            generated: names.map(|name| (name.clone(), String::new())).collect(),
            ..Unbuilt::default()
        })
    }

    /// Where `choice` names no sources, all code is taken except leftovers.
    pub(crate) fn unbuilt(&self, sources: &Sources<'_>, choice: &ProgramChoice) -> Result<Unbuilt> {
        let selected = sources.matching(&choice.sources)?;
        let reference = self.reference_layout();
        let mut staff = Vec::new();
        for (name, path) in &choice.tool_files {
            if !choice.asks_for(name) {
                staff.push(SourceFile::read(name, path.clone(), Owner::Staff)?);
            }
        }
        if let Some(suite) = choice
            .command_suite
            .as_ref()
            .filter(|suite| suite.is_gradescope)
        {
            let (files, doubt) =
                lay_out_for_gradescope(suite, &staff, reference, sources, &selected)?;
            return Ok(Unbuilt {
                work: work_among(&files, &staff, reference),
                files,
                doubt,
                ..Unbuilt::default()
            });
        }
        let mut files = Vec::new();
        for name in sources.files {
            // A program that a suite tests may read settings of its own, but a check runs none.
            let may_steer_a_check = choice.command_suite.is_none()
                && has_ending(name, ["toml", "ini", "cfg", "yml", "yaml"]);
            if choice.asks_for(name) || !(may_steer_a_check || is_tool_setting(name)) {
                files.push(sources.read(name)?);
            }
        }
        let mut selected: Vec<String> = selected.into_iter().cloned().collect();
        let mut doubt = choice.command_suite.as_ref().and_then(|suite| {
            lay_out_for_command(
                suite,
                &staff,
                reference,
                sources.wrapper,
                &mut files,
                &mut selected,
            )
        });
        doubt = doubt.or(place_asked_for(choice, &mut files, &mut selected));
        doubt = doubt.or_else(|| doubt_about_starter(choice, &files, &staff));
        // A suite's reference solution shows which files are the students'.
        if choice.sources.is_empty() && (choice.command_suite.is_none() || reference.is_none()) {
            doubt = doubt.or_else(|| doubt_about_replaced(&files, &staff));
        }

        let kept_names: HashSet<&String> = files.iter().map(|file| &file.name).collect();
        selected.retain(|name| kept_names.contains(name));
        if choice.sources.is_empty() {
            selected.retain(|name| self.language_of(name).is_some() || of_header(name).is_some());
            if !selected.iter().all(|name| is_leftover(name)) {
                selected.retain(|name| !is_leftover(name));
            }
        }
        let sources = selected.iter().map(|name| as_argument(name)).collect();
        Ok(Unbuilt {
            work: work_among(&files, &staff, reference),
            files,
            sources,
            doubt,
            generated: Vec::new(),
        })
    }
}

/// Students often hand in the whole handout, with the staff's scripts.
fn work_among(
    own: &[SourceFile],
    staff: &[SourceFile],
    reference: Option<&ReferenceLayout>,
) -> Vec<String> {
    let is_work = |name: &&String| {
        reference.is_some_and(|layout| layout.has_file_named(name))
            || !staff
                .iter()
                .any(|given| base_name(&given.name) == base_name(name))
    };
    own.iter()
        .map(|file| &file.name)
        .filter(is_work)
        .cloned()
        .collect()
}

/// Puts the student's code in the place of each starter among the staff's files, from any folder and
/// letter case. Where that is not possible, the tool would score the starter.
fn place_asked_for(
    choice: &ProgramChoice,
    files: &mut [SourceFile],
    selected: &mut [String],
) -> Option<Doubt> {
    let mut lacking = Vec::new();
    for (wanted, _) in &choice.tool_files {
        let is_there = files.iter().any(|file| file.name == *wanted);
        if is_there || !choice.asks_for(wanted) || !is_code(wanted) {
            continue;
        }
        let is_alike = |name: &str| base_name(name).eq_ignore_ascii_case(base_name(wanted));
        let mut alike = Vec::from_iter(files.iter_mut().filter(|file| is_alike(&file.name)));
        let [only] = &mut alike[..] else {
            lacking.push(wanted);
            continue;
        };
        for name in selected.iter_mut().filter(|name| **name == only.name) {
            name.clone_from(wanted);
        }
        **only = only.renamed(wanted);
    }
    (!lacking.is_empty()).then(|| {
        let reason = format!(
            "it does not have exactly one {}, so the course's was used",
            listed(lacking)
        );
        Cause::Upload.doubt(ReviewCondition::Always, reason)
    })
}

/// Where the student's file is still the starter, their work may lie beside it under another name.
fn doubt_about_starter(
    choice: &ProgramChoice,
    own: &[SourceFile],
    staff: &[SourceFile],
) -> Option<Doubt> {
    let starters = choice
        .tool_files
        .iter()
        .filter(|(name, _)| choice.asks_for(name) && is_code(name));
    for (name, path) in starters {
        let starter =
            SourceFile::read(name, path.clone(), Owner::Staff).or_log("read the starter")?;
        if !own
            .iter()
            .any(|file| file.name == *name && file.digest == starter.digest)
        {
            continue;
        }
        let is_work = |file: &&SourceFile| {
            let mut given = staff.iter().chain([&starter]);
            is_code(&file.name)
                && !choice.asks_for(&file.name)
                && given.all(|given| given.digest != file.digest)
        };
        let others = listed(own.iter().filter(is_work).map(|file| &file.name));
        if !others.is_empty() {
            let reason =
                format!("its {name} is the untouched starter, and its work may be {others}");
            return Some(Cause::Upload.doubt(ReviewCondition::UnlessAllPass, reason));
        }
    }
    None
}

/// A course's handout often holds the starter, which would be scored in place of the student's work.
fn doubt_about_replaced(own: &[SourceFile], staff: &[SourceFile]) -> Option<Doubt> {
    let is_replaced = |file: &&SourceFile| {
        let replaces = |given: &SourceFile| given.name == file.name && given.digest != file.digest;
        is_code(&file.name) && !is_leftover(&file.name) && staff.iter().any(replaces)
    };
    let names = listed(own.iter().filter(is_replaced).map(|file| &file.name));
    (!names.is_empty()).then(|| {
        let reason = format!(
            "the course's `files` replace its {names}; name the students' own files in `sources`"
        );
        Cause::Upload.doubt(ReviewCondition::Always, reason)
    })
}

/// Whether a tool might obey the file.
fn is_tool_setting(name: &str) -> bool {
    let known = pattern!(
        r"(?i)^(?:_clang-format|(?:gnu)?makefile|pylintrc|(?:pytest|tox)\.ini|setup\.cfg|(?:pytest|pyproject|cargo)\.toml|(?:conftest|pytest|unittest|setup|sitecustomize|usercustomize)\.py|compile_\w+\.\w+|package\.json|[jt]sconfig\.json|.+\.config\.\w+|(?:checkstyle|pom)\.xml|.+\.gradle(?:\.kts)?|gradle\.properties)$"
    );
    name.split('/').any(|part| part.starts_with('.'))
        || has_ending(name, ["mk"])
        || known.is_match(base_name(name))
}
