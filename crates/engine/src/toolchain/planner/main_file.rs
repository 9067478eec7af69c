//! Chooses the file that starts the program.
//!
//! Each file with an entry point gets a [`Rank`]. Of several with the best rank, the likeliest is
//! taken. A guess comes with a doubt, which the results may still lift.

use std::cmp::Reverse;

use model::names::{base_name, is_leftover, stem};
use model::notebook::is_notebook;
use model::text::{listed, pattern};
use model::{Cause, Doubt, Obstacle, ReviewCondition};
use source::syntax::tokens::words;

use crate::languages::{self, SCRIPT_FAMILY, SourceUnit};

/// An editor's template has fewer.
const MAX_WORDS_OF_A_STUB: usize = 60;
/// A shorter name is a part of other names by chance.
const MIN_TELLING_NAME: usize = 3;

pub struct MainChoice<'a> {
    pub main: &'a SourceUnit<'a>,
    /// The other files that there were to choose from.
    pub rivals: Vec<&'a str>,
    pub doubt: Option<Doubt>,
}

impl<'a> MainChoice<'a> {
    pub fn certain(main: &'a SourceUnit<'a>) -> Self {
        Self {
            main,
            rivals: Vec::new(),
            doubt: None,
        }
    }
}

/// The main file that the settings or a person have named, if any.
pub fn named_main<'a>(
    units: &'a [SourceUnit<'a>],
    in_settings: Option<&str>,
    by_person: Option<&str>,
) -> Result<Option<&'a SourceUnit<'a>>, Obstacle> {
    // A student who has no file of the name in the settings is treated as if none were named.
    let in_settings = in_settings.and_then(|name| find_named(units, name));
    let Some(name) = by_person else {
        return Ok(in_settings);
    };
    let Some(by_person) = find_named(units, name) else {
        let sources = listed(
            units
                .iter()
                .filter(|unit| unit.is_source())
                .map(SourceUnit::name),
        );
        let reason =
            format!("{name} is named as the main file, but the source files are {sources}");
        return Err(Obstacle::Review(Cause::Main, reason));
    };
    // A person cannot put the course's driver aside: not if the settings name it, nor by naming a
    // file of functions.
    let has_driver = units
        .iter()
        .any(|unit| unit.is_staffs() && unit.has_entry());
    if in_settings.is_some_and(SourceUnit::is_staffs) || (has_driver && !by_person.has_entry()) {
        return Ok(in_settings);
    }
    Ok(Some(by_person))
}

/// The source with this name, or else the only one with its base name in any letter case.
fn find_named<'a>(units: &'a [SourceUnit<'a>], name: &str) -> Option<&'a SourceUnit<'a>> {
    let mut alike = Vec::new();
    for unit in units.iter().filter(|unit| unit.is_source()) {
        if unit.name() == name {
            return Some(unit);
        }
        if base_name(unit.name()).eq_ignore_ascii_case(base_name(name)) {
            alike.push(unit);
        }
    }
    match alike[..] {
        [only] => Some(only),
        _ => None,
    }
}

/// Chooses by the files alone. None if there is no source. `title` is the assignment's.
pub fn choose_main<'a>(
    units: &'a [SourceUnit<'a>],
    preferred_languages: &[String],
    title: &str,
) -> Option<MainChoice<'a>> {
    let ranking = Ranking::new(units, preferred_languages)?;
    let tied = ranking.tied_for_best();
    if tied.len() > 1 {
        Some(ranking.break_tie(&tied, title))
    } else {
        Some(ranking.take_winner())
    }
}

/// The doubt where any of `names` could be the program. The first is the guess.
pub fn unclear_main(names: &[&str]) -> Doubt {
    let reason = format!("{}: {}", Cause::Main.meaning(), listed(names));
    Cause::Main.doubt(ReviewCondition::Always, reason)
}

/// The earlier, the likelier a file is to be the program.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// The staff's `main`.
    Driver,
    NamedMain,
    Plain,
    /// Its `main` lies under `#if`.
    Conditional,
    /// Beside a program, it is likelier to hold notes or plots.
    Notebook,
    Leftover,
    Library,
    SuppliedLibrary,
}

