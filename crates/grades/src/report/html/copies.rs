//! The page of similar submissions.

use std::io::{self, Write};

use maud::{Markup, html};
use model::text::{listed, plural};
use source::copies::{Comparison, Evidence, Pair, Place, Work};

use super::parts::{POLICY, Text, meter, open, put, staff_banner};
use super::source::{LineNote, NoteKind, highlighted, listing};
use crate::report::copies::{Copies, percent};

const STYLE: &str = include_str!("copies.css");
const BARS: usize = 50;
/// Of those whose sources are not shown, in each list.
const MOST_BARE_PAIRS: usize = 20;
const MOST_LINES_PER_SIDE: usize = 3000;

type Ranked<'a> = (usize, &'a Pair);

pub fn write(copies: &Copies, out: &mut dyn Write) -> io::Result<()> {
    let Comparison {
        pairs, clusters, ..
    } = &copies.comparison;
    open(
        &format!("{}: similar submissions", copies.title),
        POLICY,
        STYLE,
        out,
    )?;
    let head = html! {
        (staff_banner(html! { "It changes no grade." }))
        h1 { "Similar submissions: " (Text(&copies.title)) }
        p.lead { strong { (copies.conclusion()) "." } }
        p.lead.quiet {
            "Similarity is the share of a pair’s rare features that both have. The course’s code, and what most of the class has, do not count. "
            "A high figure does not say who wrote the code, nor whether both had it from a tutor, a book or a language model."
        }
        @for note in &copies.notes { p.callout.warn { (Text(note)) } }
        h2 { "The class’s spread" }
        (spread(&copies.comparison))
        @if !clusters.is_empty() { h2 { "Clusters" } }
    };
    put(head, out)?;
    let mut lists = vec![Vec::new(); clusters.len() + 1];
    let mut list_of = vec![clusters.len(); copies.works.len()];
    for (number, cluster) in clusters.iter().enumerate() {
        cluster.iter().for_each(|&it| list_of[it] = number);
    }
    for (rank, pair) in pairs.iter().enumerate() {
        lists[if pair.is_flagged {
            list_of[pair.works[0]]
        } else {
            clusters.len()
        }]
        .push((rank, pair));
    }
    for (number, list) in lists.iter().enumerate().filter(|it| !it.1.is_empty()) {
        let names = clusters
            .get(number)
            .map(|all| Vec::from_iter(all.iter().map(|&it| &*copies.works[it].name)).join(", "));
        let section = html! {
            @if names.is_none() { h2 { "The most alike that are not flagged" } }
            section.cluster.warn[names.is_some()] {
                @if let Some(names) = &names { h3 { (Text(names)) } }
                (pair_list(copies, list))
            }
        };
        put(section, out)?;
    }
    writeln!(
        out,
        "</main><footer>autograde {}</footer></body></html>",
        env!("CARGO_PKG_VERSION")
    )
}

/// A histogram of a sample of all pairs, with a dot for each listed one.
fn spread(comparison: &Comparison) -> Markup {
    let mut bars = [0u32; BARS];
    (comparison.spread.iter())
        .for_each(|it| bars[((it * BARS as f32) as usize).min(BARS - 1)] += 1);
    let tallest = bars.iter().max().map_or(1.0, |&it| it.max(1) as f32);
    let x = |similarity: f32| (10.0 + 500.0 * similarity).round();
    html! {
        svg.spread viewBox="0 0 525 112" role="img" aria-label="How alike the class’s pairs are" {
            @for (index, &count) in bars.iter().enumerate().filter(|it| *it.1 > 0) {
                @let height = (70.0 * count as f32 / tallest).ceil();
                rect x=(10 + 10 * index) y=(80.0 - height) width="9" height=(height) {}
            }
            line x1=(x(comparison.threshold)) x2=(x(comparison.threshold)) y1="4" y2="98" {}
            text x=(x(comparison.threshold) + 4.0) y="12" { "flagged from " (percent(comparison.threshold)) ", if they share enough" }
            @for pair in comparison.pairs.iter().take(1000) {
                circle.warn[pair.is_flagged] cx=(x(pair.similarity)) cy="90" r="3" {}
            }
            @for step in 0..=4 { text x=(10 + 125 * step) y="108" text-anchor="middle" { (25 * step) "%" } }
        }
        p.legend.quiet { "Bars: pairs drawn at random. Dots: the pairs listed below." }
    }
}

