//! The policy on Linux. Read `syscalls`, `brokered`, `files` and `container`; the others hold their terms.

pub mod brokered;
pub mod call;
pub mod container;
pub mod files;
pub mod groups;
pub mod path_calls;
pub mod rule;
pub mod syscalls;

use model::{Protection, Tier};

/// The protections to try, in order, given the highest Landlock ABI that works.
pub fn candidates(landlock_abi: Option<u32>) -> Vec<Protection> {
    let mut candidates = Vec::new();
    if landlock_abi.is_some() {
        for tier in [Tier::Landlock, Tier::LandlockUntraced, Tier::LandlockBlind] {
            candidates.push(Protection::by(tier, landlock_abi));
        }
    }
    for tier in [Tier::Launcher, Tier::LauncherUntraced] {
        candidates.push(Protection::by(tier, None));
    }
    candidates
}
