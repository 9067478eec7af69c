//! Prints what came of a job, and gives its exit status.

use std::env;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use engine::import::Imported;
use grades::report;
use model::text::{excerpt, plural, shell_line, shown};
use model::{Cause, Obstacle, SubmissionReport, Verdict};

use super::terminal::{self, BAD, Exit, GOOD, WARNING, say, say_with};
use crate::app::{
    Autograder, Blessed, Checkup, ClassOutcome, Handout, Health, Merged, RunOutcome, Series,
    Stressed, Verification,
};

const CASES_PER_BLOCK: usize = 12;

pub fn run(outcome: &RunOutcome) -> Result<Exit> {
    let report = &outcome.report;
    terminal::print(|out| report::write_summary(report, out))?;
    say_where("Report", &outcome.folder.join("report.html"))?;
    if env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
        terminal::print(|out| report::write_github_annotations(report, out))?;
    }
    if let Some(path) = env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) {
        let append = || {
            let mut out = BufWriter::new(File::options().append(true).create(true).open(&path)?);
            report::write_github_summary(report, &mut out).and_then(|()| out.flush())
        };
        let path = path.display();
        append()
            .with_context(|| format!("cannot write {path}, which GITHUB_STEP_SUMMARY names"))?;
    }
    let mut verdicts = report.submissions.iter().flat_map(|it| it.verdicts());
    match &outcome.obstacle {
        None => {
            return Ok(Exit::failed_unless(
                report.submissions.iter().all(SubmissionReport::passed),
            ));
        }
        Some(Obstacle::Fault(fault))
            if outcome.is_redacted && verdicts.any(|it| it == Verdict::JudgeError) =>
        {
            terminal::error(&format!(
                "{fault}; with --show-hidden, the staff see the checker's own words"
            ));
        }
        Some(Obstacle::Fault(fault)) => terminal::error(fault),
        Some(Obstacle::Review(Cause::Main, _)) if verdicts.next().is_some() => say(
            "Remove the others before you hand it in, or name the one to try with --main FILE.",
        )?,
        Some(Obstacle::Review(..)) => {}
    }
    Ok(Exit::Fault)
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
            changes.iter().try_for_each(|it| say(&format!("  {it}")))?;
        }
    }
    say_where("Report", &outcome.folder.join("report.html"))?;
    (outcome.uploads.iter()).try_for_each(|path| say_where("Upload", path))?;
    (outcome.advice.iter()).try_for_each(|line| say(&format!("  {line}")))?;
    (outcome.faults.iter().take(10)).for_each(|fault| terminal::error(fault));
    Ok(outcome.faults.first().map_or(Exit::Passed, |_| Exit::Fault))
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

pub fn blessed(
    Blessed {
        due,
        written,
        failures,
    }: &Blessed,
) -> Result<Exit> {
    (written.iter()).try_for_each(|path| say(&format!("wrote {}", shown(path))))?;
    (failures.iter()).try_for_each(|failure| say_with(BAD, "not written", failure))?;
    let (files, failed) = (plural(written.len(), "expected file"), failures.len());
    match due - written.len() - failed {
        _ if *due == 0 => {
            say("Every case has its expected file. To write them again, pass --overwrite.")
        }
        unchanged => say(&format!(
            "{files} written, {unchanged} unchanged, {failed} failed."
        )),
    }?;
    Ok(Exit::failed_unless(failed == 0))
}

pub fn imported(settings: &Path, imported: &Imported) -> Result<Exit> {
    let settings = shown(settings.strip_prefix(".").unwrap_or(settings));
    let cases = plural(imported.cases, "case");
    say(&format!("wrote {settings}, with {cases}"))?;
    (imported.left_out.iter()).try_for_each(|it| say_with(BAD, "left out:", it))?;
    (imported.notes.iter()).try_for_each(|it| say_with(WARNING, "note:", it))?;
    say("Try it on a right solution with `autograde run SOLUTION`.")?;
    Ok(Exit::failed_unless(imported.left_out.is_empty()))
}

