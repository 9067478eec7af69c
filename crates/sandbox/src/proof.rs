//! Finds the strongest protection that works on this machine, by trying to get out of it.

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Result, bail, ensure};
use model::{Bytes, Protection};

use super::trial::{DONE, PROBE_ARGUMENT};
use super::{Bounds, Job, Launcher, Sandbox, no_input, os};

impl Sandbox {
    /// `secrets` are canonical paths to cut out of any readable folder that they lie in.
    pub fn new(is_confined: bool, secrets: Vec<PathBuf>) -> Result<Self> {
        let mut sandbox = Self::unconfined(secrets)?;
        if is_confined {
            sandbox.confine()?;
        }
        Ok(sandbox)
    }

    fn confine(&mut self) -> Result<()> {
        let (outside, mut reasons) = (self.new_folder()?, Vec::new());
        fs::write(outside.join("private"), "")?;
        for protection in os::candidates()? {
            self.setup.protection = protection;
            let mut launcher = self.launcher()?;
            let mut trial = |is_quick| ways_out(&mut launcher, protection, &outside, is_quick);
            // A quick one runs in the launcher's own memory, so only a real program's failure counts.
            let quick = trial(true).ok().filter(Vec::is_empty);
            match quick.map_or_else(|| trial(false), Ok) {
                Ok(ways) if ways.is_empty() => {
                    *self.spare.get_mut() = Some(launcher);
                    return Ok(());
                }
                Ok(ways) => bail!(
                    "a program could {} with the {protection}, so nothing is judged. \
                     Grade on another machine, or in a virtual one",
                    ways.join(" and ")
                ),
                Err(error) => reasons.push(
                    error
                        .root_cause()
                        .to_string()
                        .replace("the sandbox failed: ", ""),
                ),
            }
        }
        reasons.sort();
        reasons.dedup();
        bail!(
            "programs cannot be confined on this machine ({}), so nothing is judged. {}. \
             Only for programs of your own, `--sandbox off` lets them read and change all that you can",
            reasons.join("; "),
            os::NEEDS
        )
    }
}

/// Fails where the protection cannot be had.
fn ways_out(
    launcher: &mut Launcher,
    protection: Protection,
    outside: &Path,
    is_quick: bool,
) -> Result<Vec<String>> {
    // A machine with no loopback has no network to reach.
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).ok();
    let port = (listener.as_ref()).and_then(|it| Some(it.local_addr().ok()?.port().to_string()));
    let executable = env::current_exe()?;
    let argv = vec![
        executable.clone().into(),
        PROBE_ARGUMENT.into(),
        outside.join("private").into(),
        outside.join("new").into(),
        port.unwrap_or_default().into(),
    ];
    let bounds = Bounds::new(Duration::from_secs(20), Bytes::mib(512), Bytes::mib(1));
    let mut job = Job::new(argv, launcher.folder(), bounds);
    job.read.push(executable);
    job.is_trial = is_quick;
    let mut output = Vec::new();
    let facts = launcher.run(&job, no_input()?, &mut output)?.facts;
    launcher.empty_folder()?;
    let mut ways = Vec::from_iter(String::from_utf8_lossy(&output).lines().map(str::to_owned));
    let is_done = ways.pop_if(|it| it == DONE).is_some();
    if ways.is_empty() {
        ensure!(is_done, "a trial program {}", facts.describe(&bounds));
        let is_seen = facts.denied.iter().any(|it| it.is_trespass());
        let may_be_unseen = protection.tier.is_some_and(|it| it.denies_unseen());
        ensure!(
            is_seen || may_be_unseen,
            "a program's memory cannot be read"
        );
    }
    Ok(ways)
}
