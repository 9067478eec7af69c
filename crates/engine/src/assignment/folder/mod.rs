//! The plain layout: `testcases/`, `expected/` and the groups of `autograde.toml`.

mod companions;
mod keys;
mod loose;
mod places;
mod suites;
mod unfiled;

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use companions::CommandData;
use keys::Resolver;
use places::{Places, is_case_file, is_compiled_program};

use super::discover::{Companions, Found, Listing, Stems};
use super::inventory::{Draft, Inventory, Template, Templates};
use super::patterns::{CasePattern, choices};
use super::scoring::{Accepts, CheckerScore, Combine, Group, Node};
use super::settings::{GroupKeys, GroupScoring, SETTINGS_FILE, Settings};
use super::{Needs, Overrides, STRESS_FOLDER, SettingsTable};

/// `others` are files and folders that hold no cases.
pub(super) fn load(
    root: &Path,
    others: &[PathBuf],
    settings: &Settings,
    flags: &Overrides,
    needs: Needs,
) -> Result<Inventory> {
    let places = Places::find(root, flags, needs)?;
    let file = root.join(SETTINGS_FILE);
    let in_suite = |name: &str, fault| SettingsTable::Named("suite", name).locate(&file, fault);
    let suites = (settings.suite.iter())
        .map(|it| suites::Reading::new(root, it).map_err(|fault| in_suite(&it.name.0, fault)));
    let mut suites = suites.collect::<Result<Vec<_>>>()?;
    let mut suite_names = HashSet::new();
    if let Some(twin) = suites.iter().find(|it| !suite_names.insert(&it.suite.name)) {
        let fault = anyhow!("another suite has this name; rename one");
        return Err(in_suite(&twin.suite.name, fault));
    }
    let suite_paths = Vec::from_iter(suites.iter().flat_map(|it| it.tops.clone()));
    let (listing, expected_listing) = places.list([others, &suite_paths].concat(), flags)?;
    let mut inputs = places.inputs(&listing)?;
    inputs.retain(|input| !suite_paths.iter().any(|it| input.path.starts_with(it)));
    let of_files: HashSet<_> = inputs.iter().map(|input| input.stem()).collect();
    let unfiled = unfiled::all(settings);
    let names = inputs.iter().map(|input| input.stem());
    let tests = Vec::from_iter(suites.iter().flat_map(|it| it.names.clone()));
    let names = names.chain(tests.iter().map(String::as_str));
    let names: Vec<_> = names.chain(unfiled.iter().map(|it| it.name())).collect();
    ensure!(
        needs == Needs::Nothing || !names.is_empty(),
        "no cases found: there is no *.in file below {}, outside folders with programs; put some \
         in testcases/, name the assignment's folder with -C DIR, or start one with `autograde init`",
        places.testcases.display()
    );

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
        others.map_err(|it| SettingsTable::Top.locate(&file, it))?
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
        let table = SettingsTable::Named("group", name);
        ensure!(
            group_names.insert(name),
            table.says(&file, "two groups have this name; rename one")
        );
        let in_group = |fault| table.locate(&file, fault);
        let patterns = patterns_of(group, &names, needs).map_err(in_group)?;
        let template = resolver.template(keys, Some(name)).map_err(in_group)?;
        templates.groups.push((patterns, Arc::new(template)));
    }

    let (stems, expected_stems) = (Stems::of(&listing), Stems::of(&expected_listing));
    let mut drafts = Vec::with_capacity(names.len());
    let mut members = vec![Vec::new(); settings.group.len()];
    let mut scoring = Group::default();
    // Gives the next case its place in the score. Returns what its group, if any, says.
    let mut enrol = |name: &str, at: usize, points: Option<f64>| -> Result<_> {
        let group = group_of(name, &templates, &settings.group, &file)?;
        let Some(group) = group else {
            scoring.children.push(leaf(at, points.unwrap_or(1.0)));
            return Ok((&top, &templates.others));
        };
        members[group].push((at, points));
        Ok((&group_keys[group], &templates.groups[group].1))
    };
    let mut case_files = Vec::new();
    let (mut any_beside, mut shared_data) = (false, Vec::new());
    let command_data = LazyCell::new(|| CommandData::new(&listing, &of_files));
    for input in inputs {
        let (outer_keys, template) = enrol(input.stem(), drafts.len(), None)?;
        let beside = stems.companions(input, &stems);
        let apart = expected_stems.companions(input, &stems);
        let expected = expected_among(&apart)
            .or_else(|| expected_among(&beside).inspect(|_| any_beside = true));

        let mut template = template.clone();
        let mut stderr = apart.ending("err").or(beside.ending("err"));
        if let Some((keys, path)) = companions::own_keys(&beside, &file)? {
            stderr.take_if(|_| keys.expected_stderr.is_some());
            let own = resolver.template(&keys.within(outer_keys), template.group.as_deref());
            template = Arc::new(own.with_context(|| path.display().to_string())?);
        }
        let is_command = input.has_ending("run");
        if is_command {
            let data = command_data.of(input, root);
            resolver.add_files(Arc::make_mut(&mut template), data.clone())?;
            shared_data.push((drafts.len(), data));
        }
        if let Some(own) = beside.ending("files").filter(|own| own.path.is_dir()) {
            let added =
                resolver.add_files(Arc::make_mut(&mut template), Listing::contents(&own.path)?);
            added.with_context(|| own.path.display().to_string())?;
        }
        let text = |template: &Template, file: &Found| template.text(file.path.clone());
        if let Some(own) = stderr {
            Arc::make_mut(&mut template).extra_outputs.stderr = Some(text(&template, own));
        }
        let companions = beside.0.into_iter().chain(apart.0);
        case_files.extend(companions.filter(|file| is_command || is_case_file(file)));
        drafts.push(Draft {
            name: input.stem().to_owned(),
            input: if is_command {
                resolver.inline("")
            } else {
                text(&template, input)
            },
            expected: expected.map(|file| text(&template, file)),
            template,
        });
    }
    if shared_data.iter().any(|it| drafts[it.0].template.hidden) {
        for (at, data) in shared_data {
            companions::keep_named_data(Arc::make_mut(&mut drafts[at].template), data);
        }
    }
    suites::keep_apart(&mut suites, &templates, &file)?;
    for suite in &suites {
        let (points, mut known) = (suite.points(&templates, &settings.group), HashMap::new());
        for (at, name) in suite.names.iter().enumerate() {
            let (outer_keys, outer) = enrol(name, drafts.len(), points)?;
            if !known.contains_key(&outer.group) {
                let template = suite.template(&mut resolver, outer_keys, outer.group.as_deref());
                known.insert(
                    &outer.group,
                    template.map_err(|it| in_suite(&suite.suite.name, it))?,
                );
            }
            drafts.push(suite.draft(at, known[&outer.group].clone(), &resolver));
        }
    }
    let mut taken = of_files.clone();
    let shown = drafts[taken.len()..].iter().map(|it| it.name.clone());
    let owners = suites
        .iter()
        .flat_map(|it| it.names.iter().map(|_| &it.suite.name));
    let shown = Vec::from_iter(shown.zip(owners));
    if let Some((name, suite)) = shown.iter().find(|it| !taken.insert(&it.0)) {
        let fault =
            anyhow!("two cases are named {name:?}; rename the suite or a case, or mend `tests`");
        return Err(in_suite(suite, fault));
    }
    for case in &unfiled {
        let name = case.name();
        let table = SettingsTable::Named(case.list(), name);
        ensure!(
            taken.insert(name),
            table.says(&file, "another case has this name; rename one")
        );
        let (outer_keys, outer) = enrol(name, drafts.len(), case.points())?;
        let draft = case.draft(&mut resolver, outer_keys, outer);
        drafts.push(draft.map_err(|it| table.locate(&file, it))?);
    }
    let groups = settings.group.iter().zip(&members);
    scoring
        .children
        .extend(groups.map(|(group, cases)| scored(group, cases)));

    let mut private = resolver.into_private()?;
    private.extend(places.private(&listing, &expected_listing, &case_files));
    private.extend(suite_paths);
    let suites = Vec::from_iter(suites.into_iter().map(|it| it.suite));
    private.extend(
        suites
            .iter()
            .flat_map(|it| &it.files)
            .map(|it| it.1.clone()),
    );
    let expected = places.home_of_expected(any_beside);
    Ok(Inventory {
        testcases: places.testcases,
        expected,
        drafts,
        suites,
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

fn group_of(
    name: &str,
    templates: &Templates,
    groups: &[GroupKeys],
    file: &Path,
) -> Result<Option<usize>> {
    let mut claiming = templates.claiming(name);
    match (claiming.next(), claiming.next()) {
        (Some(first), Some(second)) => {
            let [first, second] = [first, second].map(|it| &groups[it].name);
            let fault = format!(
                "the groups {first:?} and {second:?} both claim the case {name:?}; narrow `cases` in one of them"
            );
            Err(SettingsTable::Named("group", second).says(file, &fault))
        }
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

/// Each of `cases` may have points of its own, which count unless the group has some.
fn scored(keys: &GroupKeys, cases: &[(usize, Option<f64>)]) -> Node {
    let shared = keys.points.map(|worth| worth.0.0);
    let points = shared.unwrap_or_else(|| cases.iter().map(|it| it.1.unwrap_or(1.0)).sum());
    let share = shared.map(|points| points / cases.len() as f64);
    let leaves = |worth: Option<f64>| {
        let leaves = cases
            .iter()
            .map(|&(at, own)| leaf(at, worth.or(own).unwrap_or(1.0)));
        leaves.collect()
    };
    Node::Group(match keys.scoring {
        GroupScoring::Each => Group {
            children: leaves(share),
            ..Group::default()
        },
        GroupScoring::All => Group {
            children: leaves(Some(points)),
            combine: Combine::Min,
            accepts: Accepts::IfAll,
            stops_at_failure: true,
            ..Group::default()
        },
    })
}
