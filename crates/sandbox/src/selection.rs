//! Finds the strongest protection that works on this machine, by trying to get out of it.

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Error, Result, bail, ensure};
use model::Bytes;
use model::log::OrLog;
use tracing::{debug, info};

use super::probe::{DONE, PROBE_ARGUMENT};
use super::{Bounds, Denial, Job, Launcher, Sandbox, no_input, os};

const CONTAINER_REQUIREMENTS: &str = if cfg!(target_os = "linux") {
    "It takes Linux 5.12, ptrace, and user namespaces without root. Start Docker with \
     `--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt \
     systempaths=unconfined`. On Ubuntu, set kernel.apparmor_restrict_unprivileged_userns to 0; \
     elsewhere, check user.max_user_namespaces. Or grade in a virtual machine"
} else {
    "Grade on Linux, or in a virtual machine that runs it"
};

/// How the probe is run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Probe {
    /// Perhaps in the launcher's own memory.
    Quick,
    AsProgram,
    InContainer,
}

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
        let outcome = self.container_trial.get_or_init(|| {
            self.try_container().map_err(|error| {
                let cause = format!("{error:#}").replace("the sandbox failed: ", "");
                format!("this machine cannot run a container ({cause}). {CONTAINER_REQUIREMENTS}")
            })
        });
        outcome.clone().map_err(Error::msg)
    }

    fn try_container(&self) -> Result<()> {
        let outside = self.new_folder()?;
        fs::write(outside.join("private"), "")?;
        let mut launcher = self.launcher()?;
        let ways = run_probe(&mut launcher, &outside, Probe::InContainer)?;
        ensure!(ways.is_empty(), "a program could {}", ways.join(" and "));
        *self.spare.lock() = Some(launcher);
        Ok(())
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
    let quick = run_probe(launcher, outside, Probe::Quick).or_log("run the quick probe");
    match quick {
        Some(ways) if ways.is_empty() => Ok(ways),
        _ => run_probe(launcher, outside, Probe::AsProgram),
    }
}

fn run_probe(launcher: &mut Launcher, outside: &Path, probe: Probe) -> Result<Vec<String>> {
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
    job.may_probe_in_place = probe == Probe::Quick;
    job.is_in_container = probe == Probe::InContainer;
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
