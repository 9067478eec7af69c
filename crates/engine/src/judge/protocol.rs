//! How testlib and Kattis programs are called, and how they give their verdict.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::Path;
use std::{fmt, fs};

use model::Verdict;
use model::text::{excerpt, printable};
use sandbox::{Ending, Facts, HeadAndTail, Job, Run, open_left_file, without_scratch_paths};

use super::Judged;
use crate::assignment::{Partial, Protocol};
use crate::languages::crash_messages;

pub const INPUT: &str = "input";
pub const ANSWER: &str = "answer";
/// The student's output for a checker; an interactor writes it for a checker that follows.
pub const OUTPUT: &str = "output";
const FEEDBACK: &str = "feedback";
const PARTLY_RIGHT: &str = "partially correct (";
const KATTIS_ACCEPTED: u8 = 42;
const KATTIS_REJECTED: u8 = 43;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Checker,
    Interactor,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Checker {
            "the checker"
        } else {
            "the interactor"
        })
    }
}

pub fn checker_arguments(protocol: Protocol, folder: &Path) -> io::Result<[OsString; 3]> {
    let names = match protocol {
        Protocol::Testlib => [INPUT, OUTPUT, ANSWER],
        Protocol::Kattis => {
            fs::create_dir(folder.join(FEEDBACK))?;
            [INPUT, ANSWER, "feedback/"]
        }
    };
    Ok(names.map(|name| folder.join(name).into()))
}

/// Whether the ending leaves the student a chance.
pub fn may_accept(protocol: Protocol, facts: &Facts, stderr: &HeadAndTail) -> bool {
    facts.stop.is_none()
        && match (protocol, facts.ending) {
            (Protocol::Kattis, ending) => ending == Ending::Exited(KATTIS_ACCEPTED),
            (Protocol::Testlib, Ending::Exited(status)) => {
                testlib_verdict(status, &stderr.head).is_ok_and(|judged| judged.verdict.passed())
            }
            (Protocol::Testlib, _) => false,
        }
}

pub fn read_verdict(protocol: Protocol, role: Role, run: &Run, job: &Job) -> Judged {
    let verdict = match (run.facts.stop, run.facts.ending, protocol) {
        (None, Ending::Exited(status), Protocol::Testlib) => {
            testlib_verdict(status, &run.stderr.head)
        }
        (None, Ending::Exited(status), Protocol::Kattis) => kattis_verdict(status, &job.folder),
        _ => Err(run.facts.describe(&job.bounds)),
    };
    verdict.unwrap_or_else(|fault| {
        let said = [
            feedback(&job.folder, "judgeerror.txt"),
            feedback(&job.folder, "judgemessage.txt"),
            Some(run.stderr.head.clone()),
        ];
        let said: Vec<u8> = said.into_iter().flatten().flatten().collect();
        let said = without_scratch_paths(excerpt(&said, 12, 1000).text.trim_end());
        Judged::judge_error(
            format!("{role} {fault}"),
            Some(said).filter(|said| !said.is_empty()),
        )
    })
}

fn one_line(text: &[u8]) -> Option<String> {
    let lines = excerpt(text.trim_ascii(), 5, 400);
    let line = printable(lines.text.split_whitespace().collect::<Vec<_>>().join(" "))
        + if lines.cut { "…" } else { "" };
    Some(line).filter(|line| !line.is_empty())
}

fn number(text: &str) -> Option<f64> {
    text.parse()
        .ok()
        .filter(|number: &f64| number.is_finite() && *number >= 0.0)
}

