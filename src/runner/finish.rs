//! Turns a submission's results into its report.

use std::mem;
use std::time::Duration;

use anyhow::Result;

use super::batch::{Batch, Graded, Session};
use super::entry::Origin;
use super::handed_in;
use super::progress::OpenEntry;
use super::score::{score_cases, skipped};
use crate::assignment::Case;
use crate::intake::Gathered;
use crate::judge::{Bench, Judged};
use crate::model::{BuildReport, CaseResult, Obstacle, Points, Status, SubmissionReport, Verdict};
use crate::rules::{self, Subject};
use crate::toolchain::NO_LANGUAGE;

const NO_OUTPUTS_YET: &str = "the output files to hand in are not here, so their points are left \
    out; `--save-outputs DIR` makes them";

impl Session<'_> {
    pub fn finish(&self, entry: &OpenEntry, bench: &mut Bench<'_>) -> Result<Graded> {
        let Batch { judge, cases, .. } = *self.batch;
        let mut progress = mem::take(&mut *entry.progress());
        let mut results = mem::take(&mut progress.results);
        // A case that ran only because workers overlap must not show.
        for (result, &link) in results.iter_mut().zip(&self.links) {
            result.take_if(|_| progress.is_skipped(link));
        }
        let mut report = self.entries[entry.index].report.clone();
        report.max_score = judge.assignment.max_score();
        report.notes.extend(
            entry
                .opened
                .files
                .iter()
                .flat_map(|files| files.gathered.notes.clone()),
        );
        for build in entry.builds.iter().flatten() {
            report.notes.extend(build.notes.iter().cloned());
            report.builds.push(build.report.clone());
        }
        report.source_digest = source_digest(entry);

        let partials = results
            .iter()
            .map(|result| result.as_ref()?.partial)
            .collect::<Vec<_>>();
        let mut obstacle = progress.obstacle;
        if obstacle.is_none() {
            if self.batch.gives_feedback {
                obstacle = self
                    .give_feedback(entry, &mut results, &mut report, bench)
                    .err();
            }
            report.cases = cases
                .iter()
                .zip(&results)
                .map(|(case, result)| case_result(case, result.as_ref()))
                .collect();
        }
        let mut fault = judge_error(cases, &results);
        // A review that comes after the runs keeps the cases' points, for whoever settles it.
        if !report.cases.is_empty() && fault.is_none() {
            fault = score_cases(judge.assignment, &mut report.cases, &partials).err();
        }
        if report
            .handed_in_outputs
            .iter()
            .any(|output| output.verdict == Verdict::JudgeError)
        {
            fault.get_or_insert("the checker failed on a handed-in output".to_owned());
        }
        // Students read the reason, so a fault's own words go to the staff alone.
        let fault_reason =
            "the grader, a checker or a toolchain failed (JE), which is not the student's fault";
        report.review_reason = match obstacle {
            Some(Obstacle::Review(reason)) => Some(reason),
            Some(error) => {
                bench.reset();
                fault = Some(error.to_string());
                Some(fault_reason.to_owned())
            }
            None => fault.as_ref().map(|_| fault_reason.to_owned()),
        };
        if report.review_reason.is_none() {
            report.status = Status::Graded;
            report.score = Some(report.total());
        }
        Ok(Graded {
            report,
            partials,
            fault,
            files: entry.opened.files.clone(),
        })
    }

    fn give_feedback(
        &self,
        entry: &OpenEntry,
        results: &mut [Option<Judged>],
        report: &mut SubmissionReport,
        bench: &mut Bench<'_>,
    ) -> Result<(), Obstacle> {
        let Batch { judge, cases, .. } = *self.batch;
        let gathered = entry.opened.files.as_ref().map(|files| &files.gathered);
        let origin = &self.entries[entry.index].origin;
        let is_in_class = matches!(origin, Origin::Class(_) | Origin::Mended(_));
        let is_upload = is_in_class || gathered.is_some_and(|gathered| gathered.from_archive);
        let handed_in = || {
            cases
                .iter()
                .enumerate()
                .filter_map(|(index, case)| Some((index, case, case.handed_in_points?)))
        };
        // Work in progress is not asked for files that it has none of yet.
        let has_outputs = gathered.is_some_and(|gathered| {
            is_upload
                || handed_in().any(|(_, case, _)| handed_in::is_handed_in(case, &gathered.files))
        });
        if !has_outputs {
            if gathered.is_some() && handed_in().next().is_some() {
                report.notes.push(NO_OUTPUTS_YET.to_owned());
            }
            let all_cases = judge.assignment.cases.iter();
            report.max_score =
                report.max_score - all_cases.filter_map(|case| case.handed_in_points).sum();
        }
        let Some(gathered) = gathered else {
            return Ok(());
        };

        let outcome = self.check_rules(entry, gathered, &report.builds, is_upload)?;
        let is_score_open = outcome.leaves_score_open(&judge.assignment.rules);
        report.findings = outcome.findings;
        for (index, case, points) in handed_in().filter(|_| has_outputs) {
            let ran = results[index].as_ref();
            let (output, finding) = handed_in::check(judge, (case, points), gathered, ran, bench)?;
            report.handed_in_outputs.push(output);
            report.findings.extend(finding);
        }
        self.explain_first_crash(entry, results, bench)?;
        let is_shard_of_run = !(0..cases.len()).all(self.batch.is_ours);
        if let Some(doubt) = doubt_about_failing(entry, cases, results).filter(|_| !is_shard_of_run)
        {
            if is_in_class {
                return Err(Obstacle::Review(format!("it passes no case; {doubt}")));
            }
            report.notes.push(doubt);
        }
        if is_upload && is_score_open {
            return Err(Obstacle::Review(outcome.unchecked.join("; ")));
        }
        report.notes.extend(outcome.unchecked);
        Ok(())
    }

    fn check_rules(
        &self,
        entry: &OpenEntry,
        gathered: &Gathered,
        builds: &[BuildReport],
        is_upload: bool,
    ) -> Result<rules::Outcome> {
        let judge = self.batch.judge;
        let origin = &self.entries[entry.index].origin;
        let plans = || entry.opened.parts.iter().filter_map(|part| part.plan());
        let built = || builds.iter().filter(|build| build.language != NO_LANGUAGE);
        let is_own = |name: &&String| {
            gathered.files.contains(name) && !plans().any(|plan| plan.is_supplied(name))
        };
        let sources: Vec<String> = built()
            .flat_map(|build| &build.files)
            .filter(is_own)
            .cloned()
            .collect();
        let languages: Vec<String> = built().map(|build| build.language.clone()).collect();
        let mut former_names = [&gathered.archives[..], &gathered.upload_names].concat();
        former_names.extend(
            gathered
                .files
                .iter()
                .map(|name| format!("{}/{name}", gathered.wrapper)),
        );
        let used = judge
            .builder
            .languages()
            .iter()
            .filter(|it| languages.contains(&it.name));
        let flags: Vec<String> = used
            .flat_map(|it| it.flags.iter().chain(&it.build))
            .cloned()
            .collect();
        let subject = Subject {
            root: &gathered.root,
            files: &gathered.files,
            former_names: &former_names,
            flags: &flags,
            sources: &sources,
            languages: &languages,
            upload_names: &gathered.upload_names,
            is_upload: is_upload && !matches!(origin, Origin::Mended(_)),
            is_whole: is_upload || matches!(origin, Origin::Path(path) if path.is_dir()),
        };
        rules::check(&judge.assignment.rules, &subject)
    }

    /// A visible case comes first, as the student sees nothing of a hidden one.
    fn explain_first_crash(
        &self,
        entry: &OpenEntry,
        results: &mut [Option<Judged>],
        bench: &mut Bench<'_>,
    ) -> Result<()> {
        let Batch {
            judge,
            cases,
            store,
            ..
        } = *self.batch;
        let crashes = results
            .iter_mut()
            .enumerate()
            .filter_map(|(index, result)| Some((index, result.as_mut()?)));
        let crashes = crashes.filter(|(_, judged)| judged.verdict == Verdict::RuntimeError);
        let Some((index, judged)) = crashes.min_by_key(|&(index, _)| (cases[index].hidden, index))
        else {
            return Ok(());
        };
        let part = &entry.opened.parts[entry.opened.part_of_case[index]];
        let Some(plan) = part.plan() else {
            return Ok(());
        };
        let key = self.key("crash", part, Some(index));
        let explanation = match store.and_then(|store| store.get(&key)) {
            Some(explanation) => explanation,
            None => {
                // An explanation is a courtesy, and its failure changes nothing.
                let explanation = judge
                    .explain_crash(plan, &cases[index], bench)
                    .inspect_err(|_| bench.reset())
                    .unwrap_or(None);
                store.map_or(Ok(()), |store| store.put(&key, &explanation))?;
                explanation
            }
        };
        if explanation.is_some() {
            judged.detail_mut().explanation = explanation;
        }
        Ok(())
    }
}

