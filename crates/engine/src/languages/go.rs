//! Go.

use model::names::{base_name, folder_of};
use model::text::pattern;
use model::{Cause, Obstacle};
use rustix::process::Signal;
use source::syntax::Outline;

use super::arrangement::{Arrangement, Recipe};
use super::commands::Commands;
use super::definition::{
    CompilerFeatures, CrashMessages, DefaultCommands, Definition, FailureRules, FastPath, Probe,
    Runtime, SourceRules,
};
use super::evidence::{Diagnosis, Evidence, Release};
use super::fallback::{After, Fallback, Remedy};
use super::fix::{FIX_FOLDER, Fix, FixKind};
use super::prebuilt::{Artifact, Prebuilt, PrebuiltUsage};
use super::project::Project;

pub(super) const USUAL_PACKAGES: &str = "bufio bytes container/heap container/list fmt io log math math/big math/bits os sort strconv strings";

pub const GO: Definition = Definition {
    name: "go",
    endings: "go",
    commands: DefaultCommands {
        build: "go build {flags} -o {output} {sources}",
        // On two threads of a busy machine, the collector falls behind and passes its limit.
        env: "GOMEMLIMIT={memory_mb}MiB GOMAXPROCS=1 CGO_ENABLED=0 GOPROXY=off GOTOOLCHAIN=local GOFLAGS=-buildvcs=false",
        ..DefaultCommands::DEFAULT
    },
    probe: Probe {
        arguments: "env GOROOT",
        home_marker: Some(""),
        version: "version",
        apt_package: Some("golang-go"),
        ..Probe::NONE
    },
    self_test: Some(include_str!("self_test/main.go")),
    sources: SourceRules {
        family: "go",
        outline: |_, text| Outline::of_functions(text, "func"),
        arrange,
        ..SourceRules::DEFAULT
    },
    compiler: CompilerFeatures {
        fast_path: |language, _, _, _| compiled_packages(language),
        ..CompilerFeatures::DEFAULT
    },
    runtime: Runtime {
        is_managed: true,
        stack_signals: &[Signal::QUIT],
        crash_messages: CrashMessages {
            out_of_memory: &["runtime: out of memory", "runtime: cannot allocate memory"],
            out_of_stack: &["goroutine stack exceeds"],
            uncaught: &["goroutine "],
            ..CrashMessages::NONE
        },
        ..Runtime::DEFAULT
    },
    failures: FailureRules {
        fallbacks: &[OLDER_MODULE],
        diagnose,
        release_needed,
        ..FailureRules::DEFAULT
    },
    ..Definition::PLAIN
};

/// The files of the main file's folder.
fn arrange(project: &Project<'_>) -> Result<Arrangement, Obstacle> {
    let all = project.units_that(|unit| {
        folder_of(unit.name()) == folder_of(project.main.name())
            && !unit.name().ends_with("_test.go")
            && project.can_link(unit)
    });
    Ok(Arrangement::new(Recipe::wide_then_narrow(
        &[],
        &all,
        &[project.main],
    )))
}

/// Spares each build from compiling the standard library, which Go has not shipped since 1.20.
fn compiled_packages(language: &Commands) -> FastPath {
    let text = format!(
        "package main\n{}func main() {{}}\n",
        import_lines(USUAL_PACKAGES)
    );
    FastPath {
        prebuilt: Some(build_cache_of("main.go", text, language)),
        ..FastPath::default()
    }
}

/// Go's own cache, as it is after a build of one file.
pub(super) fn build_cache_of(file: &'static str, text: String, language: &Commands) -> Prebuilt {
    Prebuilt {
        artifact: Artifact {
            file,
            text,
            command: language.build.clone(),
            kept_folder: ".cache/go-build",
        },
        usage: PrebuiltUsage::CopiedFolder,
    }
}

pub(super) fn import_lines(packages: &str) -> String {
    packages
        .split(' ')
        .map(|package| format!("import _ \"{package}\"\n"))
        .collect()
}

