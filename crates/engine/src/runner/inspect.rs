//! Looks at a submission's files once its cases have run: the rules, handed-in outputs and doubts.

use anyhow::Result;
use model::names::is_leftover;
use model::{BuildReport, CaseResult, Doubt, Finding, Obstacle, Points, SubmissionReport, Verdict};
use sandbox::Worker;
use source::rules::{self, Forbidden, RuleOutcome, Subject};

use super::handed_in;
use super::parts::Part;
use super::raw::Evidence;
use super::runtime_rules::{self, LeakSearch};
use super::store::Store;
use super::submission::{Provenance, Submission};
use crate::assignment::Case;
use crate::intake::Gathered;
use crate::judge::{Judge, Judged};
use crate::languages;
use crate::toolchain::{NO_LANGUAGE, Plan, doubt_about_pointers};

const NO_OUTPUTS_YET: &str = "the output files to hand in are not here, so their points are left \
    out; `--save-outputs DIR` makes them";

pub struct Inspection<'a> {
    pub judge: &'a Judge<'a>,
    pub cases: &'a [Case],
    pub submission: &'a Submission,
    pub parts: &'a [Part],
    pub results: &'a [Option<Judged>],
    pub store: Option<&'a Store>,
    /// By case, where there is a store.
    pub fingerprints: &'a [blake3::Hash],
}