/// Why a program that passes none of its cases may not deserve that.
fn doubt_about_failing(
    entry: &OpenEntry,
    cases: &[Case],
    results: &[Option<Judged>],
) -> Option<String> {
    entry
        .opened
        .parts
        .iter()
        .enumerate()
        .find_map(|(number, part)| {
            let own = || (0..cases.len()).filter(|&case| entry.opened.part_of_case[case] == number);
            let verdicts = || own().filter_map(|case| Some(results[case].as_ref()?.verdict));
            if verdicts().count() == 0 || verdicts().any(Verdict::passed) {
                return None;
            }
            let judging = &cases[own().next()?].judging;
            let fixed_names: Vec<&str> = judging
                .input_file
                .iter()
                .chain(&judging.output_file)
                .map(String::as_str)
                .collect();
            part.plan()?.doubt_about_failing(&fixed_names)
        })
}

fn source_digest(entry: &OpenEntry) -> Option<String> {
    let plans = entry.opened.parts.iter().filter_map(|part| part.plan());
    let mut digests: Vec<[u8; 32]> = plans
        .flat_map(|plan| plan.source_digests())
        .map(Into::into)
        .collect();
    digests.sort_unstable();
    digests.dedup();
    (!digests.is_empty()).then(|| blake3::hash(digests.as_flattened()).to_hex()[..32].to_owned())
}

fn judge_error(cases: &[Case], results: &[Option<Judged>]) -> Option<String> {
    cases.iter().zip(results).find_map(|(case, result)| {
        let judged = result
            .as_ref()
            .filter(|judged| judged.verdict == Verdict::JudgeError)?;
        Some(if case.hidden {
            format!("{}: JE", case.name)
        } else {
            format!("{}: {}", case.name, judged.message.as_deref()?)
        })
    })
}

fn case_result(case: &Case, judged: Option<&Judged>) -> CaseResult {
    let Some(judged) = judged else {
        return skipped(&case.name);
    };
    let milliseconds = |time: Duration| (time.as_micros() / 10) as f64 / 100.0;
    CaseResult {
        name: case.name.clone(),
        verdict: judged.verdict,
        score: Points::ZERO,
        message: judged.message.clone(),
        cpu_ms: judged.usage.map(|usage| milliseconds(usage.cpu)),
        wall_ms: judged.usage.map(|usage| milliseconds(usage.wall)),
        memory_kib: judged.usage.map(|usage| usage.memory.whole_kib()),
        detail: judged.detail.clone(),
    }
}
