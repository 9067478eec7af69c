//! `grade --slurm` against a real one-node Slurm, which sees only its own loopback.

use crate::shards::outputs;
use crate::support::*;

#[test]
#[ignore = "slow"]
fn a_class_is_graded_by_a_job_array_that_survives_dead_tasks_and_interrupts() {
    if !is_root() || !have(&["slurmctld", "slurmd", "munged", "sbatch", "ip", "unshare"]) {
        return;
    }
    let mut lab = Lab::of_sums(2);
    for student in ["ada", "bob", "cy", "dee"] {
        lab.write(
            &format!("class/{student}.c"),
            format!("{SUM_C}// {student}"),
        );
    }
    lab.write("class/bob.c", c("sleep(4); puts(\"2\");"))
        .settings("")
        .write("scenario.sh", include_str!("slurm.sh"));
    lab.env.push(("AUTOGRADE", BINARY.to_owned()));
    let isolated = "--net --pid --fork --kill-child --mount-proc timeout 400 bash scenario.sh";
    lab.finish(lab.command_of("unshare".as_ref(), isolated))
        .exits(0);

    assert!(lab.read("interrupted.log").contains("was cancelled"));
    assert!(lab.read("died.log").contains("shard 2/3 did not finish"));
    assert!(lab.read("resumed.log").contains("1 task of 3"));
    lab.run("grade class --time-limit 10s --reports whole")
        .exits(0);
    assert_eq!(outputs(&lab, "reports"), outputs(&lab, "whole"));
}
