//! An assignment on a fake sandbox, in which a case's input says how the program behaves on it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use model::Bytes;
use parking_lot::Mutex;
use sandbox::{Denial, DenialKind, Ending, Facts, Job, Sandbox, Stop, fake};

use super::Judge;
use crate::assignment::{Assignment, Needs, Overrides};
use crate::toolchain::{BuildOptions, Tools};

pub struct FakeCourse {
    folder: tempfile::TempDir,
    pub assignment: Assignment,
    pub sandbox: Sandbox,
    /// The input of each run so far.
    runs: Arc<Mutex<Vec<String>>>,
}

impl FakeCourse {
    /// Each case is a name and an input. The limits are 1 s and 32 MB, and the answer is `ok`.
    pub fn new(settings: &str, cases: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        };
        let limits = "time_limit = 1\nmemory_limit = '32MB'";
        write("autograde.toml", &format!("{limits}\n{settings}"));
        write("program", "#!/bin/sh\n");
        for (name, input) in cases {
            write(&format!("testcases/{name}.in"), input);
            write(&format!("expected/{name}.out"), "ok\n");
        }
        let assignment = Assignment::load(
            folder.path(),
            &Overrides::default(),
            Needs::CasesAndExpected,
        )
        .unwrap();
        let runs = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&runs);
        let sandbox = fake::sandbox(move |job, [stdin, stdout, stderr]| {
            let input = io::read_to_string(stdin).unwrap();
            log.lock()
                .extend((!job.is_on_terminal).then(|| input.clone()));
            act(&input, job, stdout, stderr)
        });
        Self {
            folder,
            assignment,
            sandbox,
            runs,
        }
    }

    pub fn program(&self) -> PathBuf {
        self.folder.path().join("program")
    }

    /// The inputs that were run since the last call.
    pub fn runs(&self) -> Vec<String> {
        std::mem::take(&mut self.runs.lock())
    }

    pub fn with_judge<T>(&self, work: impl FnOnce(&Judge<'_>) -> T) -> T {
        let tools = Tools::new(&self.sandbox, &self.assignment, BuildOptions::default()).unwrap();
        work(&Judge::new(&self.assignment, &self.sandbox, &tools))
    }
}

/// The input is a list of deeds, separated by commas.
fn act(input: &str, job: &Job, mut stdout: File, mut stderr: File) -> Result<Facts, String> {
    let mut facts = Facts::of(Ending::Exited(0));
    let is_alone = job.bounds.cpu == Duration::from_secs(1);
    for deed in input.split(", ") {
        let (verb, rest) = deed.split_once(' ').unwrap_or((deed, ""));
        let number = rest.parse::<u64>().unwrap_or(0);
        match verb {
            "print" => writeln!(stdout, "{rest}").unwrap(),
            "complain" => writeln!(stderr, "\n{rest}").unwrap(),
            "exit" => facts.ending = Ending::Exited(number as u8),
            "crash" => facts.ending = Ending::SEGFAULT,
            "vanish" => facts.ending = Ending::NOT_FOUND,
            "compute" => facts.usage.cpu = Duration::from_millis(number),
            "share" if !is_alone => facts.usage.cpu *= 2,
            "hold" => facts.usage.memory = Bytes::mib(number),
            "wait" => facts.stop = Some(Stop::Wall),
            "flood" => facts.stop = Some(Stop::Disk),
            "starve" => facts.stop = Some(Stop::Starved),
            "kill" => {
                (facts.ending, facts.machine_limit) =
                    (Ending::KILLED, Some("killed from outside".into()))
            }
            "fill" => facts.machine_limit = Some("the disk is full".into()),
            "open" | "pry" => facts.denied.push(Denial {
                call: "openat".into(),
                target: rest.into(),
                kind: match verb {
                    "pry" => DenialKind::Trespass,
                    _ => DenialKind::Reading,
                },
            }),
            "buffer" if job.is_on_terminal => writeln!(stdout, "{rest}").unwrap(),
            "break" => return Err("it broke".to_owned()),
            _ => {}
        }
    }
    if facts.usage.cpu > job.bounds.cpu {
        facts.stop.get_or_insert(Stop::Cpu);
    }
    Ok(facts)
}
