//! C#, on the .NET SDK. Its compiler is called directly, as `dotnet build` takes ten times as long.

use std::path::{Path, PathBuf};

use model::text::{natural_order, pattern};
use model::{Cause, Obstacle};
use source::syntax::{EntryPoint, Outline, tokens};

use super::code::{Code, Edit};
use super::commands::Placeholders;
use super::definition::{
    CrashMessages, DefaultCommands, Definition, FailureRules, Probe, Runtime, SourceRules,
};
use super::fallback::{After, Diagnosis, Evidence, FOLDER, Fallback, FixKind, Remedy};
use super::project::{Arrangement, Project, Recipe};

/// What the SDK gives every project. An older one may clash with them, and is built without.
const USINGS: (&str, &str) = (
    ".usings.cs",
    "global using System; global using System.Collections.Generic; global using System.IO; \
     global using System.Linq; global using System.Threading; global using System.Threading.Tasks;",
);
const RUNTIME: (&str, &str) = (
    ".build/program.runtimeconfig.json",
    r#"{"runtimeOptions": {"rollForward": "LatestMajor",
        "framework": {"name": "Microsoft.NETCore.App", "version": "7.0.0"}}}"#,
);
const REFERENCES: (&str, &str) = (".references", "{references}");
const KEYS: &str = "static class KeysFromInput {
    public static void Pause(bool intercept = false) {}
    public static System.ConsoleKeyInfo ReadKey(bool intercept = false) {
        int read = System.Console.Read();
        char key = read < 0 || read == 10 ? (char)13 : (char)read;
        return new System.ConsoleKeyInfo(key, (System.ConsoleKey)(char.ToUpper(key) & 255), false, false, false);
    }
}";
const SELF_TEST: &str = r#"var kept = new object[1000];
for (int i = 0; i < 200000; i++) kept[i % 1000] = new byte[200];
Console.WriteLine($"{Console.ReadLine().Split(' ').OrderBy(word => word).First()}");"#;

pub const CSHARP: Definition = Definition {
    name: "csharp",
    endings: "cs",
    commands: DefaultCommands {
        flags: "-optimize -unsafe",
        build: "dotnet {csc} -nologo -noconfig -debug:embedded @.references {flags} -out:{output}.dll {sources}",
        run: "dotnet {output}.dll",
        // The runtime's sockets and its second mapping of code are denied in the sandbox, and
        // its default collector crashes in a small heap.
        env: "DOTNET_EnableDiagnostics=0 DOTNET_EnableWriteXorExecute=0 DOTNET_GCName=libclrgc.so DOTNET_gcServer=0 DOTNET_gcConcurrent=0 DOTNET_GCgen0size=400000 DOTNET_GCHeapHardLimit={heap_hex} DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1",
        is_replaceable: true,
    },
    probe: Probe {
        arguments: "--list-sdks",
        install: "sudo apt install dotnet-sdk-8.0",
        survey,
        ..Probe::NONE
    },
    self_test: Some(SELF_TEST),
    sources: SourceRules {
        family: "csharp",
        outline,
        arrange,
        ..SourceRules::DEFAULT
    },
    runtime: Runtime {
        is_managed: true,
        crash_messages: CrashMessages {
            out_of_memory: &["System.OutOfMemoryException", "Out of memory."],
            out_of_stack: &["Stack overflow."],
            uncaught: &["Unhandled exception."],
            ..CrashMessages::NONE
        },
        ..Runtime::DEFAULT
    },
    failures: FailureRules {
        diagnostic: Some(|| {
            pattern!(r"(?m)^(?<file>[^(\n]+)\((?<line>\d+),\d+\): error (?<message>.+)")
        }),
        fallbacks: &[KEYS_FROM_INPUT],
        diagnose,
        ..FailureRules::DEFAULT
    },
    ..Definition::PLAIN
};

