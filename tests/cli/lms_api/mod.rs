//! `pull` and `push`, against mocks of Moodle and Canvas on loopback.

mod canvas;
mod desk;
mod faults;
mod moodle;
mod pull;
mod push;
mod school;
mod server;
mod token;

use self::school::{Kind, School, Student, TOKEN};
use self::server::Mock;
use crate::support::*;

const BOTH: [Kind; 2] = [Kind::Moodle, Kind::Canvas];
const POINTS: &str = "[language.sh]\nendings = ['sh']\nrun = 'sh {main}'\n\
                      [[group]]\nname = 'all'\ncases = '*'\npoints = 10\n";
const PENALTY: &str =
    "[deadline]\ndue = '2026-03-02 12:00'\ntime_zone = 'UTC'\npenalty_per_day = 2\n";
/// The due date, as in [`PENALTY`].
const DUE: i64 = 1_772_452_800;
const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;
const RIGHT: &str = "read a b\necho $((a + b))\n";
const WRONG: &str = "echo wrong\n";

const ADA: usize = 0;
const BOB: usize = 1;
const CY: usize = 2;

/// An assignment worth 10 points, in which Ada is right, Bob is wrong and Cy has no work.
fn course(kind: Kind) -> (Lab, Mock) {
    let mut students = [(1, "Ada Example"), (2, "Bob Sample"), (3, "Cy Placeholder")]
        .map(|(id, name)| Student::new(id, name));
    students[ADA].hand_in(DUE - HOUR, RIGHT);
    students[BOB].hand_in(DUE - HOUR, WRONG);
    (new_lab(), Mock::start(School::new(kind, students.into())))
}

fn new_lab() -> Lab {
    let mut lab = Lab::of_sums(1);
    lab.settings(POINTS);
    let state = lab.top().join("state").display().to_string();
    lab.env.push(("XDG_STATE_HOME", state));
    lab.env.push(("AUTOGRADE_TOKEN", TOKEN.to_owned()));
    lab
}

fn pull(lab: &Lab, mock: &Mock) -> Outcome {
    lab.run(&format!("pull '{}'", mock.url()))
}

/// Gives a student another grade than the cases do.
fn decide(lab: &Lab, name: &str, grade: f64) {
    lab.write(
        "decisions.toml",
        format!("[{name:?}]\ngrade = {grade}\nreason = 'Seen'\n"),
    );
}
