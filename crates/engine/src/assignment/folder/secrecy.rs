//! Decides which suites have files that students must not see.

use std::collections::HashSet;

use anyhow::{Result, anyhow};
use model::names::has_ending;
use model::text::shown;

use super::file_kinds::lossy_text;
use super::suites::SuiteDefinition;
use crate::assignment::request::Request;
use crate::assignment::template::Templates;

/// A suite is secret if any of its tests is hidden, or if it shares a file with hidden tests.
pub(super) fn mark_secret_suites(
    request: &Request,
    suites: &mut [SuiteDefinition],
    templates: &Templates,
) -> Result<()> {
    for definition in suites.iter_mut() {
        definition.suite.is_secret |=
            may_be_hidden_by_group(definition, templates) || may_hide_itself(definition);
    }
    let (secret, visible): (Vec<_>, Vec<_>) = suites
        .iter_mut()
        .partition(|definition| definition.suite.is_secret);

    let mut hidden_texts = HashSet::new();
    for definition in &secret {
        if definition.is_hidden() || definition.suite.tests.is_some() {
            refuse_within_visible(request, definition, &visible)?;
        }
        hidden_texts.extend(texts_with_hidden_tests(definition, templates));
    }
    for SuiteDefinition { suite, .. } in visible {
        suite.is_secret = suite
            .files
            .iter()
            .any(|(_, path)| hidden_texts.contains(&lossy_text(path)));
        if suite.is_secret {
            tracing::debug!(
                "the suite {:?} is secret, as it shares a file with hidden tests",
                suite.name
            );
        }
    }
    Ok(())
}

fn may_be_hidden_by_group(definition: &SuiteDefinition, templates: &Templates) -> bool {
    // While the tests are unknown, any hidden group may have some of them.
    if definition.suite.tests.is_none()
        && templates.groups.iter().any(|group| group.template.hidden)
    {
        return true;
    }
    definition
        .case_names
        .iter()
        .any(|name| templates.for_case(name).hidden)
}

/// Whether any test says that it is hidden. Only listing the tests shows that, so until then any
/// that could say so are taken to.
fn may_hide_itself(definition: &SuiteDefinition) -> bool {
    let suite = &definition.suite;
    match &suite.of_reference {
        Some(list) => list.traits.keys().any(|test| definition.hides_itself(test)),
        None if suite.states_traits => true,
        None => suite.files.iter().any(|(name, path)| {
            has_ending(name, ["py"]) && lossy_text(path).contains("visibility(")
        }),
    }
}

/// A visible suite must not take a folder that holds hidden tests.
fn refuse_within_visible(
    request: &Request,
    secret: &SuiteDefinition,
    visible: &[&mut SuiteDefinition],
) -> Result<()> {
    for inner in &secret.paths {
        for outer in visible {
            if outer
                .paths
                .iter()
                .any(|path| inner != path && inner.starts_with(path))
            {
                let error = anyhow!(
                    "this visible suite takes a folder that holds {}, a part of a hidden suite; \
                     move that out, or list its `files` one by one",
                    shown(inner)
                );
                return Err(request.locate(outer.table(), error));
            }
        }
    }
    Ok(())
}

/// The contents of those of a suite's files that define hidden tests, rather than only help them.
fn texts_with_hidden_tests(definition: &SuiteDefinition, templates: &Templates) -> Vec<String> {
    let suite = &definition.suite;
    let mut hidden_names = Vec::new();
    for (test, case_name) in suite.tests.iter().flatten().zip(&definition.case_names) {
        if definition.is_hidden()
            || definition.hides_itself(test)
            || templates.for_case(case_name).hidden
        {
            hidden_names.push(name_in_source(test));
        }
    }
    let mut texts: Vec<String> = suite
        .files
        .iter()
        .map(|(_, path)| lossy_text(path))
        .collect();
    // If no file spells out some test's name, any of the files may generate it.
    let is_spelled_out = |name: &&str| texts.iter().any(|text| text.contains(name));
    if hidden_names.iter().all(is_spelled_out) {
        texts.retain(|text| hidden_names.iter().any(|name| text.contains(name)));
    }
    texts.retain(|text| !text.is_empty());
    texts
}

/// A test's own name, without its file, its class and its parameters.
fn name_in_source(test: &str) -> &str {
    let without_parameters = test.split(['[', '(']).next().unwrap_or(test);
    without_parameters
        .rsplit([':', '.', '/', '>', '#'])
        .map(str::trim)
        .find(|part| part.contains(char::is_alphabetic))
        .unwrap_or(test)
}
