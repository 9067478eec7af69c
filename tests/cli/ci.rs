//! The GitHub Action and the examples of CI. Their shell steps run here as a runner would run them.

use std::env::consts::ARCH;
use std::fs;

use serde_json::{Value, json};

use crate::support::{BINARY, Lab, Outcome, SUM_C, have};

fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

fn action() -> Value {
    yaml(include_str!("../../action.yml"))
}

#[test]
fn the_action_and_the_workflows_pass_actionlint() {
    if !have(&["actionlint", "shellcheck"]) {
        return;
    }
    // It checks a workflow's use of an action, but not the action's steps, so those become a workflow.
    let action = action();
    let steps = json!({
        "on": { "workflow_dispatch": { "inputs": action["inputs"] } },
        "jobs": { "it": { "runs-on": "ubuntu-latest", "steps": action["runs"]["steps"] } },
    });
    let release = include_str!("../../.github/workflows/release.yml");
    let lab = Lab::empty();
    lab.write(".git/HEAD", "")
        .write("action.yml", include_str!("../../action.yml"))
        .write(".github/workflows/steps.yml", steps.to_string())
        .write(
            ".github/workflows/test.yml",
            include_str!("../../.github/workflows/test.yml"),
        )
        .write(
            ".github/workflows/example.yml",
            include_str!("../../examples/ci/github.yml"),
        );
    let lint = |release: &str| {
        lab.write(".github/workflows/release.yml", release);
        lab.finish(lab.command_of("actionlint".as_ref(), ""))
    };
    lint(release).exits(0);
    lint(&release.replace("submission:", "work:"))
        .exits(1)
        .says("\"work\" is not defined");
}

/// Runs the action's shell steps up to the first that fails.
fn run_action(lab: &Lab, inputs: &[(&str, &str)]) -> Outcome {
    let (action, temp) = (action(), lab.top().join("tmp"));
    let value_of = |expression: &str| {
        let name = expression
            .strip_prefix("${{ inputs.")?
            .strip_suffix(" }}")?;
        let given = inputs.iter().find(|it| it.0 == name).map(|it| it.1);
        given.or(action["inputs"][name]["default"].as_str())
    };
    fs::write(temp.join("path"), "").unwrap();
    let mut last = None;
    for step in action["runs"]["steps"].as_array().unwrap() {
        let Some(script) = step["run"].as_str() else {
            continue;
        };
        let added = fs::read_to_string(temp.join("path")).unwrap();
        let mut shell = lab.command_of("bash".as_ref(), "--noprofile --norc -eo pipefail -c");
        shell
            .arg(script)
            .env("PATH", format!("{}/usr/bin:/bin", added.replace('\n', ":")))
            .envs([("GITHUB_ACTIONS", "true"), ("RUNNER_OS", "Linux")])
            .env("RUNNER_TEMP", &temp)
            .env("GITHUB_PATH", temp.join("path"))
            .env("GITHUB_STEP_SUMMARY", lab.path("summary.md"));
        for (name, expression) in step["env"].as_object().unwrap() {
            shell.env(
                name,
                value_of(expression.as_str().unwrap()).unwrap_or_default(),
            );
        }
        if last.insert(lab.finish(shell)).status != 0 {
            break;
        }
    }
    last.unwrap()
}

#[test]
#[ignore = "slow"]
fn the_action_fetches_checks_and_judges() {
    if !have(&["curl", "shasum"]) {
        return;
    }
    let lab = Lab::of_sums(2);
    let name = format!("autograde-{ARCH}-linux");
    lab.write(&format!("../release/{name}"), fs::read(BINARY).unwrap());
    let sums = "-c 'cd ../release && sha256sum autograde* >SHA256SUMS'";
    lab.finish(lab.command_of("sh".as_ref(), sums)).exits(0);
    let url = format!("file://{}/release", lab.top().display());
    let release = ("release", url.as_str());

    lab.write("my work/main.c", SUM_C);
    run_action(&lab, &[release]).gives("AC AC");
    assert!(lab.read("summary.md").contains("2 / 2"));
    assert!(lab.top().join("tmp/autograde-cache/autograde").is_dir());
    lab.write("my work/main.c", "int main(void) { return x; }");
    let flags = ("flags", "--filter '2*' --time-limit \"1 s\"");
    run_action(&lab, &[release, ("submission", "my work"), flags])
        .gives("CE")
        .says("::error file=my work/main.c");

    lab.write(&format!("../release/{name}"), "#!/bin/sh\n");
    run_action(&lab, &[release]).exits(1).says("FAILED");
    run_action(&lab, &[("release", &format!("{url}/none"))])
        .exits(2)
        .says("::error::Cannot get");
}

#[test]
fn the_examples_compile_nothing_and_keep_their_cache_after_a_failure() {
    let github = include_str!("../../examples/ci/github.yml");
    let gitlab = include_str!("../../examples/ci/gitlab.yml");
    assert!(!github.contains("cargo") && !gitlab.contains("cargo"));
    assert_eq!(yaml(gitlab)["autograde"]["cache"]["when"], "always");
    for steps in [
        &yaml(github)["jobs"]["judge"]["steps"],
        &action()["runs"]["steps"],
    ] {
        let mut steps = steps.as_array().unwrap().iter();
        let save = steps
            .find(|it| it["uses"] == "actions/cache/save@v4")
            .unwrap();
        assert!(save["if"].as_str().unwrap().contains("!cancelled()"));
    }
}
