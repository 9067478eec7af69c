//! The rubric, and a student's mark in one manual part.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use engine::assignment::marks::ManualItem;
use model::{ManualMark, Points, RubricItem};
use serde::Serialize;

use super::journal::Journal;
use super::record::{ItemDefinition, Record, RubricSelection};

/// Marks are shown to two decimals.
const SAME_MARK_WITHIN: f64 = 0.005;

/// The items of `autograde.toml`, and then those made at the desk, the oldest first.
#[derive(Debug, Default, Serialize)]
pub struct Rubric(Vec<RubricEntry>);

#[derive(Debug, Serialize)]
struct RubricEntry {
    /// There is at least one, and several if markers changed it without seeing each other.
    versions: Vec<ItemDefinition>,
    /// The ids of the records that a further change replaces.
    records: Vec<String>,
}

/// One student's mark in one manual part, and where it comes from.
#[derive(Clone, Debug, Serialize)]
pub struct PartMark {
    #[serde(flatten)]
    pub(super) mark: ManualMark,
    /// The mark in `marks.csv`.
    typed: Option<Points>,
    #[serde(skip)]
    pub(super) conflict: Option<Conflict>,
    /// Whether a marker chose the desk's mark over the typed one.
    #[serde(skip)]
    pub(super) overrules_sheet: bool,
}

/// Why a mark does not count until a marker has looked at it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Conflict {
    MarkersDiffer,
    ItemChangedTwice,
    ItemRemoved,
    MaximumChanged,
    SheetDiffers,
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::MarkersDiffer => "two markers or tabs gave different marks",
            Self::ItemChangedTwice => "a rubric item was changed in two ways",
            Self::ItemRemoved => "an item that was given is no longer in the rubric",
            Self::MaximumChanged => "the part's points have changed since the mark was typed",
            Self::SheetDiffers => "marks.csv and the desk give different marks",
        })
    }
}

/// A finished mark from the desk.
struct DeskMark {
    score: Points,
    items: Vec<RubricItem>,
    overrules_sheet: bool,
}

impl Rubric {
    pub fn new(manual: &[ManualItem], journal: &Journal) -> Self {
        let mut edits_by_key: BTreeMap<&str, Vec<&Record>> = BTreeMap::new();
        for record in journal.of_rubric() {
            if let Some(item) = record.item() {
                edits_by_key.entry(&item.key).or_default().push(record);
            }
        }
        let mut entries = Vec::new();
        for part in manual {
            for line in &part.rubric {
                let key = format!("{}: {}", part.name, line.text);
                entries.push(match edits_by_key.remove(key.as_str()) {
                    Some(edits) => RubricEntry::edited(&edits, Some(line.points)),
                    None => RubricEntry::unedited(ItemDefinition {
                        key,
                        part: part.name.clone(),
                        text: line.text.clone(),
                        points: line.points,
                        points_in_settings: Some(line.points),
                    }),
                });
            }
        }
        // The desk's keys start with the time at which they were made, so these are in order.
        for edits in edits_by_key.values() {
            entries.push(RubricEntry::edited(edits, None));
        }
        Self(entries)
    }

    /// `records` are the student's, and `typed` is their mark in `marks.csv`.
    pub(super) fn mark_part(
        &self,
        part: &ManualItem,
        records: &[Record],
        typed: Option<Points>,
    ) -> PartMark {
        let mut result = PartMark {
            mark: ManualMark {
                name: part.name.clone(),
                score: None,
                max_score: part.points,
                rubric: Vec::new(),
            },
            typed,
            conflict: None,
            overrules_sheet: false,
        };
        let selections: Vec<&RubricSelection> = records
            .iter()
            .filter_map(Record::selection)
            .filter(|selection| selection.part == part.name)
            .collect();
        if selections.is_empty() {
            result.mark.score = typed;
            return result;
        }
        match self.desk_mark(part, &selections, typed) {
            Ok(Some(desk)) => {
                result.mark.score = Some(desk.score);
                result.mark.rubric = desk.items;
                result.overrules_sheet = desk.overrules_sheet;
            }
            Ok(None) => {}
            Err(conflict) => result.conflict = Some(conflict),
        }
        result
    }

    /// There is at least one selection. It gives `None` while the marker is not done.
    fn desk_mark(
        &self,
        part: &ManualItem,
        selections: &[&RubricSelection],
        typed: Option<Points>,
    ) -> Result<Option<DeskMark>, Conflict> {
        let mut items = self.agreed_items(selections)?;
        let mut maxima = selections.iter().filter_map(|it| it.typed_out_of);
        if maxima.any(|maximum| maximum != part.points) {
            return Err(Conflict::MaximumChanged);
        }
        let mut adjustment = selections[0].adjust;
        if selections[0].typed_out_of.is_some() {
            // A typed mark may make up for deductions, but is no bonus once they are gone.
            let deducted: f64 = items.iter().map(|item| (-item.points.0).max(0.0)).sum();
            adjustment = Points(adjustment.0.min(deducted));
        }
        if adjustment != Points::ZERO {
            items.push(RubricItem {
                text: "The marker’s adjustment".to_owned(),
                points: adjustment,
            });
        }
        let change: Points = items.iter().map(|item| item.points).sum();
        let score = Points((part.points + change).0.max(0.0));

        let sheet_differs = typed.is_some_and(|typed| (typed - score).0.abs() >= SAME_MARK_WITHIN);
        if sheet_differs && selections.iter().all(|it| it.overrules != typed) {
            return Err(Conflict::SheetDiffers);
        }
        let sheet_agrees = typed.is_some() && !sheet_differs;
        if !sheet_agrees && selections.iter().all(|selection| !selection.done) {
            return Ok(None);
        }
        Ok(Some(DeskMark {
            score,
            items,
            overrules_sheet: sheet_differs,
        }))
    }

    /// The items that all selections give, in the rubric's order.
    fn agreed_items(&self, selections: &[&RubricSelection]) -> Result<Vec<RubricItem>, Conflict> {
        let first = selections[0];
        let keys: BTreeSet<&String> = first.items.iter().collect();
        for other in &selections[1..] {
            if other.adjust != first.adjust || BTreeSet::from_iter(&other.items) != keys {
                return Err(Conflict::MarkersDiffer);
            }
        }
        let mut items = Vec::new();
        for entry in &self.0 {
            let item = &entry.versions[0];
            if !keys.contains(&item.key) {
                continue;
            }
            if entry.versions.len() > 1 {
                return Err(Conflict::ItemChangedTwice);
            }
            items.push(RubricItem {
                text: item.text.clone(),
                points: item.points,
            });
        }
        if items.len() != keys.len() {
            return Err(Conflict::ItemRemoved);
        }
        Ok(items)
    }
}

impl RubricEntry {
    fn unedited(item: ItemDefinition) -> Self {
        Self {
            versions: vec![item],
            records: Vec::new(),
        }
    }

    /// `edits` define one item, to which `autograde.toml` now gives `points_in_settings`.
    fn edited(edits: &[&Record], points_in_settings: Option<Points>) -> Self {
        let mut versions = Vec::new();
        for mut item in edits.iter().filter_map(|record| record.item()).cloned() {
            // Points that were typed into the settings after this edit win over it.
            if item.points_in_settings != points_in_settings {
                item.points = points_in_settings.unwrap_or(item.points);
                item.points_in_settings = points_in_settings;
            }
            if !versions.contains(&item) {
                versions.push(item);
            }
        }
        Self {
            versions,
            records: edits.iter().map(|record| record.id.clone()).collect(),
        }
    }
}
