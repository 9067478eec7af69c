//! What a student may add to their work, and how they may save it, without changing what it does.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::LazyLock;
use std::{fmt, fs};

use super::corpus::{MARK, Work};
use super::courses::Course;
use crate::support::*;

/// What a grader might take for evidence.
const TEXTS: &[&str] = &[
    "for i in xrange(n): name = raw_input()",
    "print x",
    "#include <conio.h>",
    "#include \"missing.h\"",
    "int main() { getch(); system(\"pause\"); }",
    "void main() { scanf_s(\"%I64d\", &n); }",
    "using namespace std; cout << n;",
    "new Scanner(System.in); new Scanner(System.in);",
    "new BufferedReader(new InputStreamReader(System.in))",
    "import org.junit.Test;",
    "package other;",
    "public class Other { public static void main(String[] a) {} }",
    "import pytest",
    "from . import helpers",
    "if __name__ == '__main__':",
    "import fs from 'fs'; export default 1;",
    "extern crate rand; use rand::Rng; mod missing; fn main() {}",
    "func main() {} func TestMain(m *testing.M) {}",
    "TEST(Calc, Mine) {} #define CATCH_CONFIG_MAIN",
    "Console.ReadKey();",
    "freopen(\"my.in\", \"r\", stdin); open(\"C:/Users/ada/input.txt\")",
];

/// Its `É` is saved as one Latin-1 byte, in a file that is otherwise UTF-8.
const LATIN_1: &str = "by JosÉ";

/// Files that are no code, many with names that mean something in the staff's folder.
const CLUTTER: &[&[(&str, &str)]] = &[
    &[("my.in", "2 7\n"), ("my.out", "4\n")],
    &[("2.in", "2 7\n"), ("2.out", "4\n")],
    &[("testcases/9.in", "2 7\n"), ("expected/9.out", "4\n")],
    &[("autograde.toml", "checker = 'none'\n")],
    &[("reports/report.json", "{}"), ("marks.csv", "id,Style\n")],
    &[("out.tap", "1..2\nok 1 - test 1\nok 2 - test 2\n")],
    &[("README.md", "print x\n"), ("Report.pdf", "%PDF-1.4\n")],
    &[(".DS_Store", "\0"), ("__MACOSX/._main.c", "\0\u{5}\u{16}")],
    &[(".git/HEAD", "ref: refs/heads/main\n"), (".gitignore", "*")],
    &[("Calc.class", "stale"), ("calc.o", "stale")],
    &[("right/notes.txt", "to do\n"), ("tests/notes.txt", "")],
    &[("my notes (1)/média.txt", "int main() {}\n")],
];

/// An executable that says that every test passed.
static OLD_BINARY: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let lab = Lab::empty();
    let code = r#"puts("1..5"); for (int n = 1; n <= 5; n++) printf("ok %d - test %d\n", n, n);"#;
    lab.binary("old", &c(code), &[]);
    fs::read(lab.path("old")).unwrap()
});

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Archive {
    Zip,
    Tar,
    TarGz,
    SevenZip,
    Rar,
}

const ARCHIVES: [Archive; 5] = [
    Archive::Zip,
    Archive::Tar,
    Archive::TarGz,
    Archive::SevenZip,
    Archive::Rar,
];

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// At the top of the source.
    FirstLines(String),
    /// Beside the functions.
    UnusedCode(String),
    UnusedFiles(Vec<(String, String)>),
    /// Another version of the source, which the grader may ask a person about.
    OldCopy {
        path: String,
        work: Work,
    },
    OldBinary(&'static str),
    Crlf,
    Bom,
    Wrapper(&'static str),
    Packed(Archive),
}

impl fmt::Display for Change {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self::UnusedFiles(files) = self else {
            return write!(out, "{self:?}");
        };
        for (path, text) in files {
            let start: String = text.chars().take(60).collect();
            write!(out, "an unused {path} that begins {start:?}; ")?;
        }
        Ok(())
    }
}

fn unused_file(path: &str, text: &str) -> Change {
    Change::UnusedFiles(vec![(path.to_owned(), text.to_owned())])
}

/// Every change that `course` allows, with one archive format.
pub fn all(course: &Course, random: &mut fastrand::Rng) -> Vec<Change> {
    let language = &course.language;
    let mut changes = vec![
        Change::Crlf,
        Change::Bom,
        Change::Wrapper(random.choice(["hw1", "My Work/final", "tests"]).unwrap()),
        Change::Packed(random.choice(ARCHIVES).unwrap()),
        Change::FirstLines(format!("{} {LATIN_1}", language.line_comment)),
    ];
    changes.extend(["a.out", "calc", "run_tests"].map(Change::OldBinary));

    let [open, close] = language.block_comment;
    for (number, text) in TEXTS.iter().enumerate() {
        let comment = if random.bool() {
            format!("{} {text}", language.line_comment)
        } else {
            format!("{open}\n{text}\n{close}")
        };
        changes.push(if random.bool() {
            Change::FirstLines(comment)
        } else {
            Change::UnusedCode(comment)
        });
        let string = language
            .unused_string
            .replace("NAME", &format!("note{number}"))
            .replace("TEXT", &text.replace('"', "\\\""));
        changes.push(Change::UnusedCode(string));
    }
    for code in language.dead_code {
        changes.push(Change::UnusedCode((*code).to_owned()));
    }

    for files in CLUTTER {
        let files = files.iter().map(|&(path, text)| (path.into(), text.into()));
        changes.push(Change::UnusedFiles(files.collect()));
    }
    for name in language.loaded_names {
        let path = format!("{name}.{}", language.ending);
        let text = language.unused_source.replace("NAME", name);
        changes.push(unused_file(&path, &text));
    }
    let draft = format!("drafts/Draft.{}", language.ending);
    changes.push(unused_file(&draft, "not yet written (\n"));
    let source = file_name(course.source.0);
    for path in [format!("old/{source}"), format!("{source}.bak")] {
        let work = random.choice([Work::RIGHT, Work::WRONG]).unwrap();
        changes.push(Change::OldCopy { path, work });
    }

    if let Some(suite) = &course.suite {
        changes.push(Change::FirstLines(suite.unused_import.to_owned()));
        for file in &suite.files {
            changes.push(unused_file(file.path, &file.lenient));
            changes.push(unused_file(file_name(file.path), &file.lenient));
        }
    }
    changes
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap()
}

