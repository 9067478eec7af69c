//! The `[[group]]` tables: which cases each has, what it hands down, and how it scores.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail, ensure};
use model::Points;

use super::resolver::Resolver;
use crate::assignment::inventory::Draft;
use crate::assignment::located::SettingsTable;
use crate::assignment::patterns::{CasePattern, suggestion};
use crate::assignment::request::Request;
use crate::assignment::scoring::{Accepts, CheckerScore, Combine, Group, Node};
use crate::assignment::settings::{CaseKeys, GroupKeys, GroupScoring};
use crate::assignment::template::{GroupTemplate, Template, Templates};

/// A group has the same index in the settings, in `group_keys` and in `templates`.
pub(super) struct Groups<'a> {
    request: &'a Request<'a>,
    top_keys: CaseKeys,
    /// With what each inherits from the top.
    group_keys: Vec<CaseKeys>,
    pub templates: Templates,
}

/// What a case inherits from its group, or from the top of the settings if it has none.
pub(super) struct Scope<'a> {
    pub group: Option<usize>,
    pub keys: &'a CaseKeys,
    pub template: &'a Arc<Template>,
}

impl Scope<'_> {
    pub fn group_name(&self) -> Option<&str> {
        self.template.group.as_deref()
    }
}

/// A case, and what decides its place in the score.
pub(super) struct PlacedCase {
    pub draft: Draft,
    pub group: Option<usize>,
    /// They count unless its group has points.
    pub own_points: Option<Points>,
}

impl<'a> Groups<'a> {
    /// `names` are those of all cases. With `requires_members`, each pattern must match one.
    pub fn resolve(
        request: &'a Request<'a>,
        names: &[&str],
        requires_members: bool,
        resolver: &mut Resolver,
    ) -> Result<Self> {
        let tables = &request.settings.group;
        let top_keys = request.settings.case_keys();
        let group_keys: Vec<CaseKeys> = tables
            .iter()
            .map(|table| table.case_keys().within(&top_keys))
            .collect();
        note_visible_build_files(&top_keys, &group_keys, resolver);

        let ungrouped = match resolver.template(&top_keys, None) {
            Ok(template) => Arc::new(template),
            Err(error) if request.root.has_settings => {
                return Err(request.locate(SettingsTable::Top, error));
            }
            Err(error) => return Err(error),
        };
        let mut groups = Vec::new();
        let mut taken = HashSet::new();
        for (table, keys) in tables.iter().zip(&group_keys) {
            let locate = |error| request.locate(SettingsTable::Named("group", &table.name), error);
            if !taken.insert(&table.name) {
                return Err(locate(anyhow!("two groups have this name; rename one")));
            }
            let patterns = patterns_of(table, names, requires_members).map_err(locate)?;
            let template = resolver.template(keys, Some(&table.name)).map_err(locate)?;
            groups.push(GroupTemplate {
                patterns,
                template: Arc::new(template),
            });
        }
        Ok(Self {
            request,
            top_keys,
            group_keys,
            templates: Templates { groups, ungrouped },
        })
    }

    fn tables(&self) -> &[GroupKeys] {
        &self.request.settings.group
    }

