//! What an attempt at a proof gives.

#[cfg_attr(
    not(target_arch = "x86_64"),
    allow(dead_code, reason = "there are no proofs")
)]
pub enum Proof {
    /// With the addresses of the cycle's instructions in the program's own file.
    Endless(Vec<u64>),
    NotFound,
    /// The thread has an event that is not a step's, and is not to be resumed.
    Disturbed,
}
