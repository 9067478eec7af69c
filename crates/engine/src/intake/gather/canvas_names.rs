//! Canvas renames a file that was uploaded before: `Main.java` becomes `Main-1.java`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use model::Obstacle;
use model::names::has_ending;
use regex_lite::Regex;

use super::work::Work;
use crate::intake::names;
use crate::intake::source::Source;

static SUFFIXED: LazyLock<Regex> = LazyLock::new(|| {
    let uuid = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";
    let endings = r"(?:\.[A-Za-z0-9+]+)*";
    Regex::new(&format!(r"^(.+?)-({uuid}|[1-9]\d?)({endings})$")).expect("the pattern is valid")
});

/// Returns the names that it replaced.
pub fn restore(work: &mut Work, course_names: &[String]) -> Result<Vec<String>, Obstacle> {
    let suffixed: Vec<_> = (work.files.keys())
        .filter(|name| !name.contains('/') && SUFFIXED.is_match(name))
        .collect();
    if suffixed.is_empty() {
        return Ok(Vec::new());
    }
    let texts = work.texts()?;
    let mut claimants: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for name in suffixed {
        let is_referred_to = |candidate: &str| {
            let mut others = texts.iter().filter(|(other, _)| *other != name);
            let is_the_courses = |name: &String| {
                names::stem(names::file_name(name)).eq_ignore_ascii_case(names::stem(candidate))
            };
            // `level-1.txt`, to a program that opens "level-" and a number.
            let start = SUFFIXED.captures(candidate).filter(|it| it[2].len() <= 2);
            let start = start.map(|found| format!("{}-", &found[1]));
            let names_it = |text: &Source| {
                text.mentions(candidate) || start.as_ref().is_some_and(|it| text.completes(it))
            };
            course_names.iter().any(is_the_courses) || others.any(|(_, text)| names_it(text))
        };
        if let Some(original) = original(name, is_referred_to) {
            claimants.entry(original).or_default().push(name.clone());
        }
    }
    let (mut restored, mut replaced) = (Vec::new(), Vec::new());
    for (original, names) in claimants {
        // `part-1.c` beside `part-2.c` or `part.c` is the student's own numbering.
        if let [name] = names.as_slice()
            && !work.files.contains_key(&original)
            && let Some(data) = work.files.remove(name)
        {
            restored.push(format!("{name} as {original}"));
            replaced.push(name.clone());
            work.files.insert(original, data);
        }
    }
    let note = names::note("Canvas's numbering was undone: read", &restored);
    work.notes.extend(note);
    Ok(replaced)
}

/// The name that the student gave to the file, where that is not `name`.
fn original(name: &str, is_referred_to: impl Fn(&str) -> bool) -> Option<String> {
    let strip = |name: &String| {
        let found = SUFFIXED.captures(name)?;
        Some(format!("{}{}", &found[1], &found[3]))
    };
    // A file that was fetched from Canvas and uploaded again has several suffixes.
    let candidates: Vec<_> = std::iter::successors(Some(name.to_owned()), strip).collect();
    let suffix = SUFFIXED.captures(name)?.get(2)?.as_str();
    let chosen = if has_ending(name, ["java"]) {
        // No class has a `-` in its name.
        candidates.last()
    } else if let Some(referred) = candidates.iter().find(|name| is_referred_to(name)) {
        Some(referred)
    } else {
        // From 8 on Canvas adds a UUID instead.
        let is_canvas_suffix = suffix.parse::<u8>().map_or(true, |number| number < 8);
        candidates.get(1).filter(|_| is_canvas_suffix)
    };
    chosen.filter(|chosen| *chosen != name).cloned()
}