impl Rank {
    fn of(unit: &SourceUnit<'_>, units: &[SourceUnit<'_>]) -> Self {
        let name = unit.name().to_lowercase();
        let is_script = unit.family == SCRIPT_FAMILY;
        let is_named_main =
            matches!(stem(&name), "main" | "__main__") || (is_script && stem(&name) == "index");
        let is_conditional = unit
            .outline
            .entry
            .as_ref()
            .is_some_and(|entry| entry.conditional);
        if unit.is_staffs() {
            let uses_students_code = units
                .iter()
                .any(|other| !other.is_staffs() && other.is_needed_by(unit));
            let is_driver = !is_conditional && (!is_script || is_named_main || uses_students_code);
            return if is_driver {
                Self::Driver
            } else {
                Self::SuppliedLibrary
            };
        }
        if is_notebook(&name) && !is_leftover(&name) {
            return Self::Notebook;
        }
        let is_imported = is_script && !unit.outline.runs_alone && is_needed(unit, units);
        if is_named_main && !is_leftover(&name) && !units.iter().any(|other| yields_to(unit, other))
        {
            Self::NamedMain
        } else if is_imported || stem(&name) == "__init__" {
            Self::Library
        } else if is_leftover(&name) {
            Self::Leftover
        } else if is_conditional {
            Self::Conditional
        } else {
            Self::Plain
        }
    }
}

struct Ranking<'a> {
    /// All sources and headers.
    units: &'a [SourceUnit<'a>],
    /// The sources in a preferred language, or all if there is none.
    sources: Vec<&'a SourceUnit<'a>>,
    /// Those that could be the program, the best first.
    ranked: Vec<(Rank, &'a SourceUnit<'a>)>,
    best_rank: Rank,
    first: &'a SourceUnit<'a>,
}