impl Inspection<'_> {
    pub fn add_to(
        &self,
        report: &mut SubmissionReport,
        evidence: &mut Evidence,
        files: Option<&Gathered>,
        worker: &mut Worker<'_>,
    ) -> Result<(), Obstacle> {
        let Some(files) = files else {
            self.leave_out_outputs(report);
            return Ok(());
        };
        let is_upload = self.submission.is_in_class() || files.from_archive;
        // Work in progress is not asked for files that it has none of yet.
        let has_outputs = is_upload
            || self
                .cases_with_outputs()
                .any(|(_, case, _)| handed_in::is_handed_in(case, files, self.cases));
        if !has_outputs && self.cases_with_outputs().next().is_some() {
            report.notes.push(NO_OUTPUTS_YET.to_owned());
            self.leave_out_outputs(report);
        }

        let mut outcome = self.check_source_rules(files, &report.builds, is_upload)?;
        evidence.findings = self.check_runtime_rules(&report.cases, &mut outcome, worker)?;
        evidence.is_score_open =
            is_upload && outcome.leaves_score_open(&self.judge.assignment.rules);
        report.findings = outcome.findings;
        evidence.unchecked = outcome.unchecked;
        if has_outputs {
            self.check_outputs(files, report, evidence, worker)?;
        }

        let about_pointers = doubt_about_pointers(&files.root, &files.files);
        for part in self.parts {
            let mut doubts = self.doubts_about(part, files, has_built(part, &report.cases));
            doubts.extend(about_pointers.clone());
            for doubt in doubts {
                evidence.doubts.push((part.cases.clone(), doubt));
            }
        }
        Ok(())
    }

    /// The cases whose output students hand in, each with its index and the points for that.
    fn cases_with_outputs(&self) -> impl Iterator<Item = (usize, &Case, Points)> {
        let cases = self.cases.iter().enumerate();
        cases.filter_map(|(index, case)| Some((index, case, case.handed_in_points?)))
    }

    fn leave_out_outputs(&self, report: &mut SubmissionReport) {
        let points = |is_extra_credit: bool| {
            let outputs = self.cases_with_outputs();
            let of_kind = outputs.filter(|(_, case, _)| case.is_extra_credit == is_extra_credit);
            of_kind.map(|(_, _, points)| points).sum()
        };
        report.max_score = report.max_score - points(false);
        report.max_extra_credit = report.max_extra_credit - points(true);
    }

    fn check_outputs(
        &self,
        files: &Gathered,
        report: &mut SubmissionReport,
        evidence: &mut Evidence,
        worker: &mut Worker<'_>,
    ) -> Result<(), Obstacle> {
        for (index, case, points) in self.cases_with_outputs() {
            let result = self.results[index].as_ref();
            let printed = result.and_then(|judged| judged.lines_digest);
            let (output, mismatch) =
                handed_in::check(&self.judge.staff, case, points, files, printed, worker)?;
            report.handed_in_outputs.push(output);
            if let Some(finding) = mismatch {
                evidence.findings.push((index, finding));
            }
        }
        Ok(())
    }

    /// Adds the warnings to `outcome`, and returns the leaks, each with its case.
    fn check_runtime_rules(
        &self,
        results: &[CaseResult],
        outcome: &mut RuleOutcome,
        worker: &mut Worker<'_>,
    ) -> Result<Vec<(usize, Finding)>> {
        let plans: Vec<(&Part, &Plan)> = self
            .parts
            .iter()
            .filter(|part| has_built(part, results))
            .filter_map(|part| Some((part, part.plan()?)))
            .collect();
        let rules = &self.judge.assignment.rules;
        let tools = self.judge.tools;
        if rules.forbid.contains(&Forbidden::Warnings) {
            runtime_rules::warnings(&plans, rules, tools, worker.launcher()?, outcome)?;
        }
        if !rules.forbid.contains(&Forbidden::Leaks) {
            return Ok(Vec::new());
        }
        let indices = 0..self.cases.len();
        let search = LeakSearch {
            cases: self.cases,
            passed: indices
                .filter(|&case| results[case].verdict.passed())
                .collect(),
            tools,
            store: self.store,
            fingerprints: self.fingerprints,
        };
        search.run(&plans, rules, worker.launcher()?, outcome)
    }

    fn doubts_about(&self, part: &Part, files: &Gathered, has_built: bool) -> Vec<Doubt> {
        let (Some(plan), Some(&first)) = (part.plan(), part.cases.first()) else {
            return Vec::new();
        };
        // The names of the files that the assignment has the program read or write.
        let judging = &self.cases[first].judging;
        let streams = judging.input_file.iter().chain(&judging.output_file);
        let mut fixed_names: Vec<&str> = streams.map(String::as_str).collect();
        for &index in &part.cases {
            let case = &self.cases[index];
            if !case.hidden {
                fixed_names.extend(case.files.iter().map(|(name, _)| name.as_str()));
                fixed_names.extend(case.extra_outputs.texts().filter_map(|(name, _)| name));
            }
        }
        fixed_names.sort_unstable();
        fixed_names.dedup();
        let mut doubts = plan.doubts(&fixed_names, has_built);
        if has_built {
            // A suite's plan leaves out folders like `.data`.
            let dotted = files.files.iter().filter(|name| name.starts_with('.'));
            let removed = files.removed.iter().chain(dotted);
            doubts.extend(plan.doubt_about_removed(removed.collect(), &fixed_names));
        }
        doubts
    }

    fn check_source_rules(
        &self,
        files: &Gathered,
        builds: &[BuildReport],
        is_upload: bool,
    ) -> Result<RuleOutcome> {
        let (sources, languages) = self.sources_and_languages(files, builds);
        let mut former_names = [&files.archives[..], &files.upload_names].concat();
        for name in &files.files {
            former_names.push(format!("{}/{name}", files.wrapper));
        }
        let flags: Vec<String> = self
            .plans()
            .filter_map(Plan::language)
            .flat_map(|language| [&language.flags[..], &language.build].concat())
            .collect();
        let has_unparsed_language = languages::BUILT_IN.iter().any(|known| {
            known.sources.grammar.is_none() && languages.iter().any(|name| name == known.name)
        });
        let provenance = &self.submission.source;
        let subject = Subject {
            root: &files.root,
            files: &files.files,
            former_names: &former_names,
            flags: &flags,
            sources: &sources,
            languages: &languages,
            grammar_of: |file| languages::of_source(file)?.sources.grammar,
            has_unparsed_language,
            upload_names: &files.upload_names,
            is_upload: is_upload && !matches!(provenance, Provenance::FixedByStaff(_)),
            is_whole: is_upload || matches!(provenance, Provenance::Path(path) if path.is_dir()),
        };
        rules::check(&self.judge.assignment.rules, &subject)
    }

    /// The student's own files that were built, and the names of the languages.
    fn sources_and_languages(
        &self,
        files: &Gathered,
        builds: &[BuildReport],
    ) -> (Vec<String>, Vec<String>) {
        // What a suite's command builds is not known.
        if builds.is_empty() && self.cases.iter().any(|case| case.test().is_some()) {
            let planner = &self.judge.tools.planner;
            return files
                .files
                .iter()
                .filter(|name| !is_leftover(name))
                .filter_map(|name| Some((name.clone(), planner.language_of(name)?.name.clone())))
                .unzip();
        }
        let is_own = |name: &&String| {
            files.files.contains(name) && !self.plans().any(|plan| plan.is_supplied(name))
        };
        let (mut sources, mut languages) = (Vec::new(), Vec::new());
        for build in builds.iter().filter(|build| build.language != NO_LANGUAGE) {
            sources.extend(build.files.iter().filter(is_own).cloned());
            languages.push(build.language.clone());
        }
        (sources, languages)
    }

    fn plans(&self) -> impl Iterator<Item = &Plan> {
        self.parts.iter().filter_map(Part::plan)
    }
}

fn has_built(part: &Part, results: &[CaseResult]) -> bool {
    results[part.cases[0]].verdict != Verdict::CompileError
}
