//! A class under a course's own grader, against a parallel loop over that grader. The loop needs
//! bubblewrap, as a grader may expect `/autograder` and may kill processes by name.

use std::fs;
use std::path::Path;

use toml::{Table, Value};

use crate::bench::*;
use crate::common::quoted;

const STUDENTS: usize = 60;
pub const TARGET: f64 = 1.1;
pub const OTTER_TARGET: f64 = 0.25;

/// The example's grader is so short that this shows what each run costs besides it.
pub fn example() {
    let bench = Bench::of_sums(0);
    bench.copy(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/own-grader"),
        "",
    );
    fs::remove_dir_all(bench.path("class")).unwrap();
    for number in 0..STUDENTS {
        let code = format!("def to_fahrenheit(c{number}):\n    return c{number} * 9 / 5 + 32\n");
        bench.write(&format!("class/{number}/temperature.py"), code);
    }
    let script = bare_script(&bench).unwrap();
    measure(
        &format!("{STUDENTS} students under the example's grader"),
        &bench,
        &script,
        TARGET,
    );
}

/// Grades the student `$1` in the empty folder `$2`, if the assignment's first suite is
/// Gradescope's or its first check has a `score`.
pub fn bare_script(bench: &Bench) -> Option<String> {
    let settings: Table = fs::read_to_string(bench.path("autograde.toml"))
        .ok()?
        .parse()
        .ok()?;
    let first = |table: &str, key: &str| {
        settings
            .get(table)?
            .get(0)?
            .get(key)
            .and_then(Value::as_str)
    };
    let (lay_out, command) = if first("suite", "framework") == Some("gradescope") {
        let files = quoted(first("suite", "files")?);
        let copy = format!("cp -R {files} $2/source; cp -R \"class/$1\" $2/submission");
        (
            format!(
                "{copy}; mkdir $2/results; cp {files}/run_autograder $2; chmod +x $2/run_autograder"
            ),
            "./run_autograder",
        )
    } else {
        first("check", "score")?;
        let files = quoted(first("check", "files")?);
        (
            format!("cp -R {files}/. \"class/$1/.\" $2"),
            first("check", "command")?,
        )
    };
    Some(format!(
        "{lay_out}
        for top in /*; do binds=\"$binds --dev-bind $top $top\"; done
        bwrap $binds --unshare-pid --unshare-net --proc /proc --tmpfs /var/tmp \\
            --bind $2 /autograder --chdir /autograder sh -c {}
        rm -rf $2",
        quoted(command)
    ))
}

/// The same for a folder that holds otter's `autograder.zip`.
pub fn otter_script(bench: &Bench) -> Option<&'static str> {
    let script =
        "otter run --autograder autograder.zip --output-dir $2 \"class/$1\"/*.ipynb; rm -rf $2";
    bench.path("autograder.zip").exists().then_some(script)
}

pub fn measure(work: &str, bench: &Bench, bare_script: &str, target: f64) {
    bench.write(".bare", bare_script);
    let bare = format!(
        "ls class | xargs -P {} -I@ sh -c 'sh .bare \"$0\" $(mktemp -d)' @",
        cores()
    );
    let ours = || {
        bench.forget();
        run(bench.autograde("grade class"), 0)
    };
    let [ours, theirs] = medians(rounds(), [&ours, &|| run(bench.shell(&bare), 0)]);
    row(work, ours, ("the bare grader", theirs), target);
}
