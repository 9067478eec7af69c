//! Java.

use super::definition::{Definition, LastWords, Probe};
use super::names::base_name;
use super::project::{Arrangement, Project, Recipe};
use crate::model::Obstacle;
use crate::syntax::{Grammar, Outline, tokens};
use crate::text::pattern;

pub const JAVA: Definition = Definition {
    name: "java",
    endings: "java",
    build: "javac -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -J-XX:-UsePerfData -encoding UTF-8 -proc:none {flags} -d {build} {sources}",
    run: "java -XX:+UseSerialGC -XX:-UsePerfData -Xmx{heap_mb}m -Xms{heap_mb}m -Xmn{young_mb}m -Xss{stack_kb}k -Dfile.encoding=UTF-8 -Djava.io.tmpdir=. -cp {build} {class}",
    probe: Probe {
        arguments: "-J-XshowSettings:properties -version",
        home_follows: Some("java.home = "),
        version: "-version",
        etc: Some("java"),
        install: "sudo apt install default-jdk",
        ..Probe::NONE
    },
    managed: true,
    self_test: Some(include_str!("self_test/Main.java")),
    family: "java",
    grammar: Some(Grammar::Java),
    outline: |_, text| Outline::of_types(text, |kind, name| (kind, name) == ("void", "main")),
    arrange,
    doubt_about_build,
    last_words: LastWords {
        out_of_memory: &["java.lang.OutOfMemoryError"],
        out_of_stack: &["java.lang.StackOverflowError"],
        uncaught: &[
            "Exception in thread ",
            "Error: Could not find or load main class",
            "Error: Main method not found",
        ],
        ..LastWords::NONE
    },
    ..Definition::PLAIN
};

fn arrange(project: &Project<'_>) -> Result<Arrangement, Obstacle> {
    let all = project.units_that(|unit| base_name(unit.name()) != "module-info.java");
    let mut arranged = Arrangement::from(Recipe::wide_then_narrow(&[], &all, &project.reached()));
    let entry = project.main.outline.entry.as_ref();
    if let Some(entry) = entry.filter(|entry| !entry.types.is_empty()) {
        arranged.class = Some(package_prefix(&project.main.file.text()?) + &entry.types.join("$"));
    }
    // A public class must lie in a file of its name, which an upload form may have changed.
    for unit in &project.units {
        let (old, Some(class)) = (unit.name(), &unit.outline.public_type) else {
            continue;
        };
        let new = format!("{}{class}.java", &old[..old.len() - base_name(old).len()]);
        let is_taken = project.files.iter().any(|file| file.name == new)
            || arranged.renames.iter().any(|(_, other)| *other == new);
        if !is_taken && class.chars().all(|c| c.is_alphanumeric() || c == '_') {
            let note = format!("{old} was built as {new}, the name of its public class");
            arranged.notes.push(note);
            arranged.renames.push((old.to_owned(), new));
        }
    }
    Ok(arranged)
}

/// Like `a.b.`, or empty.
fn package_prefix(text: &str) -> String {
    let words = tokens::words(text).map(|word| word.text);
    let name = words.skip_while(|word| *word != "package").skip(1);
    let name: String = name.take_while(|word| *word != ";").collect();
    if name.is_empty() { name } else { name + "." }
}

fn doubt_about_build(output: &str) -> Option<String> {
    if pattern!(r"error: .*(?:preview feature|not supported in -source)").is_match(output) {
        return Some("it needs a newer Java than the one that is installed here".to_owned());
    }
    let package =
        pattern!(r"error: package ([\w.]{1,80}) does not exist\n\s*import ").captures(output)?;
    Some(format!(
        "it imports {}, which is neither among its files nor installed here",
        &package[1]
    ))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_class_that_holds_main_is_named() {
        let text = "package a.b; class H {} public final class Out { static class In { public static void main(String[] a) {} } }";
        let outline = (super::JAVA.outline)("Out.java", text);
        assert_eq!(super::package_prefix(text), "a.b.");
        assert_eq!(outline.entry.unwrap().types, ["Out", "In"]);
        assert_eq!(outline.offers, ["H", "Out"]);
        assert_eq!(outline.public_type.unwrap(), "Out");
    }
}
