//! A student's files as a tool of the staff's gets to see them.

use std::collections::HashSet;

use anyhow::Result;
use model::Doubt;
use model::names::{as_argument, base_name, has_ending, is_leftover};
use model::text::pattern;

use super::course::Planner;
use super::sources::Sources;
use super::suite::{lay_out_for_command, lay_out_for_gradescope};
use crate::assignment::ProgramChoice;
use crate::languages::{SourceFile, of_header};

#[derive(Hash)]
pub struct Unbuilt {
    pub(crate) files: Vec<SourceFile>,
    /// What `{sources}` stands for.
    pub(crate) sources: Vec<String>,
    pub(crate) doubt: Option<Doubt>,
    /// Files that the grader adds, each with its name and its text.
    pub(crate) generated: Vec<(String, String)>,
}

impl Planner {
    /// Where `choice` names no sources, all code is taken except leftovers.
    pub(crate) fn unbuilt(&self, sources: &Sources<'_>, choice: &ProgramChoice) -> Result<Unbuilt> {
        let selected = sources.matching(&choice.sources)?;
        if let Some(suite) = choice
            .command_suite
            .as_ref()
            .filter(|suite| suite.is_gradescope)
        {
            let (files, doubt) =
                lay_out_for_gradescope(suite, self.reference_layout(), sources, &selected)?;
            return Ok(Unbuilt {
                files,
                sources: Vec::new(),
                doubt,
                generated: Vec::new(),
            });
        }
        let mut files = Vec::new();
        for name in sources.files {
            // A program that a suite tests may read settings of its own, but a check runs none.
            let may_steer_a_check = choice.command_suite.is_none()
                && has_ending(name, ["toml", "ini", "cfg", "yml", "yaml"]);
            if !may_steer_a_check && !is_tool_setting(name) {
                files.push(sources.read(name)?);
            }
        }
        let mut selected: Vec<String> = selected.into_iter().cloned().collect();
        let doubt = match &choice.command_suite {
            Some(suite) => lay_out_for_command(
                suite,
                self.reference_layout(),
                sources.wrapper,
                &mut files,
                &mut selected,
            )?,
            None => None,
        };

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
            files,
            sources,
            doubt,
            generated: Vec::new(),
        })
    }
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
