//! The cases that `autograde.toml` holds itself.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::keys::Resolver;
use crate::assignment::inventory::{Draft, Template};
use crate::assignment::settings::{CaseKeys, CheckKeys, InlineKeys, Settings};

pub enum Unfiled<'a> {
    Inline(&'a InlineKeys),
    Check(&'a CheckKeys),
}

pub fn all(settings: &Settings) -> Vec<Unfiled<'_>> {
    let inline = settings.case.iter().map(Unfiled::Inline);
    inline
        .chain(settings.check.iter().map(Unfiled::Check))
        .collect()
}

impl Unfiled<'_> {
    pub fn name(&self) -> &str {
        match self {
            Self::Inline(keys) => &keys.name.0,
            Self::Check(keys) => &keys.name.0,
        }
    }

    pub fn list(&self) -> &'static str {
        match self {
            Self::Inline(_) => "case",
            Self::Check(_) => "check",
        }
    }

    pub fn points(&self) -> Option<f64> {
        let worth = match self {
            Self::Inline(keys) => keys.points,
            Self::Check(keys) => keys.points,
        };
        worth.map(|it| it.0.0)
    }

    /// The outer keys and template are its group's, or else the top's.
    pub fn draft(
        &self,
        resolver: &mut Resolver<'_>,
        outer_keys: &CaseKeys,
        outer: &Template,
    ) -> Result<Draft> {
        let group = outer.group.as_deref();
        let (template, input, expected) = match self {
            Self::Inline(keys) => {
                let template = resolver.template(&keys.case_keys().within(outer_keys), group)?;
                ensure!(
                    keys.expected.is_some() || !template.judging.needs_expected(),
                    "it has no `expected`; write what the program must print (\"\" for nothing), or set checker = \"none\""
                );
                (template, &*keys.input, keys.expected.as_deref())
            }
            Self::Check(keys) => (
                resolver.template_of_check(keys, group, outer.hidden)?,
                "",
                None,
            ),
        };
        Ok(Draft {
            name: self.name().to_owned(),
            input: resolver.inline(input),
            expected: expected.map(|it| resolver.inline(it)),
            template: Arc::new(template),
        })
    }
}