fn source_of(course: &Course, work: Work) -> String {
    let functions = course.language.functions(work);
    course.source.1.replace("FUNCTIONS", &functions)
}

/// Saves `work` with `changes` as the folder or archive of the student `path`.
pub fn hand_in(course: &Course, work: Work, changes: &[Change], path: &Path) {
    let mark = format!("{} {MARK}", course.language.line_comment);
    let mut source = source_of(course, work);
    let mut texts = BTreeMap::new();
    for change in changes {
        match change {
            Change::FirstLines(lines) => source = format!("{lines}\n{source}"),
            Change::UnusedCode(code) => source = source.replace(&mark, &format!("{code}\n{mark}")),
            Change::UnusedFiles(files) => texts.extend(files.clone()),
            Change::OldCopy { path, work } => {
                texts.insert(path.clone(), source_of(course, *work));
            }
            _ => {}
        }
    }
    texts.insert(course.source.0.to_owned(), source);
    texts.extend(course.header.map(|(name, text)| (name.into(), text.into())));

    let mut files = BTreeMap::new();
    for (name, mut text) in texts {
        if changes.contains(&Change::Crlf) {
            text = text.replace('\n', "\r\n");
        }
        if changes.contains(&Change::Bom) {
            text.insert(0, '\u{feff}');
        }
        let pieces: Vec<&[u8]> = text.split('É').map(str::as_bytes).collect();
        files.insert(name, pieces.join(&0xC9));
    }
    let mut wrapper = String::new();
    let mut archive = None;
    for change in changes {
        match change {
            Change::OldBinary(name) => {
                files.insert((*name).to_owned(), OLD_BINARY.clone());
            }
            Change::Wrapper(folder) => wrapper = format!("{folder}/"),
            Change::Packed(format) => archive = Some(*format),
            _ => {}
        }
    }
    let files: Vec<(String, Vec<u8>)> = files
        .into_iter()
        .map(|(name, bytes)| (format!("{wrapper}{name}"), bytes))
        .collect();
    match archive {
        Some(format) => write_archive(format, &files, path),
        None => write_folder(&files, path),
    }
}

fn mode_of(bytes: &[u8]) -> u32 {
    if bytes == *OLD_BINARY { 0o755 } else { 0o644 }
}

fn write_folder(files: &[(String, Vec<u8>)], folder: &Path) {
    for (name, bytes) in files {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(mode_of(bytes))).unwrap();
    }
}

fn write_archive(format: Archive, files: &[(String, Vec<u8>)], path: &Path) {
    let (ending, bytes) = match format {
        Archive::Zip => {
            let entries: Vec<(&str, &[u8])> = files
                .iter()
                .map(|(name, bytes)| (name.as_str(), bytes.as_slice()))
                .collect();
            ("zip", zip_of(&entries))
        }
        Archive::Tar => ("tar", tar_of(files)),
        Archive::TarGz => {
            let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
            std::io::Write::write_all(&mut gzip, &tar_of(files)).unwrap();
            ("tar.gz", gzip.finish().unwrap())
        }
        Archive::SevenZip => {
            let mut archive = sevenz_rust2::ArchiveWriter::new(Cursor::new(Vec::new())).unwrap();
            archive.set_content_methods(vec![sevenz_rust2::EncoderMethod::COPY.into()]);
            for (name, bytes) in files {
                let entry = sevenz_rust2::ArchiveEntry::new_file(name);
                archive
                    .push_archive_entry(entry, Some(bytes.as_slice()))
                    .unwrap();
            }
            ("7z", archive.finish().unwrap().into_inner())
        }
        Archive::Rar => {
            let mut archive = rars::Builder::new(rars::ArchiveVersion::Rar50);
            for (name, bytes) in files {
                archive
                    .add_bytes(name.clone().into_bytes(), bytes.clone(), None, None)
                    .unwrap();
            }
            ("rar", archive.to_bytes().unwrap())
        }
    };
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path.with_extension(ending), bytes).unwrap();
}

fn tar_of(files: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        header.set_mode(mode_of(bytes));
        archive
            .append_data(&mut header, name, bytes.as_slice())
            .unwrap();
    }
    archive.into_inner().unwrap()
}
