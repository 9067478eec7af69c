//! A whole term, and a class of repositories.

use std::time::Duration;

use crate::bench::*;

const ASSIGNMENTS: usize = 12;
const STUDENTS: usize = 1000;
const CASES: usize = 20;
const DEADLINE: &str = "[deadline]\ntime_zone = 'UTC'\npenalty_per_day = '10%'\n";

/// A tenth of the work is late, and all of it has a manual mark.
pub fn gradebook() {
    let bench = Bench::of_sums(0);
    let names = Vec::from_iter((1..=ASSIGNMENTS).map(|number| format!("hw{number}")));
    let course = format!("assignments = {names:?}\nroster = 'roster.csv'\nslip_days = 1\n");
    bench.write("course.toml", course + DEADLINE);
    let rows = |row: fn(usize) -> String| String::from_iter((0..STUDENTS).map(row));
    let roster = rows(|n| format!("{},Student {n},s{n}\n", 10_000 + n));
    bench.write("roster.csv", format!("id,name,login\n{roster}"));
    for (month, name) in (1..).zip(&names) {
        let mut settings = format!("[deadline]\ndue = '2025-{month:02}-04'\n");
        settings += "[[manual]]\nname = 'Style'\npoints = 5\n";
        for case in 0..CASES {
            settings += &format!("[[case]]\nname = '{case}'\ninput = ''\nexpected = 'ok'\n");
        }
        bench.write(&format!("{name}/autograde.toml"), settings);
        let marks = rows(|n| format!("s{n},4\n"));
        bench.write(&format!("{name}/marks.csv"), format!("id,Style\n{marks}"));
        for n in 0..STUDENTS {
            let day = if (n + month) % 10 == 0 { 6 } else { 4 };
            let file = format!("Lab_s{n}_attempt_2025-{month:02}-{day:02}-12-00-00_main.py");
            bench.write(&format!("{name}/class/{file}"), "print('ok')\n");
        }
        if month > 1 {
            // The work is the same, so it need not run again.
            let copy = format!(
                "mkdir {name}/.autograde && cp -R hw1/.autograde/results {name}/.autograde"
            );
            run(bench.shell(&copy), 0);
        }
        run(bench.autograde(&format!("grade -C {name} {name}/class")), 0);
    }
    let [ours] = medians(5, [&|| run(bench.autograde("gradebook"), 0)]);
    let work = format!("`gradebook` of {STUDENTS} students × {ASSIGNMENTS} assignments");
    row(&work, ours, ("the aim", Duration::from_secs(2)), 1.0);
}

/// The baseline only checks out each student's last commit that is on time.
pub fn repositories() {
    const CLONES: usize = 300;
    let bench = Bench::of_sums(5);
    let settings = format!("{DEADLINE}due = '2025-03-20'\nattempt = 'on-time'");
    bench.write("autograde.toml", settings);
    let script = format!(
        "git init -q first && cd first && for day in $(seq 1 25); do
            echo \"print(sum(map(int, input().split())))  # $day\" > main.py && git add . &&
            GIT_COMMITTER_DATE=2025-03-${{day}}T12:00:00Z GIT_AUTHOR_DATE=2025-03-01T12:00:00Z \\
                git -c user.name=Ada -c user.email=ada@example.org commit -qm Work
        done && cd .. && for n in $(seq {CLONES}); do git clone -q --no-local first class/$n; done &&
        cp -r class copies"
    );
    run(bench.shell(&script), 0);
    let checkout = "cd copies/$0 && git checkout -q $(git rev-list -1 --before=2025-03-21 HEAD)";
    let script = format!("ls copies | xargs -P {} -n 1 sh -c '{checkout}'", cores());
    let grade = || run(bench.autograde("grade class"), 0);
    let [ours, theirs] = medians(3, [&grade, &|| run(bench.shell(&script), 0)]);
    let work = format!("`grade` again of {CLONES} repositories with 25 commits, on time");
    row(&work, ours, ("`git checkout` alone", theirs), 1.0);
}
