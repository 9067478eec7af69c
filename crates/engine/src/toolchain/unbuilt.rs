//! A student's files as a tool of the staff's gets to see them.

use std::collections::HashSet;

use anyhow::Result;
use model::names::{as_argument, base_name, has_ending, is_leftover};
use model::text::pattern;
use model::{Doubt, Owner};

use super::planner::Planner;
use super::sources::Sources;
use crate::assignment::ProgramChoice;
use crate::languages::{SourceFile, of_header};

#[derive(Hash)]
pub struct Unbuilt {
    pub(super) files: Vec<SourceFile>,
    /// What `{sources}` stands for.
    pub(super) sources: Vec<String>,
    pub doubt: Option<Doubt>,
}

impl Planner {
    /// Where `choice` names no sources, all code is taken but leftovers.
    pub fn unbuilt(&self, sources: &Sources<'_>, choice: &ProgramChoice) -> Result<Unbuilt> {
        let is_kept = |name: &&String| {
            // A program that is tested may read settings of its own.
            let may_be_setting = has_ending(name, ["toml", "ini", "cfg", "yml", "yaml"]);
            !is_tool_setting(name) && (choice.command_suite.is_some() || !may_be_setting)
        };
        let globs = &choice.sources;
        let mut chosen = sources.matching(globs)?;
        let read = |name: &String| SourceFile::read(name, sources.root.join(name), Owner::Student);
        let kept = sources.files.iter().filter(is_kept);
        let mut files = kept.map(read).collect::<Result<Vec<_>>>()?;
        let mut doubt = None;
        if let Some(suite) = &choice.command_suite {
            doubt = self.lay_out_for_command(suite, &mut files, &chosen)?;
        }
        let names: HashSet<&String> = files.iter().map(|file| &file.name).collect();
        chosen.retain(|name| names.contains(name));
        if globs.is_empty() {
            chosen.retain(|name| self.language_of(name).is_some() || of_header(name).is_some());
            if !chosen.iter().all(|name| is_leftover(name)) {
                chosen.retain(|name| !is_leftover(name));
            }
        }
        Ok(Unbuilt {
            files,
            doubt,
            sources: chosen.into_iter().map(|name| as_argument(name)).collect(),
        })
    }
}

/// Whether a tool might obey the file.
fn is_tool_setting(name: &str) -> bool {
    let known = pattern!(
        r"(?i)^(?:_clang-format|(?:gnu)?makefile|pylintrc|(?:pytest|tox)\.ini|setup\.cfg|(?:pytest|pyproject|cargo)\.toml|(?:conftest|pytest|unittest|setup|sitecustomize|usercustomize)\.py|compile_\w+\.\w+|package\.json|[jt]sconfig\.json|.+\.config\.\w+|(?:checkstyle|pom)\.xml)$"
    );
    name.split('/').any(|part| part.starts_with('.'))
        || has_ending(name, ["mk"])
        || known.is_match(base_name(name))
}
