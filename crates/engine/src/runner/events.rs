//! What a job tells while it works. Nothing here is for the staff only.

use model::CaseResult;

#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// A stage begins, with this many of `unit` to get through.
    Began {
        total: usize,
        unit: &'static str,
    },
    Advanced(usize),
    /// A program has just failed a case. The result is redacted.
    Failed {
        submission: &'a str,
        result: &'a CaseResult,
    },
    DidNotCompile {
        submission: &'a str,
    },
    Ended,
    /// A cluster has taken `tasks` of a job's `shards`.
    Submitted {
        job: &'a str,
        tasks: usize,
        shards: u32,
    },
}

pub type Listener<'a> = dyn Fn(Event<'_>) + Sync + 'a;

/// It ends when this is dropped.
pub struct Stage<'a>(&'a Listener<'a>);

impl<'a> Stage<'a> {
    pub fn begin(listener: &'a Listener<'a>, total: usize, unit: &'static str) -> Self {
        listener(Event::Began { total, unit });
        Self(listener)
    }

    pub fn advance(&self, count: usize) {
        self.0(Event::Advanced(count));
    }
}

impl Drop for Stage<'_> {
    fn drop(&mut self) {
        self.0(Event::Ended);
    }
}
