//! Java.

mod diagnose;
mod fallbacks;

use model::names::{base_name, has_ending, stem};
use model::text::pattern;
use model::{Bytes, Obstacle};
use rustix::process::Signal;
use source::syntax::{Grammar, Outline, tokens};

use super::arrangement::{Arrangement, Recipe, Rename};
use super::definition::{
    CompilerFeatures, CrashMessages, DefaultCommands, Definition, FailureRules, Probe, Runtime,
    SourceRules, WarmCompiler, WarningFlags,
};
use super::project::Project;

pub const JAVA: Definition = Definition {
    name: "java",
    endings: "java",
    commands: DefaultCommands {
        build: "javac -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -J-XX:-UsePerfData -encoding UTF-8 -proc:none {flags} -d {build} {sources}",
        // With reserved pages, the JVM answers an overflow by walking the stack in several times its memory.
        run: "java -XX:+UseSerialGC -XX:-UsePerfData -Xmx{heap_mb}m -Xms{heap_mb}m -Xmn{young_mb}m -Xss{stack_kb}k -XX:StackReservedPages=0 -Dfile.encoding={encoding} -Dstdout.encoding={encoding} -DONLINE_JUDGE=true -Djava.io.tmpdir=. -cp {build} {class}",
        ..DefaultCommands::DEFAULT
    },
    probe: Probe {
        arguments: "-J-XshowSettings:properties -J-version",
        home_marker: Some("java.home = "),
        version: "-version",
        etc_prefix: Some("java"),
        apt_package: Some("default-jdk"),
        ..Probe::NONE
    },
    self_test: Some(include_str!("../self_test/Main.java")),
    sources: SourceRules {
        family: "java",
        grammar: Some(Grammar::Java),
        outline: |_, text| Outline::of_types(text, |kind, name| (kind, name) == ("void", "main")),
        arrange,
        ..SourceRules::DEFAULT
    },
    compiler: CompilerFeatures {
        warnings: WarningFlags {
            prefix: "-Xlint",
            usual: "-Xlint:all,-serial,-auxiliaryclass",
        },
        // With a far smaller stack and heap than javac's, it builds nothing that javac would not.
        // `application.home` makes the class path the working folder, as it is for javac.
        warm: Some(WarmCompiler {
            file: "WarmCompiler.java",
            text: include_str!("WarmCompiler.java"),
            command: "java -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -Xss256k -Xms64m -Xmx192m -XX:+ExitOnOutOfMemoryError -Dapplication.home={source} -cp {source} {source}/WarmCompiler.java",
            request,
        }),
        ..CompilerFeatures::DEFAULT
    },
    runtime: Runtime {
        is_managed: true,
        stack_signals: &[Signal::QUIT, Signal::TERM],
        headroom: Bytes::mib(48),
        crash_messages: CrashMessages {
            out_of_memory: &["java.lang.OutOfMemoryError"],
            out_of_stack: &["java.lang.StackOverflowError"],
            uncaught: &[
                "Exception in thread ",
                "Error: Could not find or load main class",
                "Error: Main method not found",
            ],
            ..CrashMessages::NONE
        },
        ..Runtime::DEFAULT
    },
    failures: FailureRules {
        fallbacks: fallbacks::FALLBACKS,
        diagnose: diagnose::diagnose,
        release_needed: diagnose::release_needed,
        ..FailureRules::DEFAULT
    },
    ..Definition::PLAIN
};

fn arrange(project: &Project<'_>) -> Result<Arrangement, Obstacle> {
    let all = project.units_that(|unit| base_name(unit.name()) != "module-info.java");
    let mut arrangement = Arrangement::new(Recipe::wide_then_narrow(&[], &all, &project.reached()));
    let main = project.main.name();
    if let Some(entry) = &project.main.outline.entry {
        if !entry.types.is_empty() {
            arrangement.class =
                Some(package_prefix(&project.main.file.text()?) + &entry.types.join("$"));
        } else if !pattern!(r"^[A-Za-z_]\w*$").is_match(stem(main)) {
            // Methods outside any class make one that is named for their file.
            arrangement.class = Some("Main".to_owned());
            arrangement.renames.push(Rename {
                old: main.to_owned(),
                new: "Main.java".to_owned(),
            });
        }
    }
    rename_after_public_classes(project, &mut arrangement);
    Ok(arrangement)
}