/// The newest SDK is on the last line, like `8.0.100 [/usr/lib/dotnet/sdk]`.
fn survey(answer: &str) -> Option<(Vec<PathBuf>, Placeholders)> {
    let (version, sdks) = answer.trim_end().lines().last()?.split_once(" [")?;
    let home = Path::new(sdks.strip_suffix(']')?).parent()?;
    let inside = |folder: &Path| {
        let paths = folder.read_dir().into_iter().flatten().flatten();
        paths.map(|entry| entry.path().display().to_string())
    };
    let runtimes = inside(&home.join("shared/Microsoft.NETCore.App"));
    let libraries = inside(runtimes.max_by(|a, b| natural_order(a, b))?.as_ref());
    let references = libraries.filter(|it| it.ends_with(".dll") && !it.ends_with(".Native.dll"));
    let csc = format!("{}/sdk/{version}/Roslyn/bincore/csc.dll", home.display());
    let values = vec![
        ("csc", vec![csc]),
        (
            "references",
            references.map(|it| format!("-r:\"{it}\"")).collect(),
        ),
    ];
    Some((vec![home.to_owned()], values))
}

fn outline(_: &str, text: &str) -> Outline {
    let mut outline = Outline::of_types(text, |kind, name| name == "Main" && kind != ".");
    // A statement outside every type starts the program too.
    let declares = pattern!(
        r"^(?:using|global|namespace|public|internal|static|sealed|abstract|partial|readonly|unsafe|file|class|struct|record|enum|interface|delegate|\W)"
    );
    let (mut depth, mut is_start) = (0usize, true);
    for word in tokens::words(text).map(|word| word.text) {
        if is_start && depth == 0 && !declares.is_match(word) {
            outline.entry.get_or_insert_with(EntryPoint::default);
        }
        depth = (depth + usize::from(word == "{")).saturating_sub(usize::from(word == "}"));
        is_start = matches!(word, ";" | "}");
    }
    outline
}

fn arrange(project: &Project<'_>) -> Result<Arrangement, Obstacle> {
    let is_generated = |name: &str| name.split('/').any(|folder| folder == "obj");
    let all = project.units_that(|unit| project.can_link(unit) && !is_generated(unit.name()));
    let usings = [USINGS.0.to_owned()];
    let recipes =
        [&usings[..], &[]].map(|more| Recipe::wide_then_narrow(more, &all, &project.reached()));
    let mut recipes = recipes.concat();
    recipes.sort_by_key(|recipe| recipe.files.len() < all.len());
    Ok(Arrangement {
        written: [USINGS, RUNTIME, REFERENCES]
            .map(|(name, text)| (name.to_owned(), text.to_owned()))
            .into(),
        ..recipes.into()
    })
}

const KEYS_FROM_INPUT: Fallback = Fallback {
    name: "`Console.ReadKey` reading the input",
    after: After::FailedRun,
    evidence: |evidence| evidence.says(pattern!("Cannot read keys when")),
    remedy: Remedy::Made(|evidence| {
        let (mut fix, file) = (evidence.edit(key_calls)?, format!("{FOLDER}/keys.cs"));
        fix.arguments.push(file.clone());
        Some(fix.with_file(file, KEYS))
    }),
    trust: FixKind::Imitation,
};

/// A call that only waits for a key takes nothing from the input.
fn key_calls(code: &Code) -> Vec<Edit> {
    let (tokens, ranges) = (code.tokens(), code.token_ranges());
    let mut edits = Vec::new();
    for at in (1..tokens.len()).filter(|&at| tokens[at..].starts_with(&["ReadKey", "("])) {
        let before = tokens[..at].iter().rev();
        let owner = before.take_while(|token| matches!(**token, "." | "Console" | "System"));
        let first = at - owner.count();
        if tokens[first] == "." || first == at && !code.has_tokens("static System . Console") {
            continue;
        }
        let is_alone = (tokens[..first].last()).is_none_or(|last| matches!(*last, ";" | "{" | "}"));
        let name = if is_alone { "Pause" } else { "ReadKey" };
        let range = ranges[first].start..ranges[at].end;
        edits.push((range, format!("KeysFromInput.{name}")));
    }
    edits
}

fn diagnose(evidence: &Evidence<'_>) -> Diagnosis {
    let missing = pattern!(r"error CS(?:0234|1069): The type (?:or namespace )?name '(\w+)'");
    if let Some(name) = missing.captures(evidence.output) {
        let reason = format!("it uses `{}`, which is no part of .NET here", &name[1]);
        return Diagnosis::Doubtful(Cause::NotInstalled, reason);
    }
    match pattern!(r"error CS\d+: .*(?:is currently in Preview|Please use language version)")
        .is_match(evidence.output)
    {
        true => Diagnosis::Doubtful(
            Cause::TooNew,
            "it needs a newer C# than the one that is installed here".to_owned(),
        ),
        false => Diagnosis::Mistake,
    }
}
