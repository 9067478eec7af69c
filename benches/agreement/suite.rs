//! Unit tests, by each framework's own command.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use engine::assignment::Case;

use crate::common::quoted;
use crate::program::{C, CPP, header_flags};
use crate::results::{self, Format};
use crate::scratch::{BUILD_TIME, Scratch, files_below, matching};
use crate::{Course, Plain, Verdicts, shell_words, strings};

/// For a framework to start.
const START_TIME: Duration = Duration::from_secs(3);

struct Commands {
    build: String,
    /// Prints the results, or leaves them in `../built/*.xml`. `$ONLY` is empty, or selects a test.
    run: String,
    format: Format,
    /// The arguments that select the test of this name.
    select: fn(&str) -> String,
}

pub fn judge(course: &Course, work: &[(String, PathBuf)]) -> Result<Verdicts> {
    let mut verdicts = Verdicts::new();
    for (number, suite) in course.assignment.suites.iter().enumerate() {
        let prefix = format!("{}/", suite.name);
        let mut cases = course.assignment.cases.iter();
        let is_its = |case: &&Case| case.is_test_of(suite);
        let Some(case) = cases.find(is_its) else {
            bail!("the suite {} has no case", suite.name);
        };
        let own = matching(work, &case.judging.program.sources)?;
        let scratch = Scratch::new(&own, &suite.files)?;
        let staffs: Vec<String> = suite.files.iter().map(|file| file.0.clone()).collect();
        let commands = commands(course, &course.settings["suite"][number], &scratch, &staffs)?;
        let names = course.case_names.iter();
        let tests: Vec<&str> = names
            .filter_map(|name| name.strip_prefix(&prefix))
            .collect();
        for (test, verdict) in run(&commands, &scratch, &tests, case.limits.time)? {
            verdicts.insert(format!("{prefix}{test}"), verdict);
        }
    }
    Ok(verdicts)
}

/// The whole suite runs once. After a crash or a hang, each test that has no result runs alone.
fn run(commands: &Commands, scratch: &Scratch, tests: &[&str], time: Duration) -> Result<Verdicts> {
    let built = scratch.run(&commands.build, BUILD_TIME)?;
    if built.status != Some(0) {
        let verdict = Plain::Fails(format!("the build fails with {}", built.cause()));
        let names = tests.iter().map(|test| test.to_string());
        return Ok(names.map(|name| (name, verdict.clone())).collect());
    }
    let run = |only: &str, time: Duration| {
        let line = format!("rm -f ../built/*.xml; {}", commands.run);
        let ended = scratch.run(&line.replace("$ONLY", only), START_TIME + time)?;
        let mut texts = vec![String::from_utf8_lossy(&ended.output).into_owned()];
        for (name, _) in files_below(&scratch.path("../built")) {
            if name.ends_with(".xml") {
                texts.push(scratch.text(&format!("../built/{name}")));
            }
        }
        anyhow::Ok((results::read(commands.format, &texts), ended.cause()))
    };
    let (whole, cause) = run("", time * tests.len() as u32)?;
    let mut verdicts = Verdicts::new();
    for test in tests {
        let (mut verdict, mut cause) = (results::verdict_of(test, &whole), cause.clone());
        if verdict.is_none() && commands.run.contains("$ONLY") {
            let alone;
            (alone, cause) = run(&(commands.select)(test), time)?;
            verdict = results::verdict_of(test, &alone);
        }
        let missing = Plain::Fails(format!("no result after {cause}"));
        verdicts.insert(test.to_string(), verdict.unwrap_or(missing));
    }
    for (name, verdict) in whole {
        if matches!(verdict, Plain::Passes) && !tests.iter().any(|test| results::is(&name, test)) {
            verdicts.insert(name, verdict);
        }
    }
    Ok(verdicts)
}

/// A test's function, without its file, class or parameters.
fn function_of(test: &str) -> &str {
    let name = test.split('[').next().unwrap_or(test);
    name.rsplit(['.', '/', ':']).next().unwrap_or(name)
}

