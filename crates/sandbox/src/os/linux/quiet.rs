//! Tells whether anything can have inflated a run's CPU time: a busy sibling thread, or the host.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::LazyLock;
use std::time::Duration;

use crate::Stop;
use crate::os::posix::tree::Tree;
use crate::os::table;

/// By processor, the ticks that it has been busy, and that the host has taken from it.
type Ticks = BTreeMap<u32, [u64; 2]>;

/// Only x86 says that it is not.
static IS_VIRTUAL: LazyLock<bool> = LazyLock::new(|| {
    let info = fs::read_to_string("/proc/cpuinfo");
    !cfg!(target_arch = "x86_64") || info.is_ok_and(|it| it.contains(" hypervisor"))
});

#[derive(Default)]
pub struct Quiet {
    at_start: Option<Ticks>,
    /// Those on which the run has been seen.
    processors: BTreeSet<u32>,
}

impl Quiet {
    /// Takes a sample, and stops a run that is past `limit` by its own doing.
    pub fn stop_at(&mut self, limit: Duration, cpu: Duration, tree: &mut Tree<'_>) {
        self.at_start.get_or_insert_with(ticks);
        self.processors
            .extend(tree.tasks.keys().copied().filter_map(table::processor));
        if cpu > limit && self.has_held() {
            tree.stop = Some(Stop::Cpu);
        }
    }

    fn has_held(&self) -> bool {
        let siblings = |processor| {
            let path =
                format!("/sys/devices/system/cpu/cpu{processor}/topology/thread_siblings_list");
            let listed = fs::read_to_string(path).ok()?;
            // A host may show two threads of one core as two cores, so any other may be the sibling.
            let is_hidden = !listed.contains([',', '-']) && *IS_VIRTUAL;
            match is_hidden {
                true => fs::read_to_string("/sys/devices/system/cpu/online").ok(),
                false => Some(listed),
            }
        };
        (self.at_start.as_ref())
            .is_some_and(|at_start| was_quiet(&self.processors, [at_start, &ticks()], siblings))
    }
}

fn ticks() -> Ticks {
    let text = fs::read_to_string("/proc/stat").unwrap_or_default();
    let processor = |line: &str| {
        let (number, rest) = line.strip_prefix("cpu")?.split_once(' ')?;
        let counts: Vec<u64> = rest.split(' ').map_while(|it| it.parse().ok()).collect();
        let &[user, nice, system, _idle, _waiting, irq, soft_irq, steal] = counts.first_chunk()?;
        Some((
            number.parse().ok()?,
            [user + nice + system + irq + soft_irq, steal],
        ))
    };
    text.lines().filter_map(processor).collect()
}

/// False where anything is not known. `siblings` gives a list like `0,4` or `0-1`.
fn was_quiet(
    used: &BTreeSet<u32>,
    [before, now]: [&Ticks; 2],
    siblings: impl Fn(u32) -> Option<String>,
) -> bool {
    let is_same = |processor: u32, kind: usize| {
        before
            .get(&processor)
            .zip(now.get(&processor))
            .is_some_and(|(a, b)| a[kind] == b[kind])
    };
    let has_core_to_itself = |own: u32| {
        let list = siblings(own)?;
        let mut ranges = list
            .trim()
            .split(',')
            .map(|it| it.split_once('-').unwrap_or((it, it)));
        ranges.try_fold(true, |is_so, (first, last)| {
            Some(
                is_so
                    && (first.parse().ok()?..=last.parse().ok()?)
                        .all(|it| it == own || is_same(it, 0)),
            )
        })
    };
    // Counts that stand still are not real ones.
    used.iter().any(|&it| !is_same(it, 0))
        && used
            .iter()
            .all(|&it| is_same(it, 1) && has_core_to_itself(it) == Some(true))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_busy_sibling_stolen_time_or_anything_unknown_keeps_the_margin() {
        let before = Ticks::from([(0, [5, 1]), (1, [5, 1]), (2, [5, 1])]);
        for (siblings, [sibling_busy, stolen], is_quiet) in [
            (Some("0\n"), [99, 1], true),
            (Some("0-1\n"), [5, 1], true),
            (Some("0,1\n"), [6, 1], false),
            (Some("0\n"), [5, 2], false),
            (Some("0,7\n"), [5, 1], false),
            (None, [5, 1], false),
        ] {
            let now = Ticks::from([(0, [105, stolen]), (1, [sibling_busy, 1]), (2, [99, 9])]);
            assert_eq!(
                was_quiet(&[0].into(), [&before, &now], |_| siblings.map(Into::into)),
                is_quiet,
                "{siblings:?}"
            );
        }
    }
}
