//! What to judge, and how.

use anyhow::{Result, bail};
use model::log::hidden_work_if;

use super::chains::Skipping;
use super::events::Listener;
use super::pool::Workers;
use super::store::Store;
use crate::assignment::Case;
use crate::judge::{Checking, Judge, OnOutput, needs_preflight, preflight};

#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub judge: &'a Judge<'a>,
    pub workers: Workers<'a>,
    /// All of the assignment's, or some of them in order.
    pub cases: &'a [Case],
    /// Whether the case at an index is to run here. The others come out as skipped.
    pub is_in_shard: &'a (dyn Fn(usize) -> bool + Sync),
    pub store: Option<&'a Store>,
    pub skipping: Skipping,
    pub checking: Checking,
    /// Whether to check the rules and handed-in outputs, and to explain crashes.
    pub gives_feedback: bool,
    /// The names of cases to run before the others.
    pub first: &'a [String],
    pub listener: &'a Listener<'a>,
    pub on_output: &'a OnOutput<'a>,
}

impl<'a> Batch<'a> {
    pub fn new(judge: &'a Judge<'a>, jobs: usize, listener: &'a Listener<'a>) -> Self {
        let cases = &judge.assignment.cases;
        Self {
            judge,
            workers: Workers::new(judge.sandbox, jobs, cases),
            cases,
            is_in_shard: &|_| true,
            store: None,
            skipping: Skipping::WithinGroups,
            checking: Checking::Output,
            gives_feedback: true,
            first: &[],
            listener,
            on_output: &|_, _, _| Ok(()),
        }
    }

    /// Fails on the first case that is faulty in itself.
    pub fn preflight(&self, reveal_hidden: bool) -> Result<()> {
        let cases = self.cases.iter();
        let cases: Vec<&Case> = cases.filter(|case| needs_preflight(case)).collect();
        self.workers.map(&cases, |case, worker| {
            let _hidden = hidden_work_if(case.is_secret());
            match preflight(case, &self.judge.staff, worker)? {
                None => Ok(()),
                Some(_) if case.hidden && !reveal_hidden => bail!(
                    "the hidden case {} is faulty; `autograde verify` tells the staff how",
                    case.name
                ),
                Some(fault) => Err(fault),
            }
        })?;
        Ok(())
    }
}