/// `staffs` are the names of the suite's files. The student's are found in whatever folder they lie.
fn commands(
    course: &Course,
    table: &toml::Value,
    scratch: &Scratch,
    staffs: &[String],
) -> Result<Commands> {
    let text = |key: &str| table.get(key).and_then(toml::Value::as_str);
    let tests = |endings: &[&str], word: &str| {
        let mut names = scratch.names(endings);
        names.retain(|name| staffs.contains(name) && scratch.text(name).contains(word));
        shell_words(&names)
    };
    let libraries: Vec<String> = strings(table.get("library"))
        .iter()
        .map(|folder| course.assignment.root.join(folder).display().to_string())
        .collect();
    let search_path = |ending: &str| {
        let folders = [scratch.folders(&[ending]), libraries.clone()].concat();
        quoted(&folders.join(":"))
    };
    let python = format!("PYTHONPATH={} {}", search_path(".py"), course.python);
    let arguments = match text("args") {
        Some(line) => line.to_owned(),
        None => shell_words(&strings(table.get("args"))),
    };
    let unbuilt = "true".to_owned();
    let by_keyword = |test: &str| format!("-k {}", quoted(function_of(test)));

    Ok(match text("framework") {
        Some("pytest") => Commands {
            build: unbuilt,
            run: format!(
                "{python} -m pytest --continue-on-collection-errors --junitxml=../built/out.xml {arguments} $ONLY {}",
                tests(&[".py"], "def test")
            ),
            format: Format::JunitXml,
            select: |test| format!("-k {}", quoted(test.rsplit(['.', '/']).next().unwrap())),
        },
        Some("unittest") => Commands {
            build: unbuilt,
            run: format!(
                "{python} -m unittest -v -b $ONLY {} 2>&1",
                tests(&[".py"], "def test")
            ),
            format: Format::Unittest,
            select: by_keyword,
        },
        Some("junit") => {
            let jars = quoted(&junit_jars(&libraries).join(":"));
            let (flags, sources) = (course.flags("java", ""), search_path(".java"));
            Commands {
                build: format!(
                    "javac {flags} -proc:none -cp {jars} -sourcepath {sources} -d ../built {}",
                    tests(&[".java"], "")
                ),
                run: format!(
                    "set -- $ONLY; [ $# = 0 ] && set -- --scan-classpath ../built -n '.*'
                    java -Xmx512m -ea {arguments} -cp ../built:{jars} org.junit.platform.console.ConsoleLauncher --reports-dir ../built \"$@\""
                ),
                format: Format::JunitXml,
                select: |test| {
                    let class = test.rsplit_once('.').map_or(test, |(class, _)| class);
                    let file = format!("$(cd ../built; find * -name {class}.class | tr / .)");
                    format!("-m $(basename {file} .class)#{}", function_of(test))
                },
            }
        }
        Some("googletest") => Commands {
            build: cpp_build(
                course,
                scratch,
                staffs,
                &libraries,
                "-lgtest_main -lgmock -lgtest",
            ),
            run: format!("../built/tests --gtest_output=xml:../built/out.xml {arguments} $ONLY"),
            format: Format::JunitXml,
            select: |test| quoted(&format!("--gtest_filter={test}")),
        },
        Some("catch2") => Commands {
            build: cpp_build(course, scratch, staffs, &libraries, "-lCatch2WithMain"),
            run: format!("../built/tests -r xml -o ../built/out.xml {arguments} $ONLY"),
            format: Format::Catch2Xml,
            select: |test| quoted(&test.replace(',', "\\,").replace('[', "\\[")),
        },
        Some("cargo") => Commands {
            build: "cargo test --offline --no-run".to_owned(),
            run: format!(
                "for file in {}; do cargo test --offline --test $(basename $file .rs) -- --test-threads 1 $ONLY; done",
                tests(&[".rs"], "#[test]")
            ),
            format: Format::Libtest,
            select: |test| quoted(function_of(test)),
        },
        Some("go") => Commands {
            build: format!(
                "mkdir ../package; cp {} ../package; cd ../package; go mod init tested; go test -vet=off -c -o ../built/tests",
                shell_words(&own_and_staffs(scratch, staffs, &[".go"], &["\"testing\""]))
            ),
            run: "../built/tests -test.v $ONLY".to_owned(),
            format: Format::Go,
            select: |test| format!("-test.run '^{test}$'"),
        },
        Some("node") => Commands {
            build: unbuilt,
            run: format!(
                "node --test --test-reporter=tap $ONLY {}",
                tests(&[".js", ".mjs", ".cjs"], "node:test")
            ),
            format: Format::Tap,
            select: |test| {
                let name = regex::escape(test.rsplit(" > ").next().unwrap());
                quoted(&format!("--test-name-pattern={name}$"))
            },
        },
        Some(other) => bail!("the benchmark does not know the framework {other}"),
        None => {
            let results = text("results").unwrap_or_default();
            let is_xml = results.ends_with(".xml");
            let (line, results) = (text("command").unwrap_or_default(), quoted(results));
            Commands {
                // Its build is part of the command, and needs that much time.
                build: format!("rm -f {results}; ({line}); true"),
                run: format!("cat {results}"),
                format: if is_xml {
                    Format::JunitXml
                } else {
                    Format::Tap
                },
                select: |_| String::new(),
            }
        }
    })
}

/// JUnit's console launcher, with its engines for versions 4 and 5.
fn junit_jars(libraries: &[String]) -> Vec<String> {
    let wanted = [
        "junit4",
        "junit-jupiter",
        "junit-platform",
        "junit-vintage",
        "hamcrest-2",
        "assertj",
        "opentest4j",
        "apiguardian",
        "picocli.",
        "univocity",
    ];
    let mut jars: Vec<String> = libraries
        .iter()
        .map(|folder| format!("{folder}/*"))
        .collect();
    for (name, path) in files_below(Path::new("/usr/share/java")) {
        if wanted.iter().any(|start| name.starts_with(start)) || name.starts_with("picocli-4") {
            jars.push(path.display().to_string());
        }
    }
    jars
}

/// The staff's sources, and those of the student's that have none of these words.
fn own_and_staffs(
    scratch: &Scratch,
    staffs: &[String],
    endings: &[&str],
    words: &[&str],
) -> Vec<String> {
    let mut names = scratch.names(endings);
    names.retain(|name| {
        let text = scratch.text(name);
        staffs.contains(name) || !words.iter().any(|word| text.contains(word))
    });
    names
}

fn cpp_build(
    course: &Course,
    scratch: &Scratch,
    staffs: &[String],
    prefixes: &[String],
    libraries: &str,
) -> String {
    let programs_and_tests = ["int main", "void main", "gtest", "catch.hpp", "boost/test"];
    let sources = own_and_staffs(scratch, staffs, &[C, CPP].concat(), &programs_and_tests);
    let mut line = format!(
        "g++ {} {}",
        course.flags("cpp", "-O2"),
        header_flags(scratch)
    );
    for prefix in prefixes.iter().map(|prefix| quoted(prefix)) {
        line += &format!(" -I{prefix}/include -L{prefix}/lib");
    }
    for source in sources {
        let language = if source.ends_with(".c") { "c" } else { "c++" };
        line += &format!(" -x {language} {}", quoted(&source));
    }
    format!("{line} -o ../built/tests {libraries} -pthread")
}
