//! Tells whether anything can have inflated a run's CPU time: a busy sibling thread of its core, or
//! the host of a virtual machine.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::LazyLock;
use std::time::Duration;

use crate::Stop;
use crate::os::posix::tree::Tree;
use crate::os::procinfo;

/// Only x86 says that it is not virtual.
static IS_VIRTUAL: LazyLock<bool> = LazyLock::new(|| {
    let info = fs::read_to_string("/proc/cpuinfo");
    !cfg!(target_arch = "x86_64") || info.is_ok_and(|info| info.contains(" hypervisor"))
});

/// The clock ticks of one processor.
#[derive(Clone, Copy)]
struct Ticks {
    busy: u64,
    /// Taken from it by the host.
    stolen: u64,
}

type TicksByProcessor = BTreeMap<u32, Ticks>;

#[derive(Default)]
pub struct Contention {
    at_start: Option<TicksByProcessor>,
    /// Those on which the run has been seen.
    processors: BTreeSet<u32>,
}

impl Contention {
    /// Takes a sample, and stops a run whose `cpu` time is past `limit` by its own doing.
    pub fn stop_if_past(&mut self, limit: Duration, cpu: Duration, tree: &mut Tree<'_>) {
        let at_start = self.at_start.get_or_insert_with(read_ticks);
        self.processors
            .extend(tree.tasks.keys().copied().filter_map(procinfo::processor));
        if cpu > limit && was_uncontended(&self.processors, at_start, &read_ticks(), read_siblings)
        {
            tree.stop = Some(Stop::Cpu);
        }
    }
}

fn read_ticks() -> TicksByProcessor {
    let text = fs::read_to_string("/proc/stat").unwrap_or_default();
    text.lines().filter_map(parse_ticks).collect()
}

fn parse_ticks(line: &str) -> Option<(u32, Ticks)> {
    let (processor, rest) = line.strip_prefix("cpu")?.split_once(' ')?;
    let counts: Vec<u64> = rest
        .split(' ')
        .map_while(|count| count.parse().ok())
        .collect();
    let &[user, nice, system, _idle, _waiting, irq, soft_irq, stolen] = counts.first_chunk()?;
    let busy = user + nice + system + irq + soft_irq;
    Some((processor.parse().ok()?, Ticks { busy, stolen }))
}

/// The processors that may share a core with this one, as a list like `0,4` or `0-1`.
fn read_siblings(processor: u32) -> Option<String> {
    let path = format!("/sys/devices/system/cpu/cpu{processor}/topology/thread_siblings_list");
    let listed = fs::read_to_string(path).ok()?;
    // A host may show two threads of one core as two cores, so any other may be the sibling.
    if !listed.contains([',', '-']) && *IS_VIRTUAL {
        return fs::read_to_string("/sys/devices/system/cpu/online").ok();
    }
    Some(listed)
}

fn parse_processors(list: &str) -> Option<Vec<u32>> {
    let mut processors = Vec::new();
    for range in list.trim().split(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        processors.extend(first.parse::<u32>().ok()?..=last.parse().ok()?);
    }
    Some(processors)
}

/// False where anything is not known.
fn was_uncontended(
    used: &BTreeSet<u32>,
    before: &TicksByProcessor,
    now: &TicksByProcessor,
    siblings: impl Fn(u32) -> Option<String>,
) -> bool {
    let both = |processor: u32| before.get(&processor).zip(now.get(&processor));
    let was_idle = |processor| both(processor).is_some_and(|(old, new)| old.busy == new.busy);
    let lost_nothing =
        |processor| both(processor).is_some_and(|(old, new)| old.stolen == new.stolen);
    let had_core_to_itself = |own: u32| {
        let Some(siblings) = siblings(own).as_deref().and_then(parse_processors) else {
            return false;
        };
        siblings
            .into_iter()
            .all(|sibling| sibling == own || was_idle(sibling))
    };
    // Counts that stand still are not real ones.
    let are_counts_real = used.iter().any(|&processor| !was_idle(processor));
    are_counts_real
        && used
            .iter()
            .all(|&processor| lost_nothing(processor) && had_core_to_itself(processor))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(counts: [(u64, u64); 3]) -> TicksByProcessor {
        (0..)
            .zip(counts.map(|(busy, stolen)| Ticks { busy, stolen }))
            .collect()
    }

    #[test]
    fn a_busy_sibling_stolen_time_or_anything_unknown_keeps_the_margin() {
        let before = ticks([(5, 1); 3]);
        for (siblings, sibling_busy, stolen, wanted) in [
            (Some("0\n"), 99, 1, true),
            (Some("0-1\n"), 5, 1, true),
            (Some("0,1\n"), 6, 1, false),
            (Some("0\n"), 5, 2, false),
            (Some("0,7\n"), 5, 1, false),
            (None, 5, 1, false),
        ] {
            let now = ticks([(105, stolen), (sibling_busy, 1), (99, 9)]);
            let found = was_uncontended(&[0].into(), &before, &now, |_| siblings.map(Into::into));
            assert_eq!(found, wanted, "{siblings:?}");
        }
    }
}
