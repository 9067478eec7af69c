//! The cases that `autograde.toml` holds itself: each `[[case]]` and `[[check]]`.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::groups::{Groups, PlacedCase, Scope};
use super::resolver::Resolver;
use crate::assignment::inventory::Draft;
use crate::assignment::located::SettingsTable;
use crate::assignment::request::Request;
use crate::assignment::settings::{CheckKeys, InlineKeys};

pub(super) fn cases(
    request: &Request,
    groups: &Groups,
    resolver: &mut Resolver,
) -> Result<Vec<PlacedCase>> {
    let mut cases = Vec::new();
    for keys in &request.settings.case {
        let scope = groups.scope_of(&keys.name.0)?;
        let draft = draft_of_case(keys, &scope, resolver)
            .map_err(|error| request.locate(SettingsTable::Named("case", &keys.name.0), error))?;
        cases.push(PlacedCase {
            draft,
            group: scope.group,
            own_points: keys.points.map(|worth| worth.0),
        });
    }
    for keys in &request.settings.check {
        let scope = groups.scope_of(&keys.name.0)?;
        let draft = draft_of_check(keys, &scope, resolver)
            .map_err(|error| request.locate(SettingsTable::Named("check", &keys.name.0), error))?;
        cases.push(PlacedCase {
            draft,
            group: scope.group,
            own_points: keys.points.map(|worth| worth.0),
        });
    }
    Ok(cases)
}

fn draft_of_case(keys: &InlineKeys, scope: &Scope, resolver: &mut Resolver) -> Result<Draft> {
    let template = resolver.template(&keys.case_keys().within(scope.keys), scope.group_name())?;
    let draft = Draft {
        name: keys.name.0.clone(),
        input: resolver.inline_text(&keys.input),
        expected: keys
            .expected
            .as_ref()
            .map(|text| resolver.inline_text(text)),
        template: Arc::new(template),
    };
    ensure!(
        !draft.lacks_expected(),
        "it has no `expected`; write what the program must print (\"\" for nothing), or set \
         checker = \"none\""
    );
    Ok(draft)
}

fn draft_of_check(keys: &CheckKeys, scope: &Scope, resolver: &mut Resolver) -> Result<Draft> {
    Ok(Draft {
        name: keys.name.0.clone(),
        input: resolver.inline_text(""),
        expected: None,
        template: Arc::new(resolver.template_of_check(keys, scope.template)?),
    })
}
