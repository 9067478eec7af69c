//! Java.

use model::names::{base_name, has_ending, stem};
use model::text::pattern;
use model::{Bytes, Cause, Obstacle, Verdict};
use source::syntax::{Grammar, Outline, tokens};
use tree_sitter::Node;

use super::code::{Code, ancestors};
use super::definition::{
    CompilerFeatures, CrashMessages, DefaultCommands, Definition, FailureRules, Probe, Runtime,
    SourceRules, WarmCompiler, WarningFlags,
};
use super::encoding::{is_misread, shared_encoding};
use super::fallback::{
    After, Diagnosis, Evidence, FOLDER, Fallback, Fix, FixKind, Release, Remedy, Start, latest,
};
use super::project::{Arrangement, Project, Recipe};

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
        home_follows: Some("java.home = "),
        version: "-version",
        etc: Some("java"),
        install: "sudo apt install default-jdk",
        ..Probe::NONE
    },
    self_test: Some(include_str!("self_test/Main.java")),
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
    },
    failures: FailureRules {
        fallbacks: FALLBACKS,
        diagnose,
        release_needed,
        ..FailureRules::DEFAULT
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
    // Methods outside any class make one that is named for their file.
    let main = project.main.name();
    if entry.is_some_and(|it| it.types.is_empty())
        && !pattern!(r"^[A-Za-z_]\w*$").is_match(stem(main))
    {
        arranged.class = Some("Main".to_owned());
        arranged
            .renames
            .push((main.to_owned(), "Main.java".to_owned()));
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
    if let Some(at) =
        (words.array_windows()).position(|[it, path]| *it == "-cp" && jars.is_match(path))
    {
        others.drain(at..at + 2);
    }
    (others.iter().all(|it| harmless.is_match(it)) && !files.iter().any(is_loadable))
        .then(|| words.join("\0") + "\n")
}

const FALLBACKS: &[Fallback] = &[
    Fallback {
        name: "its sources read in their own encoding",
        after: After::FailedBuild,
        evidence: is_misread,
        remedy: Remedy::Made(|evidence| {
            let encoding = shared_encoding(evidence)?.name();
            Some(Fix::of_flags(&format!("-encoding {encoding}")))
        }),
        trust: FixKind::Exact,
    },
    // Later releases have made keywords of `_`, `var`, `record` and `yield`.
    Fallback {
        name: "Java 8",
        after: After::FailedBuild,
        evidence: |evidence| {
            let signs = pattern!(
                r"as of release|restricted identifier|underscore not allowed|'_' is only allowed"
            );
            !has_release(evidence) && evidence.says(signs)
        },
        remedy: Remedy::Flags("--release 8"),
        trust: FixKind::Dialect,
    },
    // An editor may have put all of a student's code in a package that the tests do not know.
    Fallback {
        name: "its code moved to the package of the tests",
        after: After::FailedBuild,
        evidence: |evidence| {
            evidence.is_suite && evidence.says(pattern!("cannot find symbol|does not exist"))
        },
        remedy: Remedy::Made(into_package_of_tests),
        trust: FixKind::Exact,
    },
    // The first reader of a file takes all that is there, and the next finds nothing.
    Fallback {
        name: "input that comes a line at a time, as from a keyboard",
        after: After::FailedRun,
        evidence: |evidence| !evidence.is_suite && has_several_readers(evidence.code),
        remedy: Remedy::Made(|evidence| {
            let file = format!("{FOLDER}/KeyboardInput.java");
            let text = include_str!("KeyboardInput.java").replace("MAIN_CLASS", evidence.class);
            let mut fix = Fix::starting(Start::Class("autograde.KeyboardInput".to_owned()));
            fix.arguments.push(file.clone());
            Some(fix.with_file(file, text))
        }),
        trust: FixKind::Exact,
    },
];

fn has_release(evidence: &Evidence<'_>) -> bool {
    let flags = ["--release", "-source", "--source"];
    flags.iter().any(|flag| evidence.language.has_flag(flag))
}

/// Whether it may make more than one reader of standard input.
fn has_several_readers<'a>(files: impl IntoIterator<Item = &'a Code>) -> bool {
    let mut count = 0;
    for code in files {
        for reader in code.nodes(&["object_creation_expression"]) {
            let arguments = reader.child_by_field_name("arguments");
            let first = arguments.and_then(|list| list.named_child(0));
            if first.is_some_and(|argument| code.text(argument) == "System.in") {
                count += if is_made_once(reader, code) { 1 } else { 2 };
            }
        }
    }
    count > 1
}

/// Whether it is a static field's value, or lies in no loop of a `main` that nothing calls.
fn is_made_once(reader: Node<'_>, code: &Code) -> bool {
    for node in ancestors(reader) {
        match node.kind() {
            "for_statement"
            | "enhanced_for_statement"
            | "while_statement"
            | "do_statement"
            | "lambda_expression"
            | "constructor_declaration" => return false,
            "field_declaration" => {
                return (node.child(0)).is_some_and(|first| code.text(first).contains("static"));
            }
            "method_declaration" => {
                let mut calls = code.nodes(&["method_invocation"]).into_iter();
                return code.field(node, "name") == "main"
                    && !calls.any(|call| code.field(call, "name") == "main");
            }
            _ => {}
        }
    }
    false
}

