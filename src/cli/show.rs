//! Prints what came of a job, and gives its exit status.

use std::env;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anstyle::Style;
use anyhow::{Context, Result};
use engine::import::Imported;
use grades::report;
use model::text::{excerpt, plural, shell_line, shown};
use model::{Cause, Obstacle, StudentReport, SubmissionReport, Verdict};

use super::terminal::{self, BAD, Exit, GOOD, WARNING, say, say_with};
use crate::app::{
    Autograder, Blessed, Checkup, ClassOutcome, Handout, Health, Merged, RunOutcome, Series,
    Stressed, Verification, WrittenGradebook,
};

const CASES_PER_BLOCK: usize = 12;
const MAX_FAULTS_SHOWN: usize = 10;

pub fn run(outcome: &RunOutcome) -> Result<Exit> {
    let report = &outcome.report;
    terminal::print(|out| report::write_summary(report, out))?;
    say_where("Report", &outcome.folder.join("report.html"))?;
    tell_github(report)?;
    let Some(obstacle) = &outcome.obstacle else {
        let has_passed = report.submissions.iter().all(SubmissionReport::passed);
        return Ok(Exit::failed_unless(has_passed));
    };
    let verdicts: Vec<Verdict> = report
        .submissions
        .iter()
        .flat_map(SubmissionReport::verdicts)
        .collect();
    match obstacle {
        Obstacle::Fault(fault)
            if outcome.is_redacted && verdicts.contains(&Verdict::JudgeError) =>
        {
            terminal::error(&format!(
                "{fault}; with --show-hidden, the staff see the checker's own words"
            ));
        }
        Obstacle::Fault(fault) => terminal::error(fault),
        Obstacle::Review(Cause::Main, _) if !verdicts.is_empty() => {
            say(
                "Remove the others before you hand it in, or name the one to try with --main FILE.",
            )?;
        }
        Obstacle::Review(..) => {}
    }
    Ok(Exit::Fault)
}

/// In a GitHub workflow, adds annotations and a summary.
fn tell_github(report: &StudentReport) -> Result<()> {
    if env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
        terminal::print(|out| report::write_github_annotations(report, out))?;
    }
    let Some(path) = env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else {
        return Ok(());
    };
    let append = || {
        let mut out = BufWriter::new(File::options().append(true).create(true).open(&path)?);
        report::write_github_summary(report, &mut out)?;
        out.flush()
    };
    let path = path.display();
    append().with_context(|| format!("cannot write {path}, which GITHUB_STEP_SUMMARY names"))
}

pub fn class(outcome: &ClassOutcome) -> Result<Exit> {
    terminal::print(|out| report::write_class_summary(&outcome.report, out))?;
    if let Some(verdict) = &outcome.copies {
        say(&format!("Copies: {verdict}"))?;
    }
    match outcome.changes.as_deref() {
        None => {}
        Some([]) => say("No grade has changed since the last report.")?,
        Some(changes) => {
            say("Changed since the last report")?;
            say_indented(changes)?;
        }
    }
    if !outcome.later_changes.is_empty() {
        say("Changed in later assignments, by slip days")?;
        say_indented(&outcome.later_changes)?;
    }
    say_where("Report", &outcome.folder.join("report.html"))?;
    for path in &outcome.uploads {
        say_where("Upload", path)?;
    }
    say_indented(&outcome.advice)?;
    if outcome.faults.is_empty() {
        return Ok(Exit::Passed);
    }
    faults(&outcome.faults);
    Ok(Exit::Fault)
}

pub fn gradebook(written: &WrittenGradebook) -> Result<Exit> {
    let gradebook = &written.gradebook;
    say(&gradebook.size())?;
    if !gradebook.gaps.is_empty() {
        say("No grade in the table")?;
        say_indented(&gradebook.gaps)?;
    }
    if !written.outdated.is_empty() {
        say("Reports that are out of date")?;
        say_indented(&written.outdated)?;
    }
    say_where("Gradebook", &written.path)?;
    Ok(Exit::Passed)
}

