//! Similar submissions, as JSON and in words. None of it is for students.

use std::collections::HashMap;
use std::io::{self, Write};

use model::text::{listed, plural, printable};
use serde_json::json;
use source::copies::{ClassComparison, Work};

const SCHEMA: u32 = 1;
const CLUSTERS_IN_SUMMARY: usize = 10;

#[derive(Debug, Default)]
pub struct Copies {
    pub title: String,
    pub works: Vec<Work>,
    pub comparison: ClassComparison,
    /// For a pair of works, the cases on which both give a wrong output that few others give.
    pub same_wrong_outputs: HashMap<[usize; 2], Vec<String>>,
    pub notes: Vec<String>,
}

pub(super) fn percent(similarity: f32) -> String {
    format!("{:.0}%", similarity * 100.0)
}

impl Copies {
    pub(super) fn compared_count(&self) -> usize {
        self.works.iter().filter(|work| work.has_source()).count()
    }

    /// One sentence on what has been found, or on why nothing has.
    pub fn conclusion(&self) -> String {
        let ClassComparison {
            clusters, groups, ..
        } = &self.comparison;
        let compared = plural(self.compared_count(), "submission");
        let mut findings = Vec::new();
        for group in groups {
            let size = group.members.len();
            findings.push(format!("{size} of {compared} are nearly the same program"));
        }
        if !clusters.is_empty() {
            let flagged: usize = clusters.iter().map(|cluster| cluster.works.len()).sum();
            let clusters = plural(clusters.len(), "cluster");
            findings.push(format!(
                "{flagged} of {compared} are much alike, in {clusters}"
            ));
        }
        let mut sentence = if !findings.is_empty() {
            findings.join("; ")
        } else if self.comparison.is_too_short {
            format!(
                "{compared} compared, with too little code of their own to tell copies from honest work"
            )
        } else {
            format!("{compared} compared, and no pair stands out from the class")
        };
        let incomplete = self.works.iter().filter(|work| !work.too_large.is_empty());
        let incomplete = incomplete.count();
        if incomplete > 0 {
            sentence += &format!(", and {incomplete} had files too large to compare");
        }
        sentence
    }

    /// Writes the conclusion, the large groups, and the first clusters with their greatest similarity.
    pub fn write_summary(&self, out: &mut dyn Write) -> io::Result<()> {
        for note in &self.notes {
            writeln!(out, "Note: {}", printable(note))?;
        }
        writeln!(out, "{}", self.conclusion())?;
        let names = |works: &[usize]| listed(works.iter().map(|&work| &self.works[work].name));
        for group in &self.comparison.groups {
            writeln!(out, "  same  {}", names(&group.members))?;
        }
        for cluster in self.comparison.clusters.iter().take(CLUSTERS_IN_SUMMARY) {
            let similarity = percent(self.comparison.pairs[cluster.ranks[0]].similarity);
            writeln!(out, "  {similarity:>4}  {}", names(&cluster.works))?;
        }
        if let Some(common) = &self.comparison.common_code {
            let lines = plural(common.lines.len(), "line");
            writeln!(
                out,
                "Set aside as common: {lines} that over two thirds of the class have"
            )?;
        }
        Ok(())
    }

    /// Writes a line per pair.
    pub(super) fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        write!(out, "{{\"schema\": {SCHEMA}, \"pairs\": [")?;
        for (index, pair) in self.comparison.pairs.iter().enumerate() {
            let [a, b] = pair.works.map(|work| &self.works[work].id);
            let similarity = (f64::from(pair.similarity) * 1e5).round() / 1e5;
            let line =
                json!({ "a": a, "b": b, "similarity": similarity, "flagged": pair.is_flagged });
            let separator = if index == 0 { "" } else { "," };
            write!(out, "{separator}\n{line}")?;
        }
        writeln!(out, "\n]}}")
    }
}