fn into_package_of_tests(evidence: &Evidence<'_>) -> Option<Fix> {
    let tests = evidence
        .files
        .iter()
        .filter(|file| file.is_staffs() && has_ending(&file.name, ["java"]));
    let tests: Vec<String> = tests.flat_map(|file| file.text()).collect();
    let own_package = |code: &Code| package_prefix(&String::from_utf8_lossy(&code.bytes));
    let (wanted, found) = (
        package_prefix(tests.first()?),
        own_package(evidence.code.first()?),
    );
    let is_known_to_tests = !found.is_empty() && tests.iter().any(|text| text.contains(&found));
    if is_known_to_tests
        || wanted == found
        || tests.iter().any(|text| package_prefix(text) != wanted)
        || evidence.code.iter().any(|code| own_package(code) != found)
    {
        return None;
    }
    let line = (wanted.strip_suffix('.')).map_or(String::new(), |name| format!("package {name};"));
    evidence.edit(|code| {
        let declaration = code.nodes(&["package_declaration"]).pop();
        vec![(
            declaration.map_or(0..0, |node| node.byte_range()),
            line.clone(),
        )]
    })
}

/// Like `a.b.`, or empty.
pub(super) fn package_prefix(text: &str) -> String {
    let words = tokens::words(text).map(|word| word.text);
    let name = words.skip_while(|word| *word != "package").skip(1);
    let name: String = name.take_while(|word| *word != ";").collect();
    if name.is_empty() { name } else { name + "." }
}

fn diagnose(evidence: &Evidence<'_>) -> Diagnosis {
    // A test sets `System.in` itself, so nothing can make that a keyboard.
    if evidence.is_suite
        && evidence.ended_in(Verdict::RuntimeError)
        && evidence.says(pattern!(
            r#"NoSuchElementException|readLine\(\)" is null|parse null string"#
        ))
        && has_several_readers(evidence.named_in_errors())
    {
        let reason = "it makes several readers of `System.in`, which works only with a keyboard";
        return Diagnosis::Doubtful(Cause::OtherSystem, reason.to_owned());
    }
    let import = pattern!(r"error: package ([\w.]{1,80}) does not exist\n\s*import ");
    // Every JDK has all of `java.`, so such a name is misspelt.
    let is_elsewhere = |name: &&str| {
        strsim::osa_distance(name.split('.').next().unwrap_or(name), "java") > 1
            || name.starts_with("javax")
    };
    let package = import
        .captures(evidence.output)
        .and_then(|it| it.get(1))
        .map(|it| it.as_str());
    if let Some(package) = package.filter(is_elsewhere) {
        let reason =
            format!("it imports {package}, which is neither among its files nor installed here");
        return Diagnosis::Doubtful(Cause::NotInstalled, reason);
    }
    let missed = pattern!(r"symbol: +(?:class|variable) ([A-Z]\w*)").captures(evidence.output);
    let compiled = missed.and_then(|missed| {
        let holds_it = |name: &&String| {
            has_ending(name, ["jar"]) || base_name(name) == format!("{}.class", &missed[1])
        };
        evidence.files.iter().map(|it| &it.name).find(holds_it)
    });
    compiled.map_or(Diagnosis::Mistake, |file| {
        Diagnosis::Doubtful(
            Cause::NotInstalled,
            format!("it may need {file}, and only sources are built"),
        )
    })
}

fn release_needed(evidence: &Evidence<'_>) -> Option<Release> {
    if has_release(evidence) {
        return None;
    }
    if evidence.run.is_some() {
        // Any other `main` than the classic one builds, but only starts on the newer one.
        let is_refused = evidence.says(pattern!("Error: Main method (?:not found|is not static)"));
        return (is_refused && evidence.has_tokens("void main (")).then_some((25, 0));
    }
    let in_output = [
        (
            (17, 0),
            pattern!(
                r"(?:text blocks|records|switch expressions|sealed classes) are (?:a preview|not supported)"
            ),
        ),
        (
            (21, 0),
            pattern!(
                r"patterns.* are (?:a preview|not supported)|null in switch|symbol: +method (?:(?:get|add|remove)(?:First|Last)|reversed|repeat)\(.*\n.*location: .*\b(?:\w*List|\w*Set|StringBuilder)\b|method clamp\(.*\n.*class Math"
            ),
        ),
        ((22, 0), pattern!(r"'_' is a keyword|unnamed variables")),
        (
            (25, 0),
            pattern!(
                r"symbol: +variable IO\n|import module |call to (?:super|this) must be first|(?:unnamed|implicitly declared) classes"
            ),
        ),
    ];
    let has_node = |kind| {
        evidence
            .code
            .iter()
            .any(|code| !code.nodes(&[kind]).is_empty())
    };
    // Methods outside any class.
    let is_compact = evidence.code.iter().any(|code| {
        let mut methods = code.nodes(&["method_declaration"]).into_iter();
        methods.any(|method| method.parent().is_some_and(|top| top.kind() == "program"))
    });
    let needed = latest(in_output, evidence.output)
        .max(has_node("record_pattern").then_some((21, 0)))
        .max(is_compact.then_some((25, 0)));
    needed.filter(|_| evidence.has_tokens("import module") || evidence.parses())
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