    /// Fails if two groups claim the case.
    pub(crate) fn scope_of(&self, case_name: &str) -> Result<Scope<'_>> {
        let mut matching = self.templates.groups_matching(case_name);
        let Some(group) = matching.next() else {
            return Ok(Scope {
                group: None,
                keys: &self.top_keys,
                template: &self.templates.ungrouped,
            });
        };
        if let Some(other) = matching.next() {
            let (first, second) = (&self.tables()[group].name, &self.tables()[other].name);
            let error = anyhow!(
                "the groups {first:?} and {second:?} both claim the case {case_name:?}; narrow \
                 `cases` in one of them"
            );
            return Err(self
                .request
                .locate(SettingsTable::Named("group", second), error));
        }
        Ok(Scope {
            group: Some(group),
            keys: &self.group_keys[group],
            template: &self.templates.groups[group].template,
        })
    }

    /// Whether the case gets a share of a group's points.
    pub(crate) fn gives_points_to(&self, case_name: &str) -> bool {
        self.templates
            .groups_matching(case_name)
            .any(|group| self.tables()[group].points.is_some())
    }

    /// Whether the case's group has any say in what it earns.
    pub(crate) fn changes_points_of(&self, case_name: &str) -> bool {
        let mut groups = self.templates.groups_matching(case_name);
        self.gives_points_to(case_name)
            || groups.any(|group| self.tables()[group].scoring != GroupScoring::Each)
    }

    /// Where all of a group must pass, failing the extra credit would cost other points.
    pub fn refuse_required_extra_credit(&self, cases: &[PlacedCase]) -> Result<()> {
        for (index, table) in self.tables().iter().enumerate() {
            if table.scoring != GroupScoring::All {
                continue;
            }
            let members = cases.iter().filter(|case| case.group == Some(index));
            let kinds: HashSet<bool> = members
                .map(|case| case.draft.template.is_extra_credit)
                .collect();
            if kinds.len() > 1 {
                let error = anyhow!(
                    "all its cases must pass, but only some are `extra_credit`; give those a \
                     group of their own"
                );
                let table = SettingsTable::Named("group", &table.name);
                return Err(self.request.locate(table, error));
            }
        }
        Ok(())
    }

    /// The tree of scores: first the cases that have no group, then the groups.
    pub fn scoring(&self, cases: &[PlacedCase]) -> Group {
        let mut root = Group::default();
        let mut members = vec![Vec::new(); self.tables().len()];
        for (index, case) in cases.iter().enumerate() {
            let member = Member {
                index,
                worth: case.own_points.map_or(1.0, |points| points.0),
            };
            match case.group {
                Some(group) => members[group].push(member),
                None => root.children.push(member.leaf(member.worth)),
            }
        }
        for (table, members) in self.tables().iter().zip(&members) {
            root.children.push(Node::Group(score_group(table, members)));
        }
        root
    }
}

fn note_visible_build_files(top: &CaseKeys, groups: &[CaseKeys], resolver: &mut Resolver) {
    for keys in groups {
        resolver.note_visible(keys);
    }
    // Top-level `build_files` stay private if every group is hidden.
    let is_all_hidden = !groups.is_empty() && groups.iter().all(CaseKeys::is_hidden);
    if !is_all_hidden {
        resolver.note_visible(top);
    }
}

fn patterns_of(group: &GroupKeys, names: &[&str], must_match: bool) -> Result<Vec<CasePattern>> {
    let typed_patterns = match &group.cases {
        Some(cases) => cases.0.as_slice(),
        None => std::slice::from_ref(&group.name),
    };
    ensure!(
        !typed_patterns.is_empty(),
        "`cases` is empty; name its cases, like \"secret/*\""
    );
    let mut patterns = Vec::new();
    for typed in typed_patterns {
        match CasePattern::matching_any(typed, names) {
            Some(pattern) => patterns.push(pattern),
            None if must_match => bail!(
                "{typed:?} matches no case; fix `cases` or remove the group; {}",
                suggestion(typed, names)
            ),
            None => patterns.push(CasePattern::new(typed)),
        }
    }
    Ok(patterns)
}

#[derive(Clone, Copy)]
struct Member {
    /// Among all cases.
    index: usize,
    /// What it is worth if its group has no points.
    worth: f64,
}

impl Member {
    fn leaf(self, worth: f64) -> Node {
        Node::Case {
            index: self.index,
            worth,
            checker_score: CheckerScore::Always,
        }
    }
}

fn score_group(table: &GroupKeys, members: &[Member]) -> Group {
    let group_points = table.points.map(|worth| worth.0.0);
    match table.scoring {
        GroupScoring::Each => {
            let share = group_points.map(|points| points / members.len() as f64);
            let leaf = |member: &Member| member.leaf(share.unwrap_or(member.worth));
            Group {
                children: members.iter().map(leaf).collect(),
                ..Group::default()
            }
        }
        // The lowest case decides, so each is worth the whole.
        GroupScoring::All => {
            let total =
                group_points.unwrap_or_else(|| members.iter().map(|member| member.worth).sum());
            Group {
                children: members.iter().map(|member| member.leaf(total)).collect(),
                combine: Combine::Min,
                accepts: Accepts::IfAll,
                stops_at_failure: true,
                ..Group::default()
            }
        }
    }
}
