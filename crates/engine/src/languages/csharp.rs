//! C#, on the .NET SDK. Its compiler is called directly, as `dotnet build` takes ten times as long.

use std::path::Path;

use model::text::{natural_order, pattern};
use model::{Cause, Obstacle};
use source::syntax::{EntryPoint, Outline, tokens};

use super::arrangement::{Arrangement, GeneratedFile, Recipe};
use super::code::{Code, Edit};
use super::definition::{
    CrashMessages, DefaultCommands, Definition, FailureRules, Probe, Runtime, SourceRules,
    ToolchainExtras,
};
use super::evidence::{Diagnosis, Evidence};
use super::fallback::{After, Fallback, Remedy};
use super::fix::FixKind;
use super::project::Project;

/// What the SDK gives every project. An older one may clash with them, and is built without.
const USINGS: &str = "global using System; global using System.Collections.Generic; global using System.IO; \
     global using System.Linq; global using System.Threading; global using System.Threading.Tasks;";
const USINGS_FILE: &str = ".usings.cs";
const RUNTIME_CONFIG: &str = r#"{"runtimeOptions": {"rollForward": "LatestMajor",
        "framework": {"name": "Microsoft.NETCore.App", "version": "7.0.0"}}}"#;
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
        apt_package: Some("dotnet-sdk-8.0"),
        read_extras,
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
fn read_extras(answer: &str) -> Option<ToolchainExtras> {
    let (version, sdks) = answer.trim_end().lines().last()?.split_once(" [")?;
    let home = Path::new(sdks.strip_suffix(']')?).parent()?;
    let inside = |folder: &Path| {
        let paths = folder.read_dir().into_iter().flatten().flatten();
        paths.map(|entry| entry.path().display().to_string())
    };
    let runtimes = inside(&home.join("shared/Microsoft.NETCore.App"));
    let libraries = inside(runtimes.max_by(|a, b| natural_order(a, b))?.as_ref());
    let references =
        libraries.filter(|path| path.ends_with(".dll") && !path.ends_with(".Native.dll"));
    let csc = format!("{}/sdk/{version}/Roslyn/bincore/csc.dll", home.display());
    let placeholders = vec![
        ("csc", vec![csc]),
        (
            "references",
            references.map(|path| format!("-r:\"{path}\"")).collect(),
        ),
    ];
    Some(ToolchainExtras {
        readable: vec![home.to_owned()],
        placeholders,
    })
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
    let needed = project.reached();
    let mut recipes = Recipe::wide_then_narrow(&[USINGS_FILE.to_owned()], &all, &needed);
    recipes.extend(Recipe::wide_then_narrow(&[], &all, &needed));
    recipes.sort_by_key(|recipe| recipe.files.len() < all.len());

    let mut arrangement = Arrangement::new(recipes);
    arrangement.generate(USINGS_FILE, USINGS);
    arrangement.generate(".build/program.runtimeconfig.json", RUNTIME_CONFIG);
    arrangement.generated.push(GeneratedFile {
        name: ".references".to_owned(),
        text: "{references}".to_owned(),
        is_placeholder: true,
    });
    Ok(arrangement)
}

const KEYS_FROM_INPUT: Fallback = Fallback {
    name: "`Console.ReadKey` reading the input",
    after: After::FailedRun,
    when: "the program asks for a key, and has no console",
    applies: |evidence| evidence.says(pattern!("Cannot read keys when")),
    remedy: Remedy::Custom(|evidence| Some(evidence.edit(key_calls)?.with_source("keys.cs", KEYS))),
    kind: FixKind::Imitation,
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
        let is_alone = tokens[..first]
            .last()
            .is_none_or(|last| matches!(*last, ";" | "{" | "}"));
        let name = if is_alone { "Pause" } else { "ReadKey" };
        let range = ranges[first].start..ranges[at].end;
        edits.push(Edit::replace(range, format!("KeysFromInput.{name}")));
    }
    edits
}

fn diagnose(evidence: &Evidence<'_>) -> Diagnosis {
    let missing = pattern!(r"error CS(?:0234|1069): The type (?:or namespace )?name '(\w+)'");
    if let Some(name) = missing.captures(evidence.output) {
        let reason = format!("it uses `{}`, which is no part of .NET here", &name[1]);
        return Diagnosis::Doubtful(Cause::NotInstalled, reason);
    }
    let too_new =
        pattern!(r"error CS\d+: .*(?:is currently in Preview|Please use language version)");
    if too_new.is_match(evidence.output) {
        let reason = "it needs a newer C# than the one that is installed here";
        return Diagnosis::Doubtful(Cause::TooNew, reason.to_owned());
    }
    Diagnosis::Mistake
}