/// `go mod init` names the student's release, which the code seldom needs.
const OLDER_MODULE: Fallback = Fallback {
    name: "an older Go than the one that go.mod names",
    after: After::FailedBuild,
    when: "go.mod names a later release",
    applies: |evidence| {
        evidence.says(pattern!(
            r"invalid go version|requires go >=|unknown directive: toolchain"
        ))
    },
    remedy: Remedy::Custom(older_module),
    kind: FixKind::OlderRelease,
};

fn older_module(evidence: &Evidence<'_>) -> Option<Fix> {
    let file = evidence.files.iter().find(|file| file.name == "go.mod")?;
    let text = file.text().ok()?;
    let text = pattern!(r"(?m)^(?:go|toolchain) .*").replace_all(&text, "");
    let other = format!("{FIX_FOLDER}/go.mod");
    let fix = Fix::of_flags(&format!("-modfile={other}"));
    Some(fix.with_file(other, format!("{text}\ngo {}\n", evidence.release())))
}

fn diagnose(evidence: &Evidence<'_>) -> Diagnosis {
    let name = base_name(evidence.main);
    if !evidence.is_suite && (name.starts_with(['_', '.']) || name.ends_with("_test.go")) {
        let reason = format!("Go builds no program from a file named like {name}");
        return Diagnosis::Doubtful(Cause::Build, reason);
    }
    let missing = pattern!(r"(?:provides package|go\.sum entry for.* package) ([\w./-]{1,80})");
    if let Some(found) = missing.captures(evidence.output) {
        let reason = format!("it imports {}, which a build cannot download", &found[1]);
        return Diagnosis::Doubtful(Cause::NotInstalled, reason);
    }
    Diagnosis::Mistake
}

fn release_needed(evidence: &Evidence<'_>) -> Option<Release> {
    let features = [
        (
            Release::new(1, 18),
            pattern!(r"undefined: (?:any|strings\.Cut)\b"),
        ),
        (
            Release::new(1, 20),
            pattern!(r"undefined: (?:errors\.Join|strings\.Cut(?:Pre|Suf)fix)\b"),
        ),
        (
            Release::new(1, 21),
            pattern!(r"package (?:slices|maps|cmp|log/slog) is not in"),
        ),
        (
            Release::new(1, 22),
            pattern!(
                r"cannot range over .*\bint\d*\b(?: constant)?\)|package math/rand/v2 is not in|undefined: slices\.Concat"
            ),
        ),
        (
            Release::new(1, 23),
            pattern!(
                r"package (?:iter|unique) is not in|cannot range over .*func\(|undefined: (?:slices\.(?:Sorted|Collect|Values)|maps\.(?:Keys|Values))"
            ),
        ),
        (
            Release::new(1, 24),
            pattern!(r"undefined: strings\.(?:Lines|SplitSeq|FieldsSeq)"),
        ),
    ];
    let misses_call = |name: &&str| {
        evidence.output.contains(&format!("undefined: {name}\n"))
            && evidence.has_tokens(&format!("{name} ("))
    };
    let mut needed = Release::latest_matching(evidence.output, &features);
    if ["min", "max", "clear"].iter().any(misses_call) {
        needed = needed.max(Some(Release::new(1, 21)));
    }
    if evidence.run.is_some() && may_keep_loop_variables(evidence) {
        needed = needed.max(Some(Release::new(1, 22)));
    }
    needed
}

/// Since 1.22, each turn of a loop has variables of its own, which a closure or pointer can keep.
fn may_keep_loop_variables(evidence: &Evidence<'_>) -> bool {
    let new_release = pattern!(r"(?m)^go 1\.(?:2[2-9]|[3-9]\d)");
    let manifest = evidence.files.iter().find(|file| file.name == "go.mod");
    manifest.is_some_and(|file| file.text().is_ok_and(|text| new_release.is_match(&text)))
        && evidence.has_any_tokens(&["go func ( )", "defer func ( )", ", &", ", func ("])
}