/// A public class must lie in a file of its name, which an upload form may have changed.
fn rename_after_public_classes(project: &Project<'_>, arrangement: &mut Arrangement) {
    for unit in &project.units {
        let Some(class) = &unit.outline.public_type else {
            continue;
        };
        let old = unit.name().to_owned();
        let folder = &old[..old.len() - base_name(&old).len()];
        let new = format!("{folder}{class}.java");
        let is_taken = project.file(&new).is_some()
            || arrangement.renames.iter().any(|other| other.new == new);
        if !is_taken
            && class
                .chars()
                .all(|letter| letter.is_alphanumeric() || letter == '_')
        {
            arrangement.notes.push(format!(
                "{old} was built as {new}, the name of its public class"
            ));
            arrangement.renames.push(Rename { old, new });
        }
    }
}

/// Only with options that load no code but the course's, and with no class or plugin to be found.
fn request(arguments: &[&str], files: &[String]) -> Option<String> {
    let is_for_jvm = |word: &&str| JAVA.commands.build.contains(word) && word.starts_with("-J-XX:");
    let words: Vec<&str> = arguments.iter().copied().skip_while(is_for_jvm).collect();
    let harmless = pattern!(
        r"^(?:-encoding|UTF-8|-proc:none|-d|\.build|--release|-source|-target|[\d.]+|-g|-Werror|-nowarn|-deprecation|-parameters|-X(?:lint|diags)(?::[\w,-]+)?|[^-@\x00-\x1f][^\x00-\x1f]*\.java)$"
    );
    let is_loadable =
        |name: &String| has_ending(name, ["class"]) || name.starts_with("META-INF/services");
    // Only the course can name these, as JUnit does.
    let jars = pattern!(r"^/[^:*\x00-\x1f]+\.jar(?::/[^:*\x00-\x1f]+\.jar)*$");
    let mut others = words.clone();
    let class_path = words
        .array_windows()
        .position(|[flag, path]| *flag == "-cp" && jars.is_match(path));
    if let Some(index) = class_path {
        others.drain(index..index + 2);
    }
    let is_safe =
        others.iter().all(|word| harmless.is_match(word)) && !files.iter().any(is_loadable);
    is_safe.then(|| words.join("\0") + "\n")
}

/// Like `a.b.`, or empty.
pub(super) fn package_prefix(text: &str) -> String {
    let words = tokens::words(text).map(|word| word.text);
    let name = words.skip_while(|word| *word != "package").skip(1);
    let name: String = name.take_while(|word| *word != ";").collect();
    if name.is_empty() { name } else { name + "." }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_warm_build_takes_only_sources_and_harmless_options() {
        let request = |word, file: &str| {
            let words = ["-J-XX:+UseSerialGC", "-proc:none", word, "a b/Main.java"];
            super::request(&words, &[file.to_owned()])
        };
        let usual = request("-Xlint:all,-serial", "pom.xml");
        assert_eq!(
            usual.unwrap(),
            "-proc:none\0-Xlint:all,-serial\0a b/Main.java\n"
        );
        for word in [
            "@a/B.java",
            "-Ja/B.java",
            "a\nB.java",
            "-cp",
            "-proc:full",
            "-Xplugin:P",
        ] {
            assert_eq!(request(word, "pom.xml"), None, "{word}");
        }
        assert_eq!(request("-g", "Given.class"), None);
        for (path, is_warm) in [
            ("/a.jar:/b c.jar", true),
            ("a.jar", false),
            ("/a.jar:.", false),
            ("/*.jar", false),
        ] {
            let request = super::request(&["-cp", path, "Main.java"], &[]);
            assert_eq!(request.is_some(), is_warm, "{path}");
        }
    }

    #[test]
    fn the_class_that_holds_main_is_named() {
        let text = "package a.b; class H {} public final class Out { static class In { public static void main(String[] a) {} } }";
        let outline = (super::JAVA.sources.outline)("Out.java", text);
        assert_eq!(super::package_prefix(text), "a.b.");
        assert_eq!(outline.entry.unwrap().types, ["Out", "In"]);
        assert_eq!(outline.offers, ["H", "Out"]);
        assert_eq!(outline.public_type.unwrap(), "Out");
    }
}
