//! Looks at a submission's files once its cases have run: the rules, handed-in outputs and doubts.

use anyhow::Result;
use model::names::is_leftover;
use model::{BuildReport, Doubt, Obstacle, SubmissionReport, Verdict};
use sandbox::Worker;
use source::rules::{self, Forbidden, Subject};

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
use crate::toolchain::{NO_LANGUAGE, doubt_about_pointers};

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
        let is_upload = self.submission.is_in_class() || files.is_some_and(|it| it.from_archive);
        let asked: Vec<_> = (self.cases.iter().enumerate())
            .filter_map(|(index, case)| Some((index, case, case.handed_in_points?)))
            .collect();
        // Work in progress is not asked for files that it has none of yet.
        let has_outputs = files.is_some_and(|it| {
            is_upload
                || (asked.iter()).any(|(_, case, _)| handed_in::is_handed_in(case, it, self.cases))
        });
        if !has_outputs && !asked.is_empty() {
            report
                .notes
                .extend(files.map(|_| NO_OUTPUTS_YET.to_owned()));
            report.max_score = report.max_score - asked.iter().map(|it| it.2).sum();
        }
        let Some(files) = files else { return Ok(()) };

        let mut outcome = self.check_rules(files, &report.builds, is_upload)?;
        let has_built = |it: &&Part| report.cases[it.cases[0]].verdict != Verdict::CompileError;
        let plans = Vec::from_iter(
            self.parts
                .iter()
                .filter(has_built)
                .filter_map(|part| Some((part, part.plan()?))),
        );
        let (rules, tools) = (&self.judge.assignment.rules, self.judge.tools);
        if rules.forbid.contains(&Forbidden::Warnings) {
            runtime_rules::warnings(&plans, rules, (tools, worker.launcher()?), &mut outcome)?;
        }
        if rules.forbid.contains(&Forbidden::Leaks) {
            let mut passed = Vec::from_iter(0..self.cases.len());
            passed.retain(|&case| report.cases[case].verdict.passed());
            let search = LeakSearch {
                cases: self.cases,
                passed,
                tools,
                store: self.store,
                fingerprints: self.fingerprints,
            };
            evidence.findings = search.run(&plans, rules, worker.launcher()?, &mut outcome)?;
        }
        evidence.is_score_open =
            is_upload && outcome.leaves_score_open(&self.judge.assignment.rules);
        (report.findings, evidence.unchecked) = (outcome.findings, outcome.unchecked);
        for &(index, case, points) in asked.iter().filter(|_| has_outputs) {
            let printed = self.results[index].as_ref().and_then(|it| it.lines_digest);
            let (output, mismatch) =
                handed_in::check(&self.judge.staff, (case, points), files, printed, worker)?;
            report.handed_in_outputs.push(output);
            evidence.findings.extend(mismatch.map(|it| (index, it)));
        }
        let pointer = doubt_about_pointers(&files.root, &files.files);
        for part in self.parts {
            let doubts = self
                .doubts_about(part, has_built(&part))
                .into_iter()
                .flatten();
            let doubts = doubts.chain(pointer.clone());
            evidence
                .doubts
                .extend(doubts.map(|it| (part.cases.clone(), it)));
        }
        Ok(())
    }

    fn doubts_about(&self, part: &Part, has_built: bool) -> Option<Vec<Doubt>> {
        let judging = &self.cases[*part.cases.first()?].judging;
        let fixed_names = judging.input_file.iter().chain(&judging.output_file);
        let mut fixed_names: Vec<&str> = fixed_names.map(String::as_str).collect();
        for case in part
            .cases
            .iter()
            .map(|&it| &self.cases[it])
            .filter(|it| !it.hidden)
        {
            fixed_names.extend(case.files.iter().map(|it| it.0.as_str()));
            fixed_names.extend(case.extra_outputs.texts().filter_map(|it| it.0));
        }
        fixed_names.sort_unstable();
        fixed_names.dedup();
        Some(part.plan()?.doubts(&fixed_names, has_built))
    }

    fn check_rules(
        &self,
        files: &Gathered,
        builds: &[BuildReport],
        is_upload: bool,
    ) -> Result<rules::RuleOutcome> {
        let plans = || self.parts.iter().filter_map(Part::plan);
        let built = || builds.iter().filter(|build| build.language != NO_LANGUAGE);
        let is_own =
            |name: &&String| files.files.contains(name) && !plans().any(|it| it.is_supplied(name));
        let mut sources: Vec<String> = built()
            .flat_map(|it| &it.files)
            .filter(is_own)
            .cloned()
            .collect();
        let mut languages: Vec<String> = built().map(|build| build.language.clone()).collect();
        // What a suite's command builds is not known.
        if builds.is_empty() && self.cases.iter().any(|it| it.test().is_some()) {
            let planner = &self.judge.tools.planner;
            let code = files.files.iter().filter(|it| !is_leftover(it));
            let code =
                code.filter_map(|it| Some((it.clone(), planner.language_of(it)?.name.clone())));
            (sources, languages) = code.unzip();
        }
        let mut former_names = [&files.archives[..], &files.upload_names].concat();
        former_names.extend((files.files.iter()).map(|name| format!("{}/{name}", files.wrapper)));
        let used = plans().filter_map(|plan| plan.language());
        let flags: Vec<String> = used
            .flat_map(|it| [&it.flags[..], &it.build].concat())
            .collect();
        let source = &self.submission.source;
        let subject = Subject {
            root: &files.root,
            files: &files.files,
            former_names: &former_names,
            flags: &flags,
            sources: &sources,
            languages: &languages,
            grammar_of: |file| languages::of_source(file)?.sources.grammar,
            has_unparsed_language: languages::BUILT_IN.iter().any(|known| {
                known.sources.grammar.is_none() && languages.iter().any(|name| name == known.name)
            }),
            upload_names: &files.upload_names,
            is_upload: is_upload && !matches!(source, Provenance::Mended(_)),
            is_whole: is_upload || matches!(source, Provenance::Path(path) if path.is_dir()),
        };
        rules::check(&self.judge.assignment.rules, &subject)
    }
}
