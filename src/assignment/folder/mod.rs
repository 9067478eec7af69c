//! The plain layout: `testcases/`, `expected/` and the groups of `autograde.toml`.

mod keys;
mod places;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use keys::Resolver;
use places::{Places, is_case_file, is_compiled_program};

use super::discover::{Companions, Found, Listing, Stems};
use super::document::read_toml;
use super::inventory::{Draft, Inventory, Templates};
use super::patterns::{CasePattern, choices};
use super::scoring::{Accepts, CheckerScore, Combine, Group, Node};
use super::settings::SETTINGS_FILE;
use super::settings::{CaseKeys, GroupKeys, GroupScoring, Settings};
use super::{Needs, Overrides, STRESS_FOLDER};

pub(super) fn load(
    root: &Path,
    reports: &Path,
    settings: &Settings,
    flags: &Overrides,
    needs: Needs,
) -> Result<Inventory> {
    let places = Places::find(root, flags, needs)?;
    let (listing, expected_listing) = places.list(reports, flags)?;
    let inputs = places.inputs(&listing)?;
    let names: Vec<_> = inputs.iter().map(|input| input.stem()).collect();
    ensure!(
        needs == Needs::Nothing || !names.is_empty(),
        "no cases found: there is no *.in file below {}; add some, name the assignment's folder \
         with -C DIR, or start one with `autograde init`",
        places.testcases.display()
    );

    let file = root.join(SETTINGS_FILE);
    let in_file = || file.display().to_string();
    let mut resolver = Resolver::new(root, flags)?;
    let top = settings.case_keys();
    let group_keys: Vec<_> = settings
        .group
        .iter()
        .map(|group| group.case_keys().within(&top))
        .collect();
    // The top's files are no case's of their own where every group hides them.
    let is_all_hidden =
        !group_keys.is_empty() && group_keys.iter().all(|it| it.hidden == Some(true));
    for keys in group_keys
        .iter()
        .chain(Some(&top).filter(|_| !is_all_hidden))
    {
        resolver.note_visible(keys);
    }
    let others = resolver.template(&top, None);
    let others = if file.exists() {
        others.with_context(in_file)?
    } else {
        others?
    };
    let mut templates = Templates {
        groups: Vec::new(),
        others: Arc::new(others),
    };
    // The cases that `stress` saves belong to no group.
    let needs = if places.testcases == root.join(STRESS_FOLDER) {
        Needs::Nothing
    } else {
        needs
    };
    let mut group_names = HashSet::new();
    for (group, keys) in settings.group.iter().zip(&group_keys) {
        let name = &group.name;
        let in_group = || format!("{}: group {name:?}", in_file());
        ensure!(
            group_names.insert(name),
            "{}: two groups have this name; rename one",
            in_group()
        );
        let patterns = patterns_of(group, &names, needs).with_context(in_group)?;
        let template = resolver.template(keys, Some(name)).with_context(in_group)?;
        templates.groups.push((patterns, Arc::new(template)));
    }

    let (stems, expected_stems) = (Stems::of(&listing), Stems::of(&expected_listing));
    let mut drafts = Vec::with_capacity(inputs.len());
    let mut members = vec![Vec::new(); settings.group.len()];
    let mut scoring = Group::default();
    let mut case_files = Vec::new();
    let mut any_beside = false;
    for (at, input) in inputs.into_iter().enumerate() {
        let name = input.stem();
        let group = group_of(name, &templates, &settings.group).with_context(in_file)?;
        match group {
            Some(group) => members[group].push(at),
            None => scoring.children.push(leaf(at, 1.0)),
        }
        let beside = stems.companions(input, &stems);
        let apart = expected_stems.companions(input, &stems);
        let expected = expected_among(&apart)
            .or_else(|| expected_among(&beside).inspect(|_| any_beside = true));
        let own_keys = beside.ending("toml").filter(|own| own.path != file);
        let own_files = beside.ending("files").filter(|own| own.path.is_dir());

        let mut template = group
            .map_or(&templates.others, |at| &templates.groups[at].1)
            .clone();
        if let Some(own) = own_keys {
            let keys = read_toml::<CaseKeys>(&own.path)?;
            let keys = keys.within(group.map_or(&top, |at| &group_keys[at]));
            let own_template = resolver.template(&keys, template.group.as_deref());
            template = Arc::new(own_template.with_context(|| own.path.display().to_string())?);
        }
        if let Some(own) = own_files {
            let template = Arc::make_mut(&mut template);
            template.add_files(Listing::contents(&own.path)?);
            resolver
                .accept_files(template)
                .with_context(|| own.path.display().to_string())?;
        }
        case_files.extend(
            beside
                .0
                .into_iter()
                .chain(apart.0)
                .filter(|file| is_case_file(file)),
        );
        drafts.push(Draft {
            name: name.to_owned(),
            input: input.path.clone(),
            expected: expected.map(|file| file.path.clone()),
            template,
        });
    }
    let groups = settings.group.iter().zip(&members);
    scoring
        .children
        .extend(groups.map(|(group, cases)| scored(group, cases)));

    let mut private = resolver.into_private()?;
    private.extend(places.private(&listing, &expected_listing, &case_files));
    let expected = places.home_of_expected(any_beside);
    Ok(Inventory {
        testcases: places.testcases,
        expected,
        drafts,
        scoring,
        templates,
        private,
    })
}

fn expected_among<'a>(files: &Companions<'a>) -> Option<&'a Found> {
    let out = files
        .ending("out")
        .filter(|file| !is_compiled_program(file));
    out.or_else(|| files.ending("ans"))
}

fn patterns_of(group: &GroupKeys, names: &[&str], needs: Needs) -> Result<Vec<CasePattern>> {
    let typed = group
        .cases
        .as_ref()
        .map_or(std::slice::from_ref(&group.name), |cases| &cases.0);
    ensure!(
        !typed.is_empty(),
        "`cases` is empty; name its cases, like \"secret/*\""
    );
    let pattern = |typed: &String| match CasePattern::fitting(typed, names) {
        Some(pattern) => Ok(pattern),
        None if needs == Needs::Nothing => Ok(CasePattern::new(typed)),
        None => bail!(
            "{typed:?} matches no case; mend `cases` or remove the group; {}",
            choices(typed, names)
        ),
    };
    typed.iter().map(pattern).collect()
}

fn group_of(name: &str, templates: &Templates, groups: &[GroupKeys]) -> Result<Option<usize>> {
    let mut claiming = templates.claiming(name);
    match (claiming.next(), claiming.next()) {
        (Some(first), Some(second)) => bail!(
            "the groups {:?} and {:?} both claim the case {name:?}; narrow `cases` in one of them",
            groups[first].name,
            groups[second].name
        ),
        (group, _) => Ok(group),
    }
}

fn leaf(at: usize, worth: f64) -> Node {
    Node::Case {
        at,
        worth,
        checker_score: CheckerScore::Always,
    }
}

fn scored(keys: &GroupKeys, cases: &[usize]) -> Node {
    let count = cases.len() as f64;
    let points = keys.points.map_or(count, |worth| worth.0.0);
    let leaves = |worth| cases.iter().map(|&at| leaf(at, worth)).collect();
    Node::Group(match keys.scoring {
        GroupScoring::Each => Group {
            children: leaves(points / count),
            ..Group::default()
        },
        GroupScoring::All => Group {
            children: leaves(points),
            combine: Combine::Min,
            accepts: Accepts::IfAll,
            stops_at_failure: true,
            ..Group::default()
        },
    })
}
