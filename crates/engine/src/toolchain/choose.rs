//! Which file of a project is the program.

use std::cmp::Reverse;

use model::names::{base_name, is_leftover, stem};
use model::text::{listed, pattern};
use model::{Cause, Doubt, Obstacle, Stands};
use source::syntax::tokens::words;

use crate::languages::{self, SCRIPTS, SourceUnit};

/// An editor's template has fewer.
const MOST_WORDS_OF_A_STUB: usize = 60;
const LEAST_TELLING_NAME_BYTES: usize = 3;

pub struct Choice<'a, 'b> {
    pub main: &'b SourceUnit<'a>,
    /// The others that there were to choose from.
    pub rivals: Vec<&'a str>,
    pub doubt: Option<Doubt>,
}

/// The earlier, the likelier to be the program.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Driver,
    NamedMain,
    Plain,
    Conditional,
    Leftover,
    Library,
    SuppliedLibrary,
}

fn is_needed(unit: &SourceUnit<'_>, units: &[SourceUnit<'_>]) -> bool {
    (units.iter()).any(|other| unit.is_needed_by(other) && !is_leftover(other.name()))
}

fn language_of<'a>(unit: &SourceUnit<'a>) -> Option<&'a str> {
    unit.language.map(|it| it.name.as_str())
}

/// Whether the assignment's title has its name, or all others are variants of it, as `fuel2.py`
/// and `fuel.c` are of `fuel.py`.
fn is_named_as_the_one(unit: &SourceUnit<'_>, peers: &[&SourceUnit<'_>], title: &str) -> bool {
    let own = stem(unit.name()).to_lowercase();
    let is_variant = |it: &&SourceUnit<'_>| match stem(it.name()).to_lowercase() {
        same if same == own => it.name() == unit.name() || language_of(it) != language_of(unit),
        other => other.contains(&own),
    };
    let is_alone = || {
        peers
            .iter()
            .filter(|it| stem(it.name()).eq_ignore_ascii_case(&own))
            .all(is_variant)
    };
    let title = title.to_lowercase();
    let is_title = title
        .split(|c: char| !c.is_alphanumeric())
        .any(|word| word == own);
    own.len() >= LEAST_TELLING_NAME_BYTES
        && (is_title && is_alone() || peers.iter().all(is_variant))
}

/// Whether being named `main` says too little beside `other`, a program in another language.
fn yields_to(unit: &SourceUnit<'_>, other: &SourceUnit<'_>) -> bool {
    let depth = |unit: &SourceUnit<'_>| unit.name().matches('/').count();
    let is_rival = other.outline.entry.is_some() && !is_leftover(other.name());
    is_rival
        && language_of(other) != language_of(unit)
        && (unit.family == SCRIPTS || depth(other) < depth(unit))
}

fn rank(unit: &SourceUnit<'_>, units: &[SourceUnit<'_>]) -> Rank {
    let name = unit.name().to_lowercase();
    let is_script = unit.family == SCRIPTS;
    let is_main =
        matches!(stem(&name), "main" | "__main__") || (is_script && stem(&name) == "index");
    let is_conditional = unit.outline.entry.as_ref().is_some_and(|it| it.conditional);
    let is_library = is_script && !unit.outline.runs_alone && is_needed(unit, units);
    let drives_student = || (units.iter()).any(|it| !it.file.is_staffs() && it.is_needed_by(unit));
    let has_rival = || units.iter().any(|other| yields_to(unit, other));
    match unit.file.is_staffs() {
        true if !is_conditional && (!is_script || is_main || drives_student()) => Rank::Driver,
        true => Rank::SuppliedLibrary,
        false if is_main && !is_leftover(&name) && !has_rival() => Rank::NamedMain,
        false if is_library || stem(&name) == "__init__" => Rank::Library,
        false if is_leftover(&name) => Rank::Leftover,
        false if is_conditional => Rank::Conditional,
        false => Rank::Plain,
    }
}

/// Whether the program that starts there reads any input, and how many words it has.
fn substance(unit: &SourceUnit<'_>, units: &[SourceUnit<'_>]) -> (bool, usize) {
    let reads = pattern!(
        r"^(?:f?scanf(?:_s)?|cin|get(?:char|line|c|s)|fget[cs]|f(?:re)?open|f?read|i?fstream|[sS]tdin|(?:raw_)?input|open|Scanner|BufferedReader|ReadLine|Scan\w*|readFileSync)$"
    );
    let texts = unit.reach(units).into_iter().flat_map(|it| it.file.text());
    texts.fold((false, 0), |(has_read, count), text| {
        (
            has_read || words(&text).any(|it| reads.is_match(it.text)),
            count + words(&text).count(),
        )
    })
}

pub fn find_named<'a, 'b>(
    units: &'b [SourceUnit<'a>],
    named: &str,
) -> Result<&'b SourceUnit<'a>, Obstacle> {
    let sources = || units.iter().filter(|it| it.language.is_some());
    let mut alike =
        sources().filter(|it| base_name(it.name()).eq_ignore_ascii_case(base_name(named)));
    let exact = sources().find(|unit| unit.name() == named);
    exact
        .or_else(|| alike.next().filter(|_| alike.next().is_none()))
        .ok_or_else(|| {
            let names = listed(sources().map(SourceUnit::name));
            Obstacle::Review(
                Cause::Main,
                format!("{named} is named as the main file, but the source files are {names}"),
            )
        })
}