/// What the staff must fix before every student has a grade.
pub fn faults(faults: &[String]) {
    for fault in faults.iter().take(MAX_FAULTS_SHOWN) {
        terminal::error(fault);
    }
}

pub fn copies(found: &report::Copies, folder: &Path) -> Result<Exit> {
    terminal::print(|out| found.write_summary(out))?;
    say_where("Report", &folder.join(report::COPIES_PAGE))?;
    Ok(Exit::Passed)
}

pub fn merged(merged: &Merged) -> Result<Exit> {
    match merged {
        Merged::Run(outcome) => run(outcome),
        Merged::Class(outcome) => class(outcome),
    }
}

fn say_where(label: &str, path: &Path) -> Result<()> {
    say(&format!("{label}: {}", shown(path)))
}

fn say_indented(lines: &[String]) -> Result<()> {
    lines.iter().try_for_each(|line| say(&format!("  {line}")))
}

fn say_each(style: Style, label: &str, lines: &[String]) -> Result<()> {
    lines
        .iter()
        .try_for_each(|line| say_with(style, label, line))
}

pub fn blessed(blessed: &Blessed) -> Result<Exit> {
    if blessed.due == 0 {
        say("Every case has its expected file. To write them again, pass --overwrite.")?;
        return Ok(Exit::Passed);
    }
    for path in &blessed.written {
        say(&format!("wrote {}", shown(path)))?;
    }
    say_each(BAD, "not written", &blessed.failures)?;
    let (written, failed) = (blessed.written.len(), blessed.failures.len());
    let unchanged = blessed.due - written - failed;
    let files = plural(written, "expected file");
    say(&format!(
        "{files} written, {unchanged} unchanged, {failed} failed."
    ))?;
    Ok(Exit::failed_unless(failed == 0))
}

pub fn imported(settings: &Path, imported: &Imported) -> Result<Exit> {
    let settings = shown(settings.strip_prefix(".").unwrap_or(settings));
    match imported.cases {
        Some(count) => say(&format!("wrote {settings}, with {}", plural(count, "case")))?,
        None => say(&format!("wrote {settings}, and the grader beside it"))?,
    }
    say_each(BAD, "left out:", &imported.left_out)?;
    say_each(WARNING, "note:", &imported.notes)?;
    say("Try it on a right solution with `autograde run SOLUTION`.")?;
    Ok(Exit::failed_unless(imported.left_out.is_empty()))
}

pub fn handout(handout: &Handout, folder: &Path) -> Result<Exit> {
    let (cases, hidden) = (plural(handout.cases, "case"), handout.hidden_cases);
    say(&format!(
        "wrote {}, with {cases}; {hidden} hidden left out",
        shown(folder)
    ))?;
    say_each(WARNING, "warning:", &handout.warnings)?;
    if !handout.starter_passes.is_empty() {
        let names = handout.starter_passes.join(", ");
        say_with(WARNING, "warning:", &format!("the starter passes {names}"))?;
    }
    let work = handout
        .starter
        .as_deref()
        .map_or("FILE".into(), |path| shell_line(&[path]));
    say(&format!(
        "In that folder, students run `autograde run {work}`."
    ))?;
    Ok(Exit::Passed)
}

pub fn autograder(autograder: &Autograder, file: &Path) -> Result<Exit> {
    say(&format!(
        "wrote {}, for the staff only: it holds the hidden cases and the solutions",
        shown(file)
    ))?;
    say(&format!(
        "Its setup.sh installs {}.",
        autograder.packages.join(", ")
    ))?;
    say_each(WARNING, "warning:", &autograder.warnings)?;
    say("Upload it on the assignment's Configure Autograder page.")?;
    Ok(Exit::Passed)
}