pub fn handout(handout: &Handout, folder: &Path) -> Result<Exit> {
    let (cases, hidden) = (plural(handout.cases, "case"), handout.hidden_cases);
    say(&format!(
        "wrote {}, with {cases}; {hidden} hidden left out",
        shown(folder)
    ))?;
    (handout.warnings.iter()).try_for_each(|it| say_with(WARNING, "warning:", it))?;
    if !handout.starter_passes.is_empty() {
        let names = handout.starter_passes.join(", ");
        say_with(WARNING, "warning:", &format!("the starter passes {names}"))?;
    }
    let work = handout
        .starter
        .as_deref()
        .map_or("FILE".into(), |it| shell_line(&[it]));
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
    (autograder.warnings.iter()).try_for_each(|it| say_with(WARNING, "warning:", it))?;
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
    let widths = found.solutions.iter().map(|it| it.0.name.chars().count());
    if let Some(width) = widths.max() {
        let numbered: Vec<(usize, &String)> = (1..).zip(&found.cases).collect();
        for block in numbered.chunks(CASES_PER_BLOCK) {
            let row = |label: &str, cell: &dyn Fn(usize) -> String| {
                let cells: String = block
                    .iter()
                    .map(|it| format!(" {:>4}", cell(it.0)))
                    .collect();
                say(&format!("{label:width$}{cells}"))
            };
            row("", &|number| number.to_string())?;
            for (solution, results) in &found.solutions {
                row(&solution.name, &|number| {
                    results[number - 1].verdict.to_string()
                })?;
            }
            let legend: Vec<_> = block
                .iter()
                .map(|(number, name)| format!("{number} {name}"))
                .collect();
            say(&format!("Cases: {}\n", legend.join(", ")))?;
        }
    }
    found.margins.iter().try_for_each(|line| say(line))?;
    (found.warnings.iter()).try_for_each(|line| say_with(WARNING, "warning:", line))?;
    (found.faults.iter()).try_for_each(|line| say_with(BAD, "fault:", line))?;
    let cases = plural(found.cases.len(), "case");
    let checked = format!("{cases} and {}", plural(found.solutions.len(), "solution"));
    match found.faults.len() {
        0 => say_with(GOOD, "sound:", &checked),
        faults => say_with(
            BAD,
            "not sound:",
            &format!("{} in {checked}", plural(faults, "fault")),
        ),
    }?;
    Ok(Exit::failed_unless(found.faults.is_empty()))
}

pub fn checkup(checkup: &Checkup) -> Result<Exit> {
    say("Protections, proved by a trial program")?;
    match &checkup.unconfined {
        Some(reason) => say_with(BAD, "  missing", &format!("{reason:#}")),
        None => (checkup.protection.details().iter())
            .try_for_each(|(what, how)| say_with(GOOD, "  ok     ", &format!("{what:<11} {how}"))),
    }?;
    say(&format!(
        "\nToolchains, tried with the {}",
        checkup.protection
    ))?;
    for (language, health, text) in &checkup.toolchains {
        let (style, label) = match health {
            Health::Working => (GOOD, "  ok     "),
            Health::Untested => (GOOD, "  found  "),
            Health::Missing => (WARNING, "  missing"),
            Health::Broken => (BAD, "  broken "),
        };
        say_with(style, label, &format!("{language:<11} {text}"))?;
    }
    match model::storage::cache_folder() {
        Some(folder) => say(&format!("\nBuild cache: {}", folder.display())),
        None => say("\nBuild cache: none, as there is no home folder"),
    }?;
    let is_broken = checkup.toolchains.iter().any(|it| it.1 == Health::Broken);
    Ok(if is_broken || checkup.unconfined.is_some() {
        Exit::Fault
    } else {
        Exit::Passed
    })
}