impl<'a> Ranking<'a> {
    fn new(units: &'a [SourceUnit<'a>], preferred_languages: &[String]) -> Option<Self> {
        let is_preferred = |unit: &&SourceUnit<'_>| {
            unit.language
                .is_some_and(|language| preferred_languages.contains(&language.name))
        };
        let mut sources: Vec<_> = units.iter().filter(|unit| unit.is_source()).collect();
        if sources.iter().any(is_preferred) {
            sources.retain(is_preferred);
        }
        let mut candidates = sources.clone();
        candidates.retain(|unit| unit.has_entry() && !is_included(unit, units));
        if candidates.is_empty() {
            // The compiler says best what is wrong, or finds a `main` that a macro or header holds.
            candidates.clone_from(&sources);
            if sources.iter().all(|unit| unit.family == sources[0].family) {
                candidates.truncate(1);
            }
        }
        let mut ranked: Vec<_> = candidates
            .into_iter()
            .map(|unit| (Rank::of(unit, units), unit))
            .collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        let &(best_rank, first) = ranked.first()?;
        Some(Self {
            units,
            sources,
            ranked,
            best_rank,
            first,
        })
    }

    fn with_rank(&self, is_wanted: impl Fn(Rank) -> bool) -> Vec<&'a SourceUnit<'a>> {
        self.ranked
            .iter()
            .filter(|(rank, _)| is_wanted(*rank))
            .map(|(_, unit)| *unit)
            .collect()
    }

    /// Those with the best rank. A `main` that looks like an editor's template ties with the rest.
    fn tied_for_best(&self) -> Vec<&'a SourceUnit<'a>> {
        let mut tied = self.with_rank(|rank| rank == self.best_rank);
        let plain = self.with_rank(|rank| rank == Rank::Plain);
        if self.best_rank == Rank::NamedMain && !plain.is_empty() {
            let main = Content::of(self.first, self.units);
            if plain
                .iter()
                .any(|other| main.is_stub_beside(Content::of(other, self.units)))
            {
                tied.extend(plain);
            }
        }
        tied
    }

    fn break_tie(&self, tied: &[&'a SourceUnit<'a>], title: &str) -> MainChoice<'a> {
        let has_telling_name = |unit: &SourceUnit<'_>| {
            self.best_rank != Rank::NamedMain && is_singled_out_by_name(unit, tied, title)
        };
        let mut sorted = tied.to_vec();
        sorted.sort_by_cached_key(|unit| {
            let content = Content::of(unit, self.units);
            Reverse((
                content.reads_input,
                has_telling_name(unit),
                is_alone_on_top(unit, tied),
                content.word_count,
            ))
        });
        let main = sorted[0];
        let names: Vec<&str> = sorted.iter().map(|unit| unit.name()).collect();

        let mut doubt = unclear_main(&names);
        if self.best_rank == Rank::Plain && is_alone_on_top(main, tied) {
            doubt.condition = ReviewCondition::UnlessOnePasses;
        } else if has_telling_name(main) && !main.is_staffs() {
            doubt.condition = ReviewCondition::UnlessAllPass;
        }
        if tied.iter().all(|unit| unit.is_staffs()) {
            doubt.reason += &format!(
                "; these are the course's files, \
                 so `main = {:?}` in autograde.toml settles it for everybody",
                main.name()
            );
        }
        MainChoice {
            main,
            rivals: names[1..].to_vec(),
            doubt: Some(doubt),
        }
    }

    /// Takes the only file with the best rank.
    fn take_winner(&self) -> MainChoice<'a> {
        let main = self.first;
        let rivals = self.rivals_of_winner();
        let serious = rivals
            .iter()
            .filter(|rival| !self.is_clearly_not_the_program(rival));
        let serious = listed(serious.map(|rival| rival.name()));
        let mut doubt = None;
        if !serious.is_empty() {
            let won_by_name_alone = self.best_rank == Rank::NamedMain
                && self.ranked.iter().any(|(rank, _)| *rank == Rank::Plain);
            let condition = if won_by_name_alone {
                ReviewCondition::UnlessAllPass
            } else {
                ReviewCondition::UnlessOnePasses
            };
            let reason = format!(
                "{} was taken as the program, but it may be {serious}",
                main.name()
            );
            doubt = Some(Cause::Main.doubt(condition, reason));
        }
        MainChoice {
            main,
            rivals: rivals.into_iter().map(SourceUnit::name).collect(),
            doubt,
        }
    }

    fn rivals_of_winner(&self) -> Vec<&'a SourceUnit<'a>> {
        // Beside the assignment's own `main`, the student's are no rivals.
        if self.best_rank == Rank::Driver {
            return Vec::new();
        }
        let mut rivals = self.with_rank(|rank| self.best_rank < rank && rank < Rank::Library);
        // A script that tries out the program imports it, as a program imports a library.
        if self.best_rank == Rank::Plain && !Content::of(self.first, &[]).reads_input {
            let imported = self.with_rank(|rank| rank == Rank::Library).into_iter();
            rivals.extend(imported.filter(|unit| Content::of(unit, &[]).reads_input));
        }
        // Where only a leftover has a `main`, the real one may be mistyped.
        if self.best_rank == Rank::Leftover {
            rivals.extend(self.sources.iter().filter(|unit| !unit.has_entry()));
        }
        rivals
    }

    /// Whether a rival's name shows it to be an old copy of the winner, or a tool.
    fn is_clearly_not_the_program(&self, rival: &SourceUnit<'_>) -> bool {
        if is_notebook(rival.name()) && rival.language_name() != self.first.language_name() {
            return true;
        }
        if !is_leftover(rival.name()) {
            return false;
        }
        let (rival_stem, winner_stem) = (stem(rival.name()), stem(self.first.name()));
        let tests_the_winner = rival_stem.strip_prefix("test_") == Some(winner_stem);
        rival_stem.starts_with(winner_stem)
            || rival.language_name() != self.first.language_name()
            || (tests_the_winner && !Content::of(rival, &[]).reads_input)
            || !Content::of(rival, self.units).reads_input
    }
}

