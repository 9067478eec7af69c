//! Times the segments of a run, such as the tests of a suite. One ends when the run's log grows.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::{Segment, SegmentLimit, Stop};

pub struct SegmentTimer {
    limit: SegmentLimit,
    log: PathBuf,
    /// The run's clocks at the first sample of the current segment.
    cpu_at_start: Duration,
    wall_at_start: Duration,
    current: Segment,
    ended: Vec<Segment>,
}

impl SegmentTimer {
    pub fn new(limit: &SegmentLimit, folder: &Path) -> Self {
        Self {
            limit: limit.clone(),
            log: folder.join(&limit.log),
            cpu_at_start: Duration::ZERO,
            wall_at_start: Duration::ZERO,
            current: Segment::default(),
            ended: Vec::new(),
        }
    }

    /// Takes the run's clocks, as read just before. Only the time between two samples of one
    /// segment is charged to it, so a late sample never charges it for its neighbour.
    pub fn sample(&mut self, cpu: Duration, wall: Duration) -> Option<Stop> {
        let log_bytes = self.log_bytes();
        if log_bytes != self.current.log_bytes {
            let next = Segment {
                log_bytes,
                cpu: Duration::ZERO,
            };
            let last = std::mem::replace(&mut self.current, next);
            if !last.cpu.is_zero() {
                self.ended.push(last);
            }
            self.cpu_at_start = cpu;
            self.wall_at_start = wall;
        }
        self.current.cpu = cpu.saturating_sub(self.cpu_at_start);
        if self.current.cpu > self.limit.cpu {
            Some(Stop::Cpu)
        } else if wall.saturating_sub(self.wall_at_start) > self.limit.wall {
            Some(Stop::Wall)
        } else {
            None
        }
    }

    pub fn log_bytes(&self) -> u64 {
        let log = self.log.symlink_metadata();
        log.map_or(self.current.log_bytes, |log| log.len())
    }

    pub fn finish(mut self) -> Vec<Segment> {
        self.ended.push(self.current);
        self.ended
    }
}
