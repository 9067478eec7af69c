//! Languages, as data.
//!
//! In a command, `{flags}` and `{sources}` stand for several words. `{main}` is the main file,
//! `{class}` its class, `{output}` the executable and `{build}` a folder for anything else that is
//! built. `{memory_mb}` is the memory limit, and `{heap_mb}`, `{young_mb}`, `{semi_mb}` and
//! `{stack_kb}` follow from it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, bail};

use crate::model::LanguageSettings;

/// How the files of a project make a program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    /// Units with one `main`, and headers.
    C,
    Java,
    /// The files of the main file's folder.
    Go,
    /// The main file names the others.
    Rust,
    /// The main file is the one that no other imports.
    #[default]
    Script,
}

/// The columns that settings do not change.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    pub layout: Layout,
    /// Makes the toolchain's first program say which version it is, or where it really lies.
    pub probe: &'static str,
    /// What comes before that path in the answer. Later lines may name more prefixes.
    pub home_follows: Option<&'static str>,
    pub version: &'static str,
    /// The start of the names in `/etc` that the toolchain reads.
    pub etc: Option<&'static str>,
    pub install: &'static str,
    /// Whether it has a runtime, whose own memory is not the student's.
    pub managed: bool,
    /// Copies a line of input. A managed one also makes garbage, as any program may.
    pub self_test: Option<&'static str>,
}

#[derive(Clone, Debug, Default)]
pub struct Language {
    pub name: String,
    pub endings: Vec<String>,
    pub flags: Vec<String>,
    /// Empty where there is nothing to build.
    pub build: Vec<String>,
    pub run: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub read: Vec<PathBuf>,
    pub traits: Traits,
    /// Whether the commands are the built-in ones, so that the compiler's flags are known.
    pub is_stock: bool,
}

struct Row {
    name: &'static str,
    endings: &'static str,
    flags: &'static str,
    build: &'static str,
    run: &'static str,
    env: &'static str,
    traits: Traits,
}

const GCC: Traits = Traits {
    layout: Layout::C,
    probe: "--version",
    home_follows: None,
    version: "--version",
    etc: None,
    install: "sudo apt install build-essential",
    managed: false,
    self_test: Some(include_str!("self_test/main.c")),
};

const ROWS: [Row; 7] = [
    Row {
        name: "c",
        endings: "c",
        flags: "-O2",
        build: "gcc {flags} -o {output} {sources} -lm -pthread",
        run: "{output}",
        env: "",
        traits: GCC,
    },
    Row {
        name: "cpp",
        endings: "cpp cc cxx c++",
        flags: "-O2",
        build: "g++ {flags} -o {output} {sources} -pthread",
        run: "{output}",
        env: "",
        traits: GCC,
    },
    Row {
        name: "python",
        endings: "py",
        flags: "",
        build: "python3 -I -m py_compile {main}",
        run: "python3 {flags} {main}",
        env: "PYTHONHASHSEED=0 PYTHONUTF8=1",
        traits: Traits {
            layout: Layout::Script,
            probe: r"-I -c print(*map(vars(__import__('sys')).get,['executable','prefix','base_prefix']),sep='\n')",
            home_follows: Some(""),
            version: "--version",
            etc: Some("python3"),
            install: "sudo apt install python3",
            managed: true,
            self_test: Some(include_str!("self_test/main.py")),
        },
    },
    Row {
        name: "java",
        endings: "java",
        flags: "",
        build: "javac -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -J-XX:-UsePerfData -encoding UTF-8 -proc:none {flags} -d {build} {sources}",
        run: "java -XX:+UseSerialGC -XX:-UsePerfData -Xmx{heap_mb}m -Xms{heap_mb}m -Xmn{young_mb}m -Xss{stack_kb}k -Dfile.encoding=UTF-8 -Djava.io.tmpdir=. -cp {build} {class}",
        env: "",
        traits: Traits {
            layout: Layout::Java,
            probe: "-J-XshowSettings:properties -version",
            home_follows: Some("java.home = "),
            version: "-version",
            etc: Some("java"),
            install: "sudo apt install default-jdk",
            managed: true,
            self_test: Some(include_str!("self_test/Main.java")),
        },
    },
    Row {
        name: "javascript",
        endings: "js mjs cjs",
        flags: "",
        build: "node --check {main}",
        run: "node --max-old-space-size={memory_mb} --max-semi-space-size={semi_mb} --stack-size={stack_kb} {flags} {main}",
        env: "OPENSSL_CONF=/dev/null",
        traits: Traits {
            layout: Layout::Script,
            probe: "-p process.execPath",
            home_follows: Some(""),
            version: "--version",
            etc: None,
            install: "sudo apt install nodejs",
            managed: true,
            self_test: Some(include_str!("self_test/main.js")),
        },
    },
    Row {
        name: "rust",
        endings: "rs",
        flags: "-O",
        build: "rustc {flags} --crate-name main -o {output} {sources}",
        run: "{output}",
        env: "",
        traits: Traits {
            layout: Layout::Rust,
            probe: "--print sysroot",
            home_follows: Some(""),
            version: "--version",
            etc: None,
            install: "rustup toolchain install stable",
            managed: false,
            self_test: Some(include_str!("self_test/main.rs.txt")),
        },
    },
    Row {
        name: "go",
        endings: "go",
        flags: "",
        build: "go build {flags} -o {output} {sources}",
        run: "{output}",
        // On two threads of a busy machine, the collector falls behind and passes its limit.
        env: "GOMEMLIMIT={memory_mb}MiB GOMAXPROCS=1 CGO_ENABLED=0 GOPROXY=off GOTOOLCHAIN=local GOFLAGS=-buildvcs=false",
        traits: Traits {
            layout: Layout::Go,
            probe: "env GOROOT",
            home_follows: Some(""),
            version: "version",
            etc: None,
            install: "sudo apt install golang-go",
            managed: true,
            self_test: Some(include_str!("self_test/main.go")),
        },
    },
];