/// What the program that starts in a file holds, with all that it needs.
#[derive(Clone, Copy, Default)]
struct Content {
    reads_input: bool,
    word_count: usize,
}

impl Content {
    fn of(unit: &SourceUnit<'_>, units: &[SourceUnit<'_>]) -> Self {
        let reader = pattern!(
            r"^(?:f?scanf(?:_s)?|cin|get(?:char|line|c|s)|fget[cs]|f(?:re)?open|f?read|i?fstream|[sS]tdin|(?:raw_)?input|open|Scanner|BufferedReader|ReadLine|Scan\w*|readFileSync)$"
        );
        let mut content = Self::default();
        for text in unit
            .reach(units)
            .into_iter()
            .flat_map(|part| part.file.text())
        {
            for word in words(&text) {
                content.reads_input = content.reads_input || reader.is_match(word.text);
                content.word_count += 1;
            }
        }
        content
    }

    fn is_stub_beside(self, other: Self) -> bool {
        let is_much_smaller =
            self.word_count <= MAX_WORDS_OF_A_STUB && other.word_count > 2 * self.word_count;
        is_much_smaller || (other.reads_input && !self.reads_input)
    }
}

fn is_needed(unit: &SourceUnit<'_>, units: &[SourceUnit<'_>]) -> bool {
    // A notebook that imports a whole program only tries it out.
    let only_tries_it =
        |other: &SourceUnit<'_>| is_notebook(other.name()) && Content::of(unit, &[]).reads_input;
    units.iter().any(|other| {
        unit.is_needed_by(other) && !is_leftover(other.name()) && !only_tries_it(other)
    })
}

/// Whether another file takes it in with `#include`.
fn is_included(unit: &SourceUnit<'_>, units: &[SourceUnit<'_>]) -> bool {
    languages::named(unit.family).is_some_and(|definition| definition.has_headers())
        && is_needed(unit, units)
}

/// Whether being named `main` says too little beside `other`, a program in another language.
fn yields_to(unit: &SourceUnit<'_>, other: &SourceUnit<'_>) -> bool {
    other.has_entry()
        && !is_notebook(other.name())
        && !is_leftover(other.name())
        && other.language_name() != unit.language_name()
        && (unit.family == SCRIPT_FAMILY || other.file.depth() < unit.file.depth())
}

/// Whether all others are in its language and lie in subfolders, which often hold other exercises.
fn is_alone_on_top(unit: &SourceUnit<'_>, tied: &[&SourceUnit<'_>]) -> bool {
    unit.file.depth() == 0
        && tied.iter().all(|other| {
            other.language_name() == unit.language_name()
                && (other.name() == unit.name() || other.file.depth() > 0)
        })
}

/// Whether the assignment's title has its name, or all others are variants of it, as `fuel2.py`
/// and `Fuel.java` are of `fuel.py`.
fn is_singled_out_by_name(unit: &SourceUnit<'_>, tied: &[&SourceUnit<'_>], title: &str) -> bool {
    let own_stem = bare_stem(unit);
    if own_stem.len() < MIN_TELLING_NAME {
        return false;
    }
    let is_variant = |other: &&SourceUnit<'_>| {
        let other_stem = bare_stem(other);
        if other_stem == own_stem {
            other.name() == unit.name() || other.language_name() != unit.language_name()
        } else {
            other_stem.contains(&own_stem)
        }
    };
    let title = title.to_lowercase();
    let mut title_words = title.split(|letter: char| !letter.is_alphanumeric());
    if title_words.any(|word| word == own_stem) {
        let mut with_same_stem = tied.iter().filter(|other| bare_stem(other) == own_stem);
        with_same_stem.all(is_variant)
    } else {
        tied.iter().all(is_variant)
    }
}

/// What is left of a name without each language's way to join words.
fn bare_stem(unit: &SourceUnit<'_>) -> String {
    stem(unit.name()).to_lowercase().replace(['_', '-'], "")
}