fn pair_list(copies: &Copies, list: &[Ranked<'_>]) -> Markup {
    let mut bare = 0;
    let shown = list.iter().filter(|it| {
        bare += usize::from(it.1.evidence.is_none());
        it.1.evidence.is_some() || bare <= MOST_BARE_PAIRS
    });
    let shown = Vec::from_iter(shown);
    html! {
        @for &&(rank, pair) in &shown {
            @match &pair.evidence {
                Some(evidence) => details.likeness open[rank == 0 && pair.is_flagged] { summary { (heading(copies, pair)) } (details(copies, rank, pair, evidence)) },
                None => p.likeness { (heading(copies, pair)) },
            }
        }
        @if shown.len() < list.len() { p.quiet { "copies.json has " (plural(list.len() - shown.len(), "more pair")) "." } }
    }
}

fn heading(copies: &Copies, pair: &Pair) -> Markup {
    let spread = &copies.comparison.spread;
    let below = spread.partition_point(|it| *it < pair.similarity);
    let [one, other] = pair.works.map(|it| &copies.works[it].name);
    html! {
        (meter(pair.similarity.into())) b { (percent(pair.similarity)) }
        span { (Text(one)) " and " (Text(other)) }
        @if let Some(median) = spread.get(spread.len() / 2) {
            span.quiet { "above " (100 * below / spread.len()) "% of the class’s pairs, whose median is " (percent(*median)) }
        }
    }
}

fn anchor(rank: usize, side: usize, file: usize) -> String {
    format!("p{rank}{}{file}", ["a", "b"][side])
}

fn link(rank: usize, side: usize, place: &Place) -> String {
    format!(
        "#{}-{}",
        anchor(rank, side, place.file),
        place.lines.start()
    )
}

fn details(copies: &Copies, rank: usize, pair: &Pair, evidence: &Evidence) -> Markup {
    let cases = copies
        .same_wrong_outputs
        .get(&pair.works)
        .filter(|it| !it.is_empty());
    html! {
        @if cases.is_some() || !evidence.rarities.is_empty() {
            h3 { "Rare things that both have" }
            ul {
                @if let Some(cases) = cases { li { "the same wrong output on " (Text(&listed(cases))) } }
                @for rarity in &evidence.rarities {
                    @let [one, other] = &rarity.places;
                    li {
                        (rarity.kind) " " code { (Text(&rarity.text)) } " on lines "
                        a href=(link(rank, 0, one)) { (one.lines.start()) } " and " a href=(link(rank, 1, other)) { (other.lines.start()) }
                        @if rarity.holders > 2 { span.quiet { " (and " (plural(rarity.holders as usize - 2, "other submission")) ")" } }
                    }
                }
            }
        }
        p.legend.quiet { "Coloured lines are the same but for names and values. A number leads to the same passage on the other side." }
        div.sides { @for index in 0..2 { (side(&copies.works[pair.works[index]], rank, index, evidence)) } }
    }
}

fn side(work: &Work, rank: usize, side: usize, evidence: &Evidence) -> Markup {
    let places = || {
        (evidence
            .passages
            .iter()
            .chain(evidence.rarities.iter().map(|it| &it.places)))
        .map(|it| &it[side])
    };
    // Of a large project, only the files that have something in common.
    let is_shown = |number: usize| work.files.len() < 4 || places().any(|it| it.file == number);
    let mut room = MOST_LINES_PER_SIDE;
    let files = work.files.iter().enumerate().filter(|it| is_shown(it.0)).map(|(number, file)| {
        let (mut lines, mut notes) = (highlighted(&file.name, &file.text), Vec::new());
        for (label, passage) in (1..).zip(&evidence.passages).filter(|it| it.1[side].file == number) {
            let kind = [NoteKind::Marked, NoteKind::Comment][label % 2];
            notes.extend(passage[side].lines.clone().map(|line| LineNote { line, kind, text: String::new() }));
            if let Some(first) = lines.get_mut(*passage[side].lines.start() as usize - 1) {
                *first = html! { a href=(link(rank, 1 - side, &passage[1 - side])) { (label) } (first) };
            }
        }
        let shown = lines.len().min(room);
        room -= shown;
        html! {
            h4 { (Text(&file.name)) }
            (listing(Some(&anchor(rank, side, number)), &file.name, (1..).zip(&lines[..shown]), &notes))
            @if shown < lines.len() { p.quiet { "… (the rest is not shown)" } }
        }
    });
    html! { div.side { h3 { (Text(&work.name)) } div tabindex="0" { @for file in files { (file) } } } }
}
