//! Carries a plan out, a few students at a time: reads, notes down, sends, and reads back.

use std::collections::HashMap;

use anyhow::{Result, ensure};

use super::class::{Delivery, Standing};
use super::decide::{Decision, fault_in, held_entry};
use super::http::unless_outage;
use super::plan::{Parcel, Plan, Row, read_page};
use super::sent::Sent;
use super::{in_parallel, short_digest};

/// Few enough that nobody is likely to grade between our reading and our writing.
const BATCH: usize = 16;

/// What a push has done.
#[derive(Default, serde::Serialize)]
pub struct Pushed {
    /// How many students' grades were sent and read back.
    pub sent: usize,
    /// Who did not get theirs, and why.
    pub failures: Vec<String>,
}

impl Parcel {
    fn rows_to_send(&self) -> impl Iterator<Item = &Row> {
        let rows = self.rows.iter();
        rows.filter(|row| row.decision == Decision::Send)
    }
}

impl Plan<'_> {
    /// Calls `advance` for each of the preview's changes.
    pub fn send(mut self, advance: &(dyn Fn() + Sync)) -> Result<Pushed> {
        let mut parcels = std::mem::take(&mut self.parcels);
        // What the LMS has just as we would send it is ours from now on.
        for row in parcels.iter().flat_map(|parcel| &parcel.rows) {
            if row.decision == Decision::UpToDate && row.before.hidden_since.is_none() {
                self.note(row, Sent::new(&row.wanted, None, &row.before));
            }
        }
        self.sent.save()?;

        parcels.retain(|parcel| parcel.rows_to_send().next().is_some());
        let mut pushed = Pushed::default();
        for batch in parcels.chunks(BATCH) {
            let unchanged = self.still_as_planned(batch, &mut pushed)?;
            self.send_batch(&unchanged, advance, &mut pushed)?;
        }
        Ok(pushed)
    }

    fn note(&mut self, row: &Row, sent: Sent) {
        self.sent.students.insert(row.student.id.clone(), sent);
    }

    fn read<'r>(&self, rows: impl Iterator<Item = &'r Row>) -> Result<HashMap<u64, Standing>> {
        let users: Vec<u64> = rows.map(|row| row.student.user).collect();
        let standings = self.connection.client.read(&users)?;
        Ok(users.into_iter().zip(standings).collect())
    }

    /// The user may have looked at the plan for an hour.
    fn still_as_planned<'p>(
        &self,
        batch: &'p [Parcel],
        pushed: &mut Pushed,
    ) -> Result<Vec<&'p Parcel>> {
        let now = self.read(batch.iter().flat_map(|parcel| &parcel.rows))?;
        let is_unchanged = |row: &Row| now.get(&row.student.user) == Some(&row.before);
        let mut unchanged = Vec::new();
        for parcel in batch {
            if parcel.rows.iter().all(is_unchanged) {
                unchanged.push(parcel);
                continue;
            }
            for row in parcel.rows_to_send() {
                let why = "the work or its grade has just changed in the LMS, so nothing was sent";
                pushed.failures.push(format!("{}: {why}", row.who));
            }
        }
        Ok(unchanged)
    }

    fn send_batch(
        &mut self,
        batch: &[&Parcel],
        advance: &(dyn Fn() + Sync),
        pushed: &mut Pushed,
    ) -> Result<()> {
        let rows = || batch.iter().flat_map(|parcel| parcel.rows_to_send());
        for row in rows() {
            let held = held_entry(&row.before, self.sent.students.get(&row.student.id));
            self.note(row, Sent::new(&row.wanted, Some(held), &row.before));
        }
        self.sent.save()?;

        // A group's members share rows in the LMS, so they take turns.
        let results = in_parallel(batch, |parcel| {
            let mut results = Vec::new();
            for row in parcel.rows_to_send() {
                results.push(unless_outage(self.send_one(parcel, row))?);
                advance();
            }
            Ok(results)
        })?;

        let now = self.read(rows())?;
        for (row, result) in rows().zip(results.into_iter().flatten()) {
            let after = now.get(&row.student.user).cloned().unwrap_or_default();
            let fault = fault_in(&after, &row.wanted, row.waives_late_policy);
            // An error can come after the LMS has saved everything.
            let is_seen_whole = fault.is_none() && after.hidden_since.is_none();
            match result.err().filter(|_| !is_seen_whole).or(fault) {
                Some(why) => pushed.failures.push(format!("{}: {why}", row.who)),
                None => {
                    self.note(row, Sent::new(&row.wanted, None, &after));
                    pushed.sent += 1;
                }
            }
        }
        self.sent.save()
    }

    fn send_one(&self, parcel: &Parcel, row: &Row) -> Result<()> {
        let mut page = Vec::new();
        if row.wanted.page.is_some() {
            page = read_page(&parcel.page)?;
            ensure!(
                short_digest(&page) == parcel.page_bytes,
                "the class was graded again meanwhile, so nothing was sent"
            );
        }
        let delivery = Delivery {
            entry: &row.wanted,
            page: &page,
            waives_late_policy: row.waives_late_policy,
        };
        let client = &self.connection.client;
        client.send(row.student.user, &row.before, &delivery)
    }
}
