//! What is measured. Autograde always runs with its defaults: sandbox on, every report written.

use std::cell::Cell;
use std::process::Command;
use std::time::{Duration, Instant};

use model::Bytes;

use crate::bench::*;
use crate::{students, suites};

pub const ALL: [(&str, fn()); 19] = [
    ("tiny", tiny_cases),
    ("oj", against_oj),
    ("many", ten_times_the_cases),
    ("class-c", students::c),
    ("class-endless", students::endless_c),
    ("class-cpp", students::cpp),
    ("class-java", students::java),
    ("class-python", students::python),
    ("suite-pytest", suites::pytest),
    ("suite-junit", suites::junit),
    ("suite-googletest", suites::googletest),
    ("grader", crate::grader::example),
    ("output", large_output),
    ("sleep", sleeper),
    ("start", one_case),
    ("scale", large_class),
    ("term-gradebook", crate::term::gradebook),
    ("term-repositories", crate::term::repositories),
    ("desk", crate::desk::next_student),
];

const SUM: &str = "#include <stdio.h>\nint main(void) { int a, b; scanf(\"%d %d\", &a, &b); printf(\"%d\\n\", a + b); }\n";

fn with_sum(cases: usize) -> Bench {
    let bench = Bench::of_sums(cases);
    bench.compile("sum", SUM);
    bench
}

fn tiny_cases() {
    let bench = with_sum(1000);
    let script = format!(
        "seq 1000 | xargs -P {} -n 1 sh -c './sum < testcases/$0.in | cmp -s - expected/$0.out'",
        cores()
    );
    let floor = || {
        let started = Instant::now();
        std::thread::scope(|threads| {
            for first in 1..=cores() {
                let bench = &bench;
                threads.spawn(move || {
                    for number in (first..=1000).step_by(cores()) {
                        let input =
                            std::fs::File::open(bench.path(&format!("testcases/{number}.in")))
                                .unwrap();
                        let mut sum = Command::new(bench.path("sum"));
                        assert!(
                            sum.env_clear()
                                .stdin(input)
                                .stdout(std::process::Stdio::null())
                                .status()
                                .unwrap()
                                .success()
                        );
                    }
                });
            }
        });
        started.elapsed()
    };
    let [ours, xargs, floor] = medians(
        15,
        [
            &|| run(bench.autograde("run sum"), 0),
            &|| run(bench.shell(&script), 0),
            &floor,
        ],
    );
    row("1,000 tiny cases", ours, ("`xargs` and `cmp`", xargs), 0.6);
    row("The same", ours, ("spawn and wait alone", floor), 1.5);
}

fn against_oj() {
    if which::which("oj").is_err() {
        return println!(
            "| 1,000 tiny cases | | skipped: `pip install online-judge-tools` | | 0.15 |"
        );
    }
    let bench = with_sum(1000);
    run(
        bench.shell("mkdir test && cp testcases/* expected/* test"),
        0,
    );
    let oj = format!("oj test -c ./sum -j {}", cores());
    let [ours, oj] = medians(
        3,
        [&|| run(bench.autograde("run sum"), 0), &|| {
            run(bench.shell(&oj), 0)
        }],
    );
    row("The same", ours, ("`oj test -j`", oj), 0.15);
}

fn ten_times_the_cases() {
    let (few, many) = (with_sum(1000), with_sum(10_000));
    let [few, many] = medians(
        5,
        [&|| run(few.autograde("run sum"), 0), &|| {
            run(many.autograde("run sum"), 0)
        }],
    );
    row("10,000 tiny cases", many, ("our 1,000", few), 11.0);
}

fn large_output() {
    let bench = Bench::of_sums(1);
    bench.compile("count", "#include <stdio.h>\nint main(void) { for (int i = 0; i < 5242880; i++) printf(\"%09d\\n\", i); }");
    run(bench.shell("./count > expected/1.out"), 0);
    let [ours, piped] = medians(
        15,
        [&|| run(bench.autograde("run count"), 0), &|| {
            run(bench.shell("./count | cmp - expected/1.out"), 0)
        }],
    );
    row(
        "One case with 50 MB of output",
        ours,
        ("piped into `cmp`", piped),
        1.1,
    );
    memory_row(
        "The grader's memory on it",
        run_watching_memory(bench.autograde("run count")).1,
        Bytes::mib(40),
    );
}

fn sleeper() {
    let bench = with_sum(20);
    bench.write("autograde.toml", "time_limit = \"1s\"");
    bench.compile(
        "sleeper",
        "#include <unistd.h>\nint main(void) { sleep(30); }",
    );
    run(bench.shell("mkdir class; cp sleeper class/0; for n in $(seq 30); do (cat sum; echo $n) > class/$n; done"), 0);
    let cap = ("one wall-clock cap", Duration::from_secs(3));
    let [alone, in_class] = medians(
        3,
        [&|| run(bench.autograde("run sleeper"), 1), &|| {
            run(bench.autograde("grade class --fresh"), 0)
        }],
    );
    assert_eq!(bench.passes(), 600);
    row("A program that sleeps on each of 20 cases", alone, cap, 2.0);
    row("The same, with 30 other students", in_class, cap, 2.0);
}

fn one_case() {
    let bench = with_sum(1);
    // Not through a shim, which would take far longer than Python does.
    let python = || run(bench.command("/usr/bin/python3", &["-c", "pass"]), 0);
    let [ours, python] = medians(201, [&|| run(bench.autograde("run sum"), 0), &python]);
    row(
        "One tiny case, start to exit",
        ours,
        ("`python3 -c pass`", python),
        1.0,
    );
}

fn large_class() {
    let peak = Cell::new(Bytes(0));
    let [small, large] = [300, 3000].map(|students| {
        let bench = with_sum(20);
        // No two of its outputs are alike, so no failure's details are shared.
        bench.compile(
            "wrong",
            &format!("#include <unistd.h>\n{}", SUM.replace("a + b", "-getpid()")),
        );
        let programs = ["sum", "sum", "wrong"].map(|name| std::fs::read(bench.path(name)).unwrap());
        for student in 0..students {
            // The tail makes each a program of its own.
            let program = [&programs[student % 3], student.to_string().as_bytes()].concat();
            bench.write(&format!("class/{student}/a.out"), program);
        }
        let peak = &peak;
        move || {
            bench.forget();
            let (time, memory) = run_watching_memory(bench.autograde("grade class"));
            assert_eq!(bench.passes(), students / 3 * 2 * 20);
            peak.set(peak.get().max(memory));
            time
        }
    });
    // A machine's speed drifts over seconds, so both sides run equally long.
    let mean_of_small = || (0..10).map(|_| small()).sum::<Duration>() / 10;
    let [small, large] = medians(3, [&mean_of_small, &large]);
    row(
        "3,000 students × 20 cases, a third of them wrong",
        large,
        ("our 300", small),
        11.0,
    );
    memory_row("The grader's memory on it", peak.get(), Bytes::mib(300));
}
