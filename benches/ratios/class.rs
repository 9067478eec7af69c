//! Any class, against the parallel loop of build, `timeout` and `cmp` that a TA would write.

use std::cell::RefCell;
use std::fs;
use std::path::Path;
use std::time::Duration;

use model::{Report, SubmissionReport, TimeSpan};
use walkdir::WalkDir;

use crate::bench::*;
use crate::common::{main_class, quoted};
use crate::{grader, suites};

/// Works on copies, so the two folders stay as they are.
pub fn given(assignment: &Path, class: &Path) {
    let bench = Bench::of_sums(0);
    for (from, to) in [(assignment, ""), (class, "class")] {
        let _ = fs::remove_dir_all(bench.path("class"));
        bench.copy(from, to);
    }
    let work = assignment.display().to_string();
    if let Some(script) = grader::bare_script(&bench) {
        grader::measure(&work, &bench, &script, grader::TARGET);
    } else if let Some(script) = grader::otter_script(&bench) {
        grader::measure(&work, &bench, script, grader::OTTER_TARGET);
    } else if let Some(tests) = suites::python_tests(&bench) {
        suites::measure_python(&work, &bench, &tests);
    } else {
        measure(&work, &bench, None);
    }
}

/// Prints the row of the bench's folder `class`, and returns our time.
pub fn measure(work: &str, bench: &Bench, target: Option<f64>) -> Duration {
    let cpu = [const { RefCell::new(Vec::new()) }; 2];
    let timed = |side: usize, command| {
        let before = cpu_of_children();
        let wall = run(command, 0);
        cpu[side].borrow_mut().push(cpu_of_children() - before);
        wall
    };
    let ours = || {
        bench.forget();
        timed(0, bench.autograde("grade class"))
    };
    let theirs = || {
        write_loop(bench);
        let script = format!("ls loop/*.sh | xargs -P {} -n 1 sh", cores());
        timed(1, bench.shell(&script))
    };
    let compiler = || {
        let script = format!("ls loop/*.build | xargs -P {} -n 1 sh", cores());
        run(bench.shell(&script), 0)
    };
    let [ours, theirs, compiler] = medians(rounds(), [&ours, &theirs, &compiler]);
    let [our_cpu, their_cpu] = cpu.map(|it| median(it.into_inner()));
    let ratio = ours.div_duration_f64(theirs);
    let passed = fs::read(bench.path("loop/passed")).map_or(0, |it| it.len());
    println!(
        "| {work}; {} cases pass | {}, CPU {} | the loop, where {passed} pass: {}, CPU {} | {ratio:.3}, CPU {:.3} | {} |",
        bench.passes(),
        TimeSpan(ours),
        TimeSpan(our_cpu),
        TimeSpan(theirs),
        TimeSpan(their_cpu),
        our_cpu.div_duration_f64(their_cpu),
        target.map_or(String::new(), |it| against(ratio, it)),
    );
    if read_report(bench).submissions.iter().all(is_in_c) {
        row("The same", ours, ("the compiler alone", compiler), 1.05);
    }
    ours
}

fn read_report(bench: &Bench) -> Report {
    let json = fs::read(bench.path("reports/report.json")).unwrap();
    serde_json::from_slice(&json).unwrap()
}

fn is_in_c(student: &SubmissionReport) -> bool {
    student.builds.iter().all(|build| build.language == "c")
}

/// A script for each student. Our report tells it the files to build and the time limits. It tries
/// one build, with the course's flags, and calls the course's checker if that is a Python program.
fn write_loop(bench: &Bench) {
    let _ = fs::remove_dir_all(bench.path("loop"));
    let report = read_report(bench);
    let settings = fs::read_to_string(bench.path("autograde.toml")).unwrap_or_default();
    let settings: toml::Table = settings.parse().unwrap();
    let checker = (settings.get("checker")).and_then(|it| it.get("program")?.as_str());
    let python = python();
    for (number, student) in report.submissions.iter().enumerate() {
        let out = format!("loop/{number}");
        let Some((build, program)) = commands(bench, student, &settings, &python, &out) else {
            continue;
        };
        let mut script = format!("{build} || exit 0\n");
        bench.write(&format!("{out}.build"), &script);
        for case in &report.cases {
            let [input, answer] = [("testcases", "in"), ("expected", "out")]
                .map(|(folder, ending)| quoted(&format!("{folder}/{}.{ending}", case.name)));
            let seconds = case.limits.map_or(1.0, |it| it.time.as_secs_f64());
            let check = match checker {
                Some(it) => format!("{python} {it} {input} {answer} loop; [ $? = 42 ]"),
                None => format!("cmp -s - {answer}"),
            };
            script += &format!(
                "timeout {seconds} {program} < {input} | {check} && echo >> loop/passed\n"
            );
        }
        bench.write(&format!("{out}.sh"), script + "exit 0\n");
    }
}

/// How to build and to run. None where nothing was built, or in a language that the loop lacks.
fn commands(
    bench: &Bench,
    student: &SubmissionReport,
    settings: &toml::Table,
    python: &str,
    out: &str,
) -> Option<(String, String)> {
    let build = student.builds.first()?;
    let is_own = |path: &Path| {
        let entry = path
            .strip_prefix(bench.path("class"))
            .unwrap()
            .iter()
            .next();
        entry.is_some_and(|it| *it == *student.id || Path::new(it).with_extension("") == student.id)
    };
    let own = WalkDir::new(bench.path("class")).sort_by_file_name();
    let own = Vec::from_iter(own.into_iter().flatten().filter(|it| is_own(it.path())));
    let found = |name| own.iter().map(|it| it.path()).find(|it| it.ends_with(name));
    let files = Vec::from_iter(build.files.iter().filter_map(found));
    let quote = |path: &Path| quoted(&path.to_string_lossy());
    let sources = String::from_iter(files.iter().map(|it| quote(it) + " "));
    let first = files.first()?;

    let words = |value: Option<&toml::Value>| -> Option<Vec<String>> {
        Some(match value? {
            toml::Value::String(line) => shlex::split(line)?,
            list => list.clone().try_into().ok()?,
        })
    };
    let flags = (settings.get("language")).and_then(|it| it.get(&build.language)?.get("flags"));
    let flags = words(flags).map(|it| String::from_iter(it.iter().map(|it| quoted(it) + " ")));
    let given = words(settings.get("build_files")).unwrap_or_default();
    let includes = given.iter().filter_map(|it| Path::new(it).parent());
    let includes = String::from_iter(includes.map(|it| format!("-I./{} ", quote(it))));
    let native = |compiler: &str, libraries: &str| {
        let flags = flags.as_deref().unwrap_or("-O2");
        let build = format!("{compiler} {flags} {includes} -o {out} {sources} {libraries}");
        Some((build, out.to_owned()))
    };
    match build.language.as_str() {
        "c" => native("gcc", "-lm -pthread"),
        "cpp" => native("g++", "-pthread"),
        "python" => Some(("true".to_owned(), format!("{python} -B {}", quote(first)))),
        "java" => {
            let flags = flags.unwrap_or_default();
            let class = files.iter().find_map(|it| main_class(it))?;
            Some((
                format!("javac -encoding UTF-8 {flags} -d {out} {sources}"),
                format!("java -cp {out} {}", quoted(&class)),
            ))
        }
        _ => None,
    }
}