pub fn stressed(stressed: &Stressed, series: Series) -> Result<Exit> {
    match stressed {
        Stressed::Passed => {
            let cases = plural(series.count as usize, "generated case");
            say_with(
                GOOD,
                "passed",
                &format!("{cases}, of sizes up to {}", series.size),
            )?;
        }
        Stressed::DidNotCompile(errors) => {
            say_with(BAD, "CE", &format!("it does not compile\n{errors}"))?
        }
        Stressed::Failed(found, outcome) => {
            let (seed, size, path) = (found.seed, found.size, shown(&found.path));
            let how = if found.was_shrunk {
                ", then shrunk"
            } else {
                ""
            };
            say_with(
                BAD,
                "failed",
                &format!("on seed {seed} at size {size}{how}. Saved as {path}:"),
            )?;
            let input = excerpt(&found.input, 30, 2000);
            say(&format!(
                "\n{}{}",
                input.text,
                if input.cut { "…\n" } else { "" }
            ))?;
            run(outcome)?;
        }
    }
    Ok(Exit::failed_unless(matches!(stressed, Stressed::Passed)))
}

pub fn verification(found: &Verification) -> Result<Exit> {
    verdict_table(found)?;
    for line in &found.margins {
        say(line)?;
    }
    say_each(WARNING, "warning:", &found.warnings)?;
    say_each(BAD, "fault:", &found.faults)?;
    let cases = plural(found.cases.len(), "case");
    let checked = format!("{cases} and {}", plural(found.solutions.len(), "solution"));
    if found.faults.is_empty() {
        say_with(GOOD, "sound:", &checked)?;
        return Ok(Exit::Passed);
    }
    let faults = plural(found.faults.len(), "fault");
    say_with(BAD, "not sound:", &format!("{faults} in {checked}"))?;
    Ok(Exit::Failed)
}

/// A row for each solution and a numbered column for each case, in blocks that fit a terminal.
fn verdict_table(found: &Verification) -> Result<()> {
    let names = found.solutions.iter().map(|(solution, _)| &solution.name);
    let Some(width) = names.map(|name| name.chars().count()).max() else {
        return Ok(());
    };
    let indices: Vec<usize> = (0..found.cases.len()).collect();
    for block in indices.chunks(CASES_PER_BLOCK) {
        let row = |label: &str, cell: &dyn Fn(usize) -> String| {
            let cells = block.iter().map(|&index| format!(" {:>4}", cell(index)));
            say(&format!("{label:width$}{}", String::from_iter(cells)))
        };
        row("", &|index| (index + 1).to_string())?;
        for (solution, results) in &found.solutions {
            row(&solution.name, &|index| results[index].verdict.to_string())?;
        }
        let legend: Vec<String> = block
            .iter()
            .map(|&index| format!("{} {}", index + 1, found.cases[index]))
            .collect();
        say(&format!("Cases: {}\n", legend.join(", ")))?;
    }
    Ok(())
}

pub fn checkup(checkup: &Checkup) -> Result<Exit> {
    say("Protections, proved by a trial program")?;
    if let Some(reason) = &checkup.unconfined {
        say_with(BAD, "  missing", &format!("{reason:#}"))?;
    } else {
        for (what, how) in checkup.protection.details() {
            say_with(GOOD, "  ok     ", &format!("{what:<11} {how}"))?;
        }
    }
    say(&format!(
        "\nToolchains, tried with the {}",
        checkup.protection
    ))?;
    for check in &checkup.toolchains {
        let (style, label) = match check.health {
            Health::Working => (GOOD, "  ok     "),
            Health::Untested => (GOOD, "  found  "),
            Health::Missing => (WARNING, "  missing"),
            Health::Broken => (BAD, "  broken "),
        };
        say_with(
            style,
            label,
            &format!("{:<11} {}", check.name, check.detail),
        )?;
    }
    match model::storage::cache_folder() {
        Some(folder) => say(&format!("\nBuild cache: {}", folder.display())),
        None => say("\nBuild cache: none, as there is no home folder"),
    }?;
    let is_broken = checkup
        .toolchains
        .iter()
        .any(|check| check.health == Health::Broken);
    Ok(if is_broken || checkup.unconfined.is_some() {
        Exit::Fault
    } else {
        Exit::Passed
    })
}
