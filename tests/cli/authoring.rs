//! `init`, `bless`, `gen`, `stress` and `verify`.

use std::fs;

use crate::support::*;

#[test]
fn init_starts_an_assignment_that_passes_and_overwrites_nothing() {
    for problem in ["", "--problem door-maze", "--problem grid-maze"] {
        let lab = Lab::empty();
        lab.run(&format!("init {problem}")).exits(0);
        lab.run("").exits(0);
        lab.run("verify").exits(0);
        lab.write("testcases/1.in", "mine")
            .run(&format!("init {problem}"))
            .exits(2)
            .says("already there");
        assert_eq!(lab.read("testcases/1.in"), "mine");
    }
}

#[test]
fn bless_writes_what_is_missing_and_never_from_a_failed_run() {
    let lab = Lab::empty();
    lab.case("kept", "1 1", "old")
        .write("testcases/deep/new.in", "2 3")
        .write("testcases/bad.in", "x")
        .write("sum.c", SUM_C);
    lab.run("bless sum.c").exits(1).says("bad: RE");
    assert_eq!(
        [
            lab.read("expected/kept.out"),
            lab.read("expected/deep/new.out")
        ],
        ["old", "5\n"]
    );
    assert!(!lab.path("expected/bad.out").exists());
    lab.write("expected/bad.out", "old")
        .write("broken.c", "?")
        .run("bless broken.c --overwrite")
        .exits(2)
        .says("does not compile");
    lab.run("bless sum.c --overwrite").exits(1);
    assert_eq!(
        [lab.read("expected/kept.out"), lab.read("expected/bad.out")],
        ["2\n", "old"]
    );
}

#[test]
fn gen_is_repeatable_and_its_cases_pass() {
    for problem in ["door-maze", "grid-maze"] {
        let [first, again, other] = [7, 7, 800].map(|seed| {
            let lab = Lab::empty();
            lab.settings(&format!("problem = \"{problem}\""))
                .run(&format!("gen --seed {seed} --count 16"))
                .exits(0);
            lab.run("run --checker exact").gives(&["AC"; 16].join(" "));
            lab.text_below("testcases")
        });
        assert!(first == again && first != other);
    }
}

#[test]
fn the_staffs_generator_serves_gen_and_stress() {
    let lab = Lab::empty();
    lab.settings("generator = \"generate\"\nreference = \"sum.c\"")
        .write("sum.c", SUM_C)
        .script("generate", "#!/bin/sh\necho $1 $2");
    lab.run("gen --seed 5 --size 9 --count 2").exits(0);
    assert_eq!(lab.text_below("expected"), "14\n15\n");
    lab.write("testcases/generated/size9-seed5.in", "mine")
        .run("gen --seed 5 --size 9")
        .exits(2)
        .says("already there");
    lab.run("stress sum.c --count 30").exits(0);
    lab.write("bad.c", SUM_C.replace("a + b", "a == 17 ? 0 : a + b"))
        .run("stress bad.c --seed 3")
        .exits(1)
        .says("seed 17");
    assert!(lab.read("stress/seed-17.in").starts_with("17 "));
}

#[test]
fn stress_names_the_first_seed_that_fails_however_many_jobs_there_are() {
    let lab = Lab::empty();
    lab.settings("generator = \"generate\"\nreference = \"sum.c\"")
        .write("sum.c", SUM_C)
        .script(
            "generate",
            "#!/bin/sh\n[ $1 = 5 ] && sleep 0.2\n[ $1 != 30 ] && echo $1 $2",
        );
    lab.write("bad.c", SUM_C.replace("a + b", "a < 5 ? a + b : 0"))
        .run("stress bad.c -j 4")
        .exits(1)
        .says("on seed 5 ");
    lab.script(
        "slow",
        "#!/bin/sh\nread a b\nwhile [ $a = 3 ]; do :; done\necho $((a + b))",
    )
    .run("stress slow -j 4 --time-limit 100ms")
    .exits(1)
    .says("on seed 3 ")
    .says("TLE");
    for command in ["stress sum.c", "gen --count 40"] {
        lab.run(&format!("{command} -j 4"))
            .exits(2)
            .says("with seed 30 ");
    }
    assert!(!lab.path("testcases/generated").exists());
}

#[test]
fn verify_reruns_only_what_has_changed() {
    let lab = Lab::of_sums(2);
    // Unconfined, it can count its runs.
    let count = format!(
        "#!/bin/sh\necho >>{}\nread a b\necho $((a + b))",
        lab.path("runs").display()
    );
    lab.script("submissions/accepted/sum", &count);
    let runs = |flags: &str, status| {
        lab.write("runs", "")
            .run(&format!("verify --sandbox off {flags}"))
            .exits(status);
        lab.read("runs").len()
    };
    assert_eq!([runs("", 0), runs("", 0), runs("--fresh", 0)], [2, 0, 2]);
    lab.write("expected/2.out", "-1\n");
    assert_eq!([runs("", 1), runs("", 1)], [1, 0]);
    assert_eq!(runs("--time-limit 3s", 1), 2);
}

