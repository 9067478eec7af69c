//! Go.

use model::names::{base_name, folder_of};
use model::text::pattern;
use model::{Cause, Obstacle};
use source::syntax::Outline;

use super::commands::Commands;
use super::definition::{
    CompilerFeatures, CrashMessages, DefaultCommands, Definition, FailureRules, FastPath, Probe,
    Runtime, SourceRules,
};
use super::fallback::{
    After, Diagnosis, Evidence, FOLDER, Fallback, Fix, FixKind, Release, Remedy, latest,
};
use super::prebuilt::{Prebuilt, PrebuiltUsage};
use super::project::{Arrangement, Project, Recipe, SourceFile};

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
        home_follows: Some(""),
        version: "version",
        install: "sudo apt install golang-go",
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
        shortcut: |language, _, _, _| compiled_packages(language),
        ..CompilerFeatures::DEFAULT
    },
    runtime: Runtime {
        is_managed: true,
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
    Ok(Recipe::wide_then_narrow(&[], &all, &[project.main]).into())
}

/// Spares each build from compiling the standard library, which Go has not shipped since 1.20.
fn compiled_packages(language: &Commands) -> FastPath {
    let imports = USUAL_PACKAGES.replace(' ', "\"\nimport _ \"");
    let prebuilt = Prebuilt {
        file: "main.go",
        text: format!("package main\nimport _ \"{imports}\"\nfunc main() {{}}\n"),
        command: language.build.clone(),
        usage: PrebuiltUsage::Copied(".cache/go-build"),
    };
    FastPath {
        prebuilt: Some(prebuilt),
        ..FastPath::default()
    }
}

/// `go mod init` names the student's release, which the code seldom needs.
const OLDER_MODULE: Fallback = Fallback {
    name: "an older Go than the one that go.mod names",
    after: After::FailedBuild,
    evidence: |evidence| {
        evidence.says(pattern!(
            r"invalid go version|requires go >=|unknown directive: toolchain"
        ))
    },
    remedy: Remedy::Made(older_module),
    trust: FixKind::OlderRelease,
};

fn older_module(evidence: &Evidence<'_>) -> Option<Fix> {
    let file = evidence.files.iter().find(|file| file.name == "go.mod")?;
    let (text, (major, minor)) = (file.text().ok()?, (evidence.release)());
    let text = pattern!(r"(?m)^(?:go|toolchain) .*").replace_all(&text, "");
    let other = format!("{FOLDER}/go.mod");
    let fix = Fix::of_flags(&format!("-modfile={other}"));
    Some(fix.with_file(other, format!("{text}\ngo {major}.{minor}\n")))
}

fn diagnose(evidence: &Evidence<'_>) -> Diagnosis {
    let name = base_name(evidence.main);
    if !evidence.is_suite && (name.starts_with(['_', '.']) || name.ends_with("_test.go")) {
        let reason = format!("Go builds no program from a file named like {name}");
        return Diagnosis::Doubtful(Cause::Build, reason);
    }
    match pattern!(r"(?:provides package|go\.sum entry for.* package) ([\w./-]{1,80})")
        .captures(evidence.output)
    {
        Some(it) => Diagnosis::Doubtful(
            Cause::NotInstalled,
            format!("it imports {}, which a build cannot download", &it[1]),
        ),
        None => Diagnosis::Mistake,
    }
}

fn release_needed(evidence: &Evidence<'_>) -> Option<Release> {
    let features = [
        ((1, 18), pattern!(r"undefined: (?:any|strings\.Cut)\b")),
        (
            (1, 20),
            pattern!(r"undefined: (?:errors\.Join|strings\.Cut(?:Pre|Suf)fix)\b"),
        ),
        (
            (1, 21),
            pattern!(r"package (?:slices|maps|cmp|log/slog) is not in"),
        ),
        (
            (1, 22),
            pattern!(
                r"cannot range over .*\bint\d*\b(?: constant)?\)|package math/rand/v2 is not in|undefined: slices\.Concat"
            ),
        ),
        (
            (1, 23),
            pattern!(
                r"package (?:iter|unique) is not in|cannot range over .*func\(|undefined: (?:slices\.(?:Sorted|Collect|Values)|maps\.(?:Keys|Values))"
            ),
        ),
        (
            (1, 24),
            pattern!(r"undefined: strings\.(?:Lines|SplitSeq|FieldsSeq)"),
        ),
    ];
    let misses_call = |name: &&str| {
        evidence.output.contains(&format!("undefined: {name}\n"))
            && evidence.has_tokens(&format!("{name} ("))
    };
    // Since 1.22, each turn of a loop has variables of its own.
    let asks_for_them = |file: &SourceFile| {
        file.name == "go.mod"
            && file
                .text()
                .is_ok_and(|it| pattern!(r"(?m)^go 1\.(?:2[2-9]|[3-9]\d)").is_match(&it))
    };
    let keeps_them = evidence.run.is_some()
        && evidence.files.iter().any(asks_for_them)
        && ["go func ( )", "defer func ( )", ", &", ", func ("]
            .iter()
            .any(|tokens| evidence.has_tokens(tokens));
    latest(features, evidence.output)
        .max(
            ["min", "max", "clear"]
                .iter()
                .any(misses_call)
                .then_some((1, 21)),
        )
        .max(keeps_them.then_some((1, 22)))
}