/// By the files alone. None if there is no source.
pub fn choose_main<'a, 'b>(
    units: &'b [SourceUnit<'a>],
    preferred_languages: &[String],
    title: &str,
) -> Option<Choice<'a, 'b>> {
    let mut sources: Vec<&SourceUnit<'_>> =
        units.iter().filter(|it| it.language.is_some()).collect();
    let is_preferred = |unit: &&SourceUnit<'_>| {
        unit.language
            .is_some_and(|it| preferred_languages.contains(&it.name))
    };
    if sources.iter().any(is_preferred) {
        sources.retain(is_preferred);
    }
    let is_included = |unit: &SourceUnit<'_>| {
        languages::named(unit.family).is_some_and(|it| !it.sources.headers.is_empty())
            && is_needed(unit, units)
    };
    let mut entries = sources.clone();
    entries.retain(|unit| unit.outline.entry.is_some() && !is_included(unit));
    if entries.is_empty() {
        // The compiler says best what is wrong, or finds a `main` that a macro or header holds.
        entries.clone_from(&sources);
        if sources.iter().all(|unit| unit.family == sources[0].family) {
            entries.truncate(1);
        }
    }
    let mut ranked: Vec<_> = entries.iter().map(|&it| (rank(it, units), it)).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    let &(best, first) = ranked.first()?;
    let of_rank = |wanted: &dyn Fn(Rank) -> bool| {
        let ranked = ranked.iter().filter(|it| wanted(it.0));
        ranked.map(|it| it.1).collect::<Vec<_>>()
    };
    let (mut peers, plain) = (of_rank(&|it| it == best), of_rank(&|it| it == Rank::Plain));
    if best == Rank::NamedMain && !plain.is_empty() {
        let (reads, size) = substance(first, units);
        let mut others = plain.iter().map(|it| substance(it, units));
        if others
            .any(|other| other.0 && !reads || size <= MOST_WORDS_OF_A_STUB && other.1 > 2 * size)
        {
            peers.extend(&plain);
        }
    }
    if peers.len() > 1 {
        let all = peers.clone();
        let is_named_so = |unit: &SourceUnit<'_>| {
            best != Rank::NamedMain && is_named_as_the_one(unit, &all, title)
        };
        // Subfolders often hold other exercises.
        let is_alone_on_top = |unit: &SourceUnit<'_>| {
            all.iter().all(|peer| {
                language_of(peer) == language_of(unit)
                    && peer.name().contains('/') == (peer.name() != unit.name())
            })
        };
        peers.sort_by_cached_key(|it| {
            let (reads, size) = substance(it, units);
            Reverse((reads, is_named_so(it), is_alone_on_top(it), size))
        });
        let names: Vec<_> = peers.iter().map(|it| it.name()).collect();
        let mut doubt = unclear_main(&names);
        if is_named_so(peers[0]) && !peers[0].file.is_staffs() {
            doubt.stands = Stands::UnlessAllPass;
        }
        if peers.iter().all(|it| it.file.is_staffs()) {
            doubt.reason += &format!(
                "; these are the course's files, so `main = {:?}` in autograde.toml settles it for everybody",
                names[0]
            );
        }
        if best == Rank::Plain && is_alone_on_top(peers[0]) {
            doubt.stands = Stands::UnlessOnePasses;
        }
        return Some(Choice {
            main: peers[0],
            rivals: names[1..].to_vec(),
            doubt: Some(doubt),
        });
    }
    // Beside the assignment's own `main`, the student's are no rivals.
    let rivals = of_rank(&|it| best != Rank::Driver && best < it && it < Rank::Library);
    // Where only a leftover has a `main`, the real one may be mistyped.
    sources.retain(|unit| best == Rank::Leftover && unit.outline.entry.is_none());
    let rivals: Vec<_> = rivals.into_iter().chain(sources).collect();
    // An old copy that says so in its name leaves no doubt, nor does a tool.
    let is_aside = |it: &SourceUnit<'_>| {
        let is_its_tests = || {
            stem(it.name()).strip_prefix("test_") == Some(stem(first.name()))
                && !substance(it, &[]).0
        };
        let is_tool =
            || language_of(it) != language_of(first) || is_its_tests() || !substance(it, units).0;
        is_leftover(it.name()) && (stem(it.name()).starts_with(stem(first.name())) || is_tool())
    };
    let serious = listed(rivals.iter().filter(|it| !is_aside(it)).map(|it| it.name()));
    let rivals = rivals.into_iter().map(SourceUnit::name).collect();
    let stands = match best == Rank::NamedMain && !plain.is_empty() {
        true => Stands::UnlessAllPass,
        false => Stands::UnlessOnePasses,
    };
    let reason = format!(
        "{} was taken as the program, but it may be {serious}",
        first.name()
    );
    let doubt = (!serious.is_empty()).then(|| Cause::Main.doubt(stands, reason));
    Some(Choice {
        main: first,
        rivals,
        doubt,
    })
}

/// The first of `names` is the guess.
pub fn unclear_main(names: &[&str]) -> Doubt {
    let reason = format!("{}: {}", Cause::Main.meaning(), listed(names));
    Cause::Main.doubt(Stands::Always, reason)
}