#[test]
fn a_watch_notices_the_starter_and_what_a_file_includes() {
    for (command, edited) in [
        ("run", "starter/main.c"),
        ("run work/main.c", "work/lib/sum.h"),
    ] {
        let lab = Lab::of_sums(1);
        lab.write("work/main.c", "#include \"lib/sum.h\"\n")
            .write(edited, SUM_C.replace("a + b", "-7"));
        let _watch = lab.spawn(&format!("{command} --watch"));
        let has = |verdict: &str| {
            fs::read_to_string(lab.path("reports/report.json")).is_ok_and(|it| it.contains(verdict))
        };
        eventually("the first run", || has("\"WA\""));
        lab.write(edited, SUM_C);
        eventually("the second run", || has("\"AC\""));
    }
}

#[test]
#[ignore = "slow"]
fn stress_shrinks_typical_bugs_to_mazes_that_a_person_can_trace() {
    if !have(&["g++"]) {
        return;
    }
    let (door, grid) = (
        ("door-maze", "breadth_first"),
        ("grid-maze", "stack_search"),
    );
    for ((example, solution), right, wrong, max_cells) in [
        (door, "open.push_back(", "open.push_front(", 12),
        (door, "EAST = 4, SOUTH = 2", "EAST = 2, SOUTH = 4", 4),
        (
            door,
            "cell / columns + 1, cell % columns + 1",
            "cell % columns + 1, cell / columns + 1",
            2,
        ),
        (door, "if (maze.is_consistent()) ", "", 2),
        (door, "&doors[cell]", "&doors.at(cell < 64 ? cell : -1)", 80),
        (grid, "++step.direction == 8", "++step.direction == 7", 9),
        (grid, "return route.size();", "return route.size() + 1;", 2),
    ] {
        let lab = Lab::of_example(&format!("examples/{example}"));
        let source = lab.read(&format!("submissions/accepted/{solution}.cpp"));
        assert!(source.contains(right));
        lab.write("bug.cpp", source.replace(right, wrong))
            .run("stress bug.cpp")
            .exits(1)
            .says("stress/report.html");
        let (_, input) = files_below(&lab.path("stress"))
            .into_iter()
            .find(|(name, _)| name.ends_with(".in"))
            .unwrap();
        let cells = fs::read_to_string(input)
            .unwrap()
            .split_whitespace()
            .count()
            - if example == "door-maze" { 2 } else { 0 };
        assert!(cells <= max_cells, "{wrong}: {cells} cells");
        lab.run("run bug.cpp --testcases stress").exits(1);
    }
}

#[test]
fn verify_finds_each_kind_of_fault() {
    let sound = || {
        let lab = Lab::of_sums(2);
        lab.write("submissions/accepted/sum.c", SUM_C).write(
            "submissions/run_time_error/crash.c",
            "int main(void) { return 1; }",
        );
        lab
    };
    sound()
        .case("3", "1 1\n", "2")
        .run("verify")
        .exits(0)
        .says("3 is a duplicate of 1")
        .says("margin");
    sound()
        .write("submissions/wrong_answer/right.c", SUM_C)
        .run("verify")
        .exits(1)
        .says("wrong_answer/right.c");
    sound()
        .write("submissions/acepted/sum.c", SUM_C)
        .run("verify")
        .says("nothing was run from acepted");
    sound()
        .write("submissions/accepted/typo.c", "?")
        .run("verify")
        .exits(1)
        .says("does not compile");
    sound()
        .script("check", "#!/bin/sh\nexit 0")
        .run("verify --checker testlib:check")
        .exits(1)
        .says("accepts junk");
    sound()
        .script("check", "#!/bin/sh\nexit 1")
        .run("verify --checker testlib:check")
        .exits(1)
        .says("does not accept the expected file");
    sound()
        .run("verify --problem door-maze")
        .exits(1)
        .says("not a valid door-maze input");
}

#[test]
#[ignore = "slow"]
fn init_starts_a_unit_tested_assignment_that_can_be_handed_out() {
    for (language, tool, needed) in [
        ("python", "python3", "/"),
        ("java", "javac", "/usr/share/java/junit-jupiter-api.jar"),
        ("c++", "g++", "/usr/include/gtest"),
    ] {
        if !have(&[tool]) || !(fs::exists(needed).unwrap() || skip(&format!("needs {needed}"))) {
            continue;
        }
        let lab = Lab::empty();
        lab.run(&format!("init --suite {language}")).exits(0);
        lab.run("run").gives("AC AC AC AC");
        lab.run("handout ../out").exits(0);
        assert!(!lab.text_below("../out").contains("% 400"));
        let tried = lab.run("run -C ../out ../out/starter --reports reports");
        let verdicts = verdicts_of(tried.exits(1).submission());
        assert!(["RE RE", "WA WA"].contains(&&*verdicts), "{}", tried.text);
        lab.run("run -C ../out submissions/accepted/solution --reports reports")
            .gives("AC AC");
    }
}
