//! Similar submissions, as JSON and in words. None of it is for students.

use std::collections::HashMap;
use std::io::{self, Write};

use model::text::{plural, printable};
use serde_json::json;
use source::copies::{Comparison, Pair, Work};

const SCHEMA: u32 = 1;
const CLUSTERS_IN_SUMMARY: usize = 10;

#[derive(Debug, Default)]
pub struct Copies {
    pub title: String,
    pub works: Vec<Work>,
    pub comparison: Comparison,
    /// For a pair's works, the cases on which they are wrong as hardly anybody else is.
    pub same_wrong_outputs: HashMap<[usize; 2], Vec<String>>,
    pub notes: Vec<String>,
}

pub fn percent(similarity: f32) -> String {
    format!("{:.0}%", similarity * 100.0)
}

impl Copies {
    pub fn flagged(&self) -> impl Iterator<Item = &Pair> {
        self.comparison.pairs.iter().filter(|it| it.is_flagged)
    }

    /// What has been found, or why nothing has.
    pub fn conclusion(&self) -> String {
        let Comparison {
            clusters,
            is_too_short,
            ..
        } = &self.comparison;
        let count = plural(
            self.works.iter().filter(|it| !it.files.is_empty()).count(),
            "submission",
        );
        let members = clusters.iter().map(Vec::len).sum::<usize>();
        let found = match members {
            0 if *is_too_short => format!(
                "0 of {count} are flagged, as the programs are so short or so alike that honest answers look the same"
            ),
            0 => format!("0 of {count} are flagged, as no pair stands out from the class"),
            _ => format!(
                "{members} of {count} are much alike, in {}",
                plural(clusters.len(), "cluster")
            ),
        };
        match self
            .works
            .iter()
            .filter(|it| !it.too_large.is_empty())
            .count()
        {
            0 => found,
            cut => format!("{found}, and {cut} had files too large to compare"),
        }
    }

    /// The verdict, and the first clusters with their greatest similarity.
    pub fn write_summary(&self, out: &mut dyn Write) -> io::Result<()> {
        (self.notes.iter()).try_for_each(|it| writeln!(out, "Note: {}", printable(it)))?;
        writeln!(out, "{}", self.conclusion())?;
        for cluster in self.comparison.clusters.iter().take(CLUSTERS_IN_SUMMARY) {
            let best = self.flagged().find(|it| cluster.contains(&it.works[0]));
            let names =
                model::text::listed(cluster.iter().map(|&it| printable(&self.works[it].name)));
            writeln!(
                out,
                "  {:>4}  {names}",
                percent(best.map_or(0.0, |it| it.similarity))
            )?;
        }
        Ok(())
    }

    pub(super) fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let pairs = self.comparison.pairs.iter().map(|pair| {
            let [a, b] = pair.works.map(|it| &self.works[it].id);
            let similarity = (f64::from(pair.similarity) * 1e5).round() / 1e5;
            json!({ "a": a, "b": b, "similarity": similarity, "flagged": pair.is_flagged })
        });
        write!(out, "{{\"schema\": {SCHEMA}, \"pairs\": [")?;
        for (index, pair) in pairs.enumerate() {
            write!(out, "{}\n{pair}", if index == 0 { "" } else { "," })?;
        }
        writeln!(out, "\n]}}")
    }
}
