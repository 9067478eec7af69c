//! The rubric, and the manual marks that follow from it and from `marks.csv`.

use std::collections::{BTreeMap, BTreeSet};

use model::{ManualMark, Points, RubricItem};
use serde::Serialize;

use super::ManualItem;
use super::journal::{Item, Journal, PartMarks, Record, Says};

/// Those of `autograde.toml`, then those of the desk from the oldest on.
#[derive(Debug, Default, Serialize)]
pub struct Rubric(Vec<Entry>);

#[derive(Debug, Serialize)]
struct Entry {
    /// Several where markers changed it without seeing each other.
    versions: Vec<Item>,
    /// The records that a further change replaces.
    records: Vec<String>,
}

/// Why a mark does not count, until a marker has looked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Dispute {
    Markers,
    Item,
    LostItem,
    Maximum,
    Sheet,
}

/// One student's mark in one `[[manual]]`, and where it comes from.
#[derive(Clone, Debug, Serialize)]
pub struct Tally {
    #[serde(flatten)]
    pub mark: ManualMark,
    pub typed: Option<Points>,
    pub dispute: Option<Dispute>,
    /// Whether the typed mark has given way to the desk's.
    pub is_overruled: bool,
}

impl Dispute {
    pub(super) fn in_words(self) -> &'static str {
        match self {
            Self::Markers => "two markers or tabs gave different marks",
            Self::Item => "a rubric item was changed in two ways",
            Self::LostItem => "an item that was given is no longer in the rubric",
            Self::Maximum => "the part's points have changed since the mark was typed",
            Self::Sheet => "marks.csv and the desk give different marks",
        }
    }
}

impl Rubric {
    pub fn new(manual: &[ManualItem], journal: &Journal) -> Self {
        let mut changes = BTreeMap::<&str, Vec<(&String, &Item)>>::new();
        for record in journal.of_rubric() {
            if let Some(Says::Item(item)) = &record.says {
                (changes.entry(&item.key).or_default()).push((&record.id, item));
            }
        }
        let mut entries = Vec::new();
        for part in manual {
            for line in &part.rubric {
                let set = Item {
                    key: format!("{}: {}", part.name, line.text),
                    part: part.name.clone(),
                    text: line.text.clone(),
                    points: line.points,
                    points_in_settings: Some(line.points),
                };
                let changes = changes.remove(&*set.key).unwrap_or_default();
                entries.push(Entry::new(Some(set), &changes));
            }
        }
        // The desk's keys start with the time at which they were made.
        entries.extend(changes.values().map(|it| Entry::new(None, it)));
        Self(entries)
    }

    pub(super) fn tally(
        &self,
        part: &ManualItem,
        records: &[Record],
        typed: Option<Points>,
    ) -> Tally {
        let mut tally = Tally {
            mark: ManualMark {
                name: part.name.clone(),
                score: typed,
                max_score: part.points,
                rubric: Vec::new(),
            },
            typed,
            dispute: None,
            is_overruled: false,
        };
        let versions = Vec::from_iter(records.iter().filter_map(|it| match &it.says {
            Some(Says::Part(marks)) if marks.part == part.name => Some(marks),
            _ => None,
        }));
        if versions.is_empty() {
            return tally;
        }
        let outcome = self.agreed(&versions).and_then(|items| {
            let mut maxima = versions.iter().filter_map(|marks| marks.typed_out_of);
            if maxima.any(|maximum| maximum != part.points) {
                return Err(Dispute::Maximum);
            }
            let changes = items.iter().map(|it| it.points).chain([versions[0].adjust]);
            let score = Points((part.points + changes.sum()).0.max(0.0));
            let differs = typed.is_some_and(|it| (it - score).0.abs() >= 0.005);
            if differs && versions.iter().all(|it| it.overrules != typed) {
                return Err(Dispute::Sheet);
            }
            let is_final = versions.iter().any(|it| it.done) || typed.is_some() && !differs;
            tally.is_overruled = differs && is_final;
            Ok(is_final.then_some((score, items)))
        });
        tally.dispute = outcome.as_ref().err().copied();
        let (score, items) = outcome.ok().flatten().unzip();
        (tally.mark.score, tally.mark.rubric) = (score, items.unwrap_or_default());
        if score.is_some() && versions[0].adjust != Points::ZERO {
            tally.mark.rubric.push(RubricItem {
                text: "The marker’s adjustment".to_owned(),
                points: versions[0].adjust,
            });
        }
        tally
    }

    /// The items that all versions give, in the rubric's order.
    fn agreed(&self, versions: &[&PartMarks]) -> Result<Vec<RubricItem>, Dispute> {
        let gist = |it: &PartMarks| (BTreeSet::from_iter(it.items.clone()), it.adjust);
        let first = gist(versions[0]);
        if versions[1..].iter().any(|it| gist(it) != first) {
            return Err(Dispute::Markers);
        }
        let given = (self.0.iter()).filter(|it| first.0.contains(&it.versions[0].key));
        let items = given.map(|entry| match &entry.versions[..] {
            [Item { text, points, .. }] => Ok(RubricItem {
                text: text.clone(),
                points: *points,
            }),
            _ => Err(Dispute::Item),
        });
        let items = items.collect::<Result<Vec<_>, _>>()?;
        match items.len() == first.0.len() {
            true => Ok(items),
            false => Err(Dispute::LostItem),
        }
    }
}

impl Entry {
    /// There is an item in the settings, or a change, or both.
    fn new(set: Option<Item>, changes: &[(&String, &Item)]) -> Self {
        let mut versions = Vec::new();
        for mut item in changes.iter().map(|it| it.1.clone()) {
            let points_in_settings = set.as_ref().map(|it| it.points);
            if item.points_in_settings != points_in_settings {
                item.points = points_in_settings.unwrap_or(item.points);
                item.points_in_settings = points_in_settings;
            }
            if !versions.contains(&item) {
                versions.push(item);
            }
        }
        versions.extend(set.filter(|_| changes.is_empty()));
        Self {
            versions,
            records: changes.iter().map(|it| it.0.clone()).collect(),
        }
    }
}
