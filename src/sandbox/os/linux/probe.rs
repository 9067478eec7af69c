//! What this kernel can protect.

use std::env;

use anyhow::{Context, Result, bail};

use super::landlock;
use crate::model::Protection;

/// Asks the kernel for no more than this Landlock ABI, to try what an older one does.
const ABI_VARIABLE: &str = "AUTOGRADE_LANDLOCK_ABI";

/// The protection that this machine gives, or why it gives none.
pub fn protection(sandbox: bool) -> Result<Protection> {
    if !sandbox {
        return Ok(Protection {
            sandbox,
            landlock_abi: None,
        });
    }
    let most = match env::var(ABI_VARIABLE) {
        Ok(text) => text
            .parse()
            .with_context(|| format!("{ABI_VARIABLE} must be a number"))?,
        Err(_) => u32::MAX,
    };
    let reason = match landlock::abi().map(|abi| abi.min(most)) {
        Ok(0) => format!("{ABI_VARIABLE} is 0"),
        Ok(abi) => {
            return Ok(Protection {
                sandbox,
                landlock_abi: Some(abi),
            });
        }
        Err(rustix::io::Errno::OPNOTSUPP) => "it is not in the kernel's `lsm=` list".to_owned(),
        Err(error) => format!("it needs Linux 5.13, and a container that allows it: {error}"),
    };
    bail!(
        "programs cannot be confined, as Landlock is not available ({reason}). \
         To run programs that you trust without it, pass `--sandbox off`"
    )
}

/// What is protected and by which means.
pub fn protections(protection: Protection) -> [(&'static str, String); 5] {
    let abi = protection.landlock_abi.unwrap_or(0);
    let signals = if abi >= landlock::FIRST_ABI_WITH_SIGNALS {
        "Landlock"
    } else {
        "seccomp"
    };
    [
        (
            "files",
            format!(
                "Landlock ABI {abi}: reads the system and its own files, writes only in its folder"
            ),
        ),
        ("network", "seccomp: no sockets".to_owned()),
        ("signals", format!("{signals}: only to its own processes")),
        (
            "processes",
            "ptrace: counted, and none outlives its case".to_owned(),
        ),
        ("privileges", "no capabilities, and no new ones".to_owned()),
    ]
}
