//! Finds the strongest protection that works on this machine, by trying to get out of it.

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Result, bail, ensure};
use model::Bytes;
use model::log::OrLog;
use tracing::{debug, info};

use super::probe::{DONE, PROBE_ARGUMENT};
use super::{Bounds, Denial, Job, Launcher, Sandbox, no_input, os};

impl Sandbox {
    /// `secrets` are canonical paths to cut out of any readable folder that they lie in.
    pub fn new(is_confined: bool, secrets: Vec<PathBuf>) -> Result<Self> {
        let mut sandbox = Self::unconfined(secrets)?;
        if is_confined {
            sandbox.confine()?;
        }
        info!(protection = %sandbox.protection(), scratch = %sandbox.scratch().display(), "the sandbox is ready");
        Ok(sandbox)
    }

    /// Fails with the cause and the fix where a job cannot have a container.
    pub fn check_containers(&self) -> Result<()> {
        bail!("containers are not built yet")
    }

    fn confine(&mut self) -> Result<()> {
        let outside = self.new_folder()?;
        let mut reasons = Vec::new();
        fs::write(outside.join("private"), "")?;
        for protection in os::candidates()? {
            self.setup.protection = protection;
            let mut launcher = self.launcher()?;
            match ways_out(&mut launcher, &outside) {
                Ok(ways) if ways.is_empty() => {
                    *self.spare.get_mut() = Some(launcher);
                    return Ok(());
                }
                Ok(ways) => bail!(
                    "a program could {} with the {protection}, so nothing is judged. \
                     Grade on another machine, or in a virtual one",
                    ways.join(" and ")
                ),
                Err(error) => {
                    debug!("cannot use the {protection}: {error:#}");
                    let reason = error.root_cause().to_string();
                    reasons.push(reason.replace("the sandbox failed: ", ""));
                }
            }
        }
        reasons.sort();
        reasons.dedup();
        bail!(
            "programs cannot be confined on this machine ({}), so nothing is judged. {}. \
             Only for programs of your own, `--sandbox off` lets them read and change all that you can",
            reasons.join("; "),
            os::REQUIREMENTS
        )
    }
}

/// Fails where the protection cannot be had.
fn ways_out(launcher: &mut Launcher, outside: &Path) -> Result<Vec<String>> {
    // This probe may run in the launcher's own memory, so only a real program's failure counts.
    let quick = run_probe(launcher, outside, true).or_log("run the quick probe");
    match quick {
        Some(ways) if ways.is_empty() => Ok(ways),
        _ => run_probe(launcher, outside, false),
    }
}

fn run_probe(
    launcher: &mut Launcher,
    outside: &Path,
    may_run_in_place: bool,
) -> Result<Vec<String>> {
    // A machine with no loopback has no network to reach.
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).or_log("listen on the loopback");
    let address = listener
        .as_ref()
        .and_then(|listener| listener.local_addr().ok());
    let port = address.map(|address| address.port().to_string());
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
    job.may_probe_in_place = may_run_in_place;
    let mut output = Vec::new();
    let facts = launcher.run(&job, no_input()?, &mut output)?.facts;
    launcher.empty_folder()?;
    let mut ways = Vec::from_iter(String::from_utf8_lossy(&output).lines().map(str::to_owned));
    let is_done = ways.pop_if(|line| line == DONE).is_some();
    if ways.is_empty() {
        ensure!(is_done, "a trial program {}", facts.describe(&bounds));
        let is_seen = facts.denied.iter().any(Denial::is_trespass);
        ensure!(
            is_seen || launcher.denies_unseen,
            "a program's memory cannot be read"
        );
    }
    Ok(ways)
}