fn testlib_verdict(status: u8, said: &[u8]) -> Result<Judged, String> {
    let text = String::from_utf8_lossy(said);
    // A checker may print other things first.
    let after = |start: &str| text.lines().find_map(|line| line.strip_prefix(start));
    // With a rejecting status, a later line may be the student's own, echoed.
    let first = text.strip_prefix(PARTLY_RIGHT);
    let share = if matches!(status, 1 | 2) {
        first
    } else {
        after(PARTLY_RIGHT)
    };
    let share = share
        .and_then(|rest| number(rest.split_once(')')?.0))
        .filter(|percent| *percent <= 100.0);
    let is_verdict = ["ok", "wrong ", "unexpected eof"]
        .iter()
        .any(|start| text.starts_with(start));
    let (verdict, partial) = match (status, share) {
        // `_pc(n)` exits with n, or with 50 + n in a TESTSYS build.
        (_, Some(percent))
            if !is_verdict
                && [percent, percent + 50.0]
                    .iter()
                    .any(|code| *code == f64::from(status)) =>
        {
            (Verdict::Accepted, Some(Partial::Share(percent / 100.0)))
        }
        (0, _) => return Ok(Judged::new(Verdict::Accepted)),
        // Runtimes end with testlib's statuses 1 and 2 when a program dies.
        _ if !is_verdict
            && crash_messages(|words| words.uncaught).any(|notice| after(notice).is_some()) =>
        {
            return Err("died of an uncaught exception".to_owned());
        }
        // A shell's own status for a script that it cannot read.
        (2, _) if !is_verdict && text.starts_with('/') && text.contains("yntax error") => {
            return Err("has a syntax error".to_owned());
        }
        (1 | 2 | 4 | 8, _) => (Verdict::WrongAnswer, None),
        (3, _) => return Err("reports a fault of the case or of its own".to_owned()),
        (7, _) => {
            let points = after("points ").and_then(|rest| number(rest.split_whitespace().next()?));
            (
                Verdict::Accepted,
                Some(Partial::Points(
                    points.ok_or("ended with status 7, but gave no `points NUMBER`")?,
                )),
            )
        }
        _ => {
            return Err(format!(
                "ended with exit status {status}, which is not one of testlib's"
            ));
        }
    };
    let message = one_line(said).or_else(|| Some("the checker rejects the output".to_owned()));
    Ok(Judged {
        partial,
        message,
        ..Judged::new(verdict)
    })
}

fn feedback(folder: &Path, name: &str) -> Option<Vec<u8>> {
    let mut content = Vec::new();
    open_left_file(folder, &format!("{FEEDBACK}/{name}"))?
        .take(16 << 10)
        .read_to_end(&mut content)
        .ok()?;
    Some(content)
}

fn kattis_verdict(status: u8, folder: &Path) -> Result<Judged, String> {
    let score = |name: &str| {
        let parsed =
            feedback(folder, name).map(|text| number(String::from_utf8_lossy(&text).trim()));
        parsed
            .map(|score| score.ok_or(format!("wrote a {name} that is not a number from 0 up")))
            .transpose()
    };
    let partial = match (score("score.txt")?, score("score_multiplier.txt")?) {
        (Some(_), Some(_)) => {
            return Err("wrote both score.txt and score_multiplier.txt".to_owned());
        }
        (points, share) => points.map(Partial::Points).or(share.map(Partial::Share)),
    };
    if feedback(folder, "nextpass.in").is_some() {
        return Err("asks for another pass, but multi-pass problems are not supported".to_owned());
    }
    let message = feedback(folder, "teammessage.txt").and_then(|text| one_line(&text));
    let mut judged = match status {
        KATTIS_ACCEPTED => Judged {
            partial,
            message,
            ..Judged::new(Verdict::Accepted)
        },
        KATTIS_REJECTED if partial.is_some() => {
            return Err("rejects the output, but gives it a score".to_owned());
        }
        KATTIS_REJECTED => Judged::saying(
            Verdict::WrongAnswer,
            message.unwrap_or("the checker rejects the output".to_owned()),
        ),
        _ => {
            return Err(format!(
                "ended with exit status {status}, where 42 accepts and 43 rejects"
            ));
        }
    };
    if let Some(text) = feedback(folder, "judgemessage.txt")
        .filter(|text| status == KATTIS_REJECTED && !text.is_empty())
    {
        judged.detail_mut().judge_message = Some(excerpt(text.trim_ascii(), 12, 1000).text);
    }
    Ok(judged)
}