fn words(line: &str) -> Vec<String> {
    line.split_whitespace().map(str::to_owned).collect()
}

impl Row {
    fn language(&self) -> Language {
        let pairs = self
            .env
            .split_whitespace()
            .filter_map(|pair| pair.split_once('='));
        Language {
            name: self.name.to_owned(),
            endings: words(self.endings),
            flags: words(self.flags),
            build: words(self.build),
            run: words(self.run),
            env: pairs
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .collect(),
            read: Vec::new(),
            traits: self.traits,
            is_stock: true,
        }
    }
}

impl Language {
    /// The built-in languages as the settings change them. Added ones come first, so that they
    /// can take over an ending.
    pub fn all(settings: &BTreeMap<String, LanguageSettings>) -> Result<Vec<Self>> {
        let mut all: Vec<Self> = ROWS.iter().map(Row::language).collect();
        for (name, changes) in settings {
            match all.iter_mut().find(|language| language.name == *name) {
                Some(language) => language.change(changes),
                None => all.insert(0, Self::added(name, changes)?),
            }
        }
        if let Some(language) = all.iter().find(|language| language.run.is_empty()) {
            bail!(
                "autograde.toml: [language.{}] needs a `run` command",
                language.name
            );
        }
        Ok(all)
    }

    fn added(name: &str, settings: &LanguageSettings) -> Result<Self> {
        if settings.endings.is_none() || (settings.build.is_none() && settings.run.is_none()) {
            let known = ROWS.map(|row| row.name).join(", ");
            bail!(
                "autograde.toml: [language.{name}] is not one of {known}; correct the name, \
                 or give the new language `endings` and a `build` or `run` command"
            );
        }
        let mut language = Self {
            name: name.to_owned(),
            run: words("{output}"),
            ..Self::default()
        };
        language.change(settings);
        language.traits.managed = language.run[..] != ["{output}"];
        Ok(language)
    }

    fn change(&mut self, settings: &LanguageSettings) {
        let stock_tools: Vec<String> = self.tools().map(str::to_owned).collect();
        for (column, value) in [
            (&mut self.endings, &settings.endings),
            (&mut self.flags, &settings.flags),
            (&mut self.build, &settings.build),
            (&mut self.run, &settings.run),
        ] {
            if let Some(value) = value {
                column.clone_from(value);
            }
        }
        self.env.extend(settings.env.clone());
        self.read.clone_from(&settings.read);
        self.is_stock &= settings.build.is_none();
        if self.tools().next() != stock_tools.first().map(String::as_str) {
            self.traits = Traits {
                probe: "",
                home_follows: None,
                install: "",
                ..self.traits
            };
        }
    }

    /// The programs that the commands start, the builder's first.
    pub fn tools(&self) -> impl Iterator<Item = &str> {
        let firsts = [&self.build, &self.run]
            .into_iter()
            .filter_map(|command| command.first());
        firsts
            .map(String::as_str)
            .filter(|word| !word.starts_with('{'))
    }

    pub fn owns(&self, file: &str) -> bool {
        let ending = file.rsplit_once('.').map_or("", |(_, ending)| ending);
        self.endings
            .iter()
            .any(|own| own.eq_ignore_ascii_case(ending))
    }

    /// Whether the program reads its source files when it runs.
    pub fn runs_source(&self) -> bool {
        self.run
            .iter()
            .any(|word| word.contains("{main}") || word.contains("{sources}"))
    }
}

/// Fills in a command's placeholders. What is filled in is never looked at again.
pub fn expand(command: &[String], values: &[(&str, Vec<String>)]) -> Vec<String> {
    let value_of = |name: &str| {
        values
            .iter()
            .find(|(known, _)| *known == name)
            .map(|(_, words)| words)
    };
    let mut expanded = Vec::new();
    for word in command {
        if let Some(words) = word
            .strip_prefix('{')
            .and_then(|rest| value_of(rest.strip_suffix('}')?))
        {
            expanded.extend_from_slice(words);
            continue;
        }
        let mut pieces = word.split('{');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            match piece
                .split_once('}')
                .and_then(|(name, rest)| Some((value_of(name)?, rest)))
            {
                Some((words, rest)) => filled += &(words.join(" ") + rest),
                None => filled += &format!("{{{piece}"),
            }
        }
        expanded.push(filled);
    }
    expanded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_name_is_not_a_placeholder() {
        let values = [
            ("sources", words("{main}.c b.c")),
            ("main", words("m")),
            ("flags", vec![]),
        ];
        let command = words("cc {flags} {sources} -D{main}={other}");
        assert_eq!(
            expand(&command, &values),
            ["cc", "{main}.c", "b.c", "-Dm={other}"]
        );
    }
}
