//! JUnit 4 and 5.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use super::framework::{Framework, Search, missing, own_units, staff_units};
use crate::languages::commands::Commands;
use crate::languages::java::{JAVA, package_prefix};
use crate::languages::names::{base_name, has_ending};
use crate::languages::project::{Arrangement, Project, Unit};
use crate::model::{Bytes, Obstacle};
use crate::text::pattern;

const JUPITER: &str = "org.junit.jupiter";
const USUAL_FOLDERS: &str = "/usr/share/java /usr/share/java/junit5 /usr/share/java/hamcrest \
    /usr/share/java/opentest4j /usr/share/java/apiguardian";

/// Each jar of the system's, after the sign that the tests need it.
const JARS: [(&str, &str); 5] = [
    (
        JUPITER,
        "junit-jupiter-api junit-jupiter-engine junit-jupiter-params junit-platform-commons \
         junit-platform-engine junit-platform-launcher opentest4j apiguardian-api univocity-parsers",
    ),
    ("org.junit.Assert", "junit4"),
    ("org.hamcrest", "hamcrest"),
    ("org.assertj", "assertj-core byte-buddy"),
    (
        "org.mockito",
        "mockito-core byte-buddy byte-buddy-agent objenesis",
    ),
];

pub const JUNIT: Framework = Framework {
    name: "junit",
    language: "java",
    start_time: Duration::from_secs(2),
    own_memory: Bytes::mib(64),
    equip,
    is_intruder: |name, text| {
        has_ending(name, ["java"])
            && pattern!(r"(?m)^\s*(?:import|package)\s+(?:static\s+)?(?:org\.junit|junit\.)")
                .is_match(text)
    },
    arrange,
    ..Framework::PLAIN
};

fn equip(commands: &mut Commands, search: &Search<'_>) -> Result<()> {
    // `doctor` has no tests, and asks for the newer one.
    let tests = Some(search.tests)
        .filter(|it| !it.is_empty())
        .unwrap_or(JUPITER);
    let is_jupiter = tests.contains(JUPITER);
    let entries = search.library.iter().flat_map(|path| {
        let inside = fs::read_dir(path).into_iter().flatten().flatten();
        inside.map(|it| it.path()).chain([path.clone()])
    });
    let mut jars: Vec<PathBuf> = entries
        .filter(|it| it.extension().is_some_and(|it| it == "jar"))
        .collect();
    jars.sort();
    let has = |jars: &[PathBuf], pattern: &regex_lite::Regex| {
        (jars.iter()).any(|it| pattern.is_match(base_name(&it.to_string_lossy())))
    };
    let (core, what, package) = match is_jupiter {
        true => (
            pattern!("^junit-platform-(?:launcher|console-standalone)"),
            "JUnit 5",
            "junit5",
        ),
        false => (
            pattern!(r"^junit(?:4|-4|\.jar|-platform-console-standalone)"),
            "JUnit 4",
            "junit4",
        ),
    };
    let is_own = has(&jars, core);
    let needed = JARS.iter().filter(|it| tests.contains(it.0));
    let names = (needed.map(|it| it.1))
        .chain((!is_jupiter).then_some("junit4 junit hamcrest"))
        .flat_map(str::split_whitespace)
        .filter(|name| !(is_own && name.starts_with("junit")));
    jars.extend(names.filter_map(|name| {
        let folders = USUAL_FOLDERS.split_whitespace();
        folders
            .map(|it| PathBuf::from(format!("{it}/{name}.jar")))
            .find(|it| it.is_file())
    }));
    if !has(&jars, core) {
        return Err(missing(what, &format!("sudo apt install {package}")));
    }
    let path = std::env::join_paths(&jars)?.to_string_lossy().into_owned();
    // A jar's manifest may name others that are not installed.
    // Verbose errors name the method whose arguments do not fit.
    let options = ["-cp", &path, "-Xlint:-path", "-Xdiags:verbose"].map(str::to_owned);
    commands.build.extend(options);
    // The framework comes first, so that no class of the student's stands in for one of its own.
    for word in commands.run.iter_mut().filter(|it| *it == "{build}") {
        *word = format!("{path}:{{build}}");
    }
    // Build tools run tests with `assert` on.
    commands.run.insert(1, "-ea".to_owned());
    commands.read.extend(jars);
    Ok(())
}

fn arrange(project: &Project<'_>) -> Result<Arrangement, Obstacle> {
    let mut arranged = (JAVA.arrange)(project)?;
    let (mut classes, mut is_jupiter) = (Vec::new(), false);
    for unit in staff_units(project) {
        let text = unit.file.text()?;
        is_jupiter |= text.contains(JUPITER);
        let package = package_prefix(&text);
        classes.extend((unit.outline.offers.iter()).map(|it| format!("{package}{it}")));
    }
    arranged.written.extend(in_package_of_tests(project)?);
    let (imports, body) = match is_jupiter {
        true => include_str!("runners/Jupiter.java"),
        false => include_str!("runners/Vintage.java"),
    }
    .split_once("\n\n")
    .unwrap_or_default();
    let common = include_str!("runners/Results.java").replace("CLASS_NAMES", &classes.join(" "));
    let file = ".runner/AutogradeRunner.java";
    (arranged.written).push((file.into(), format!("{imports}\n{common}\n{body}")));
    for recipe in &mut arranged.recipes {
        recipe.arguments.push(file.to_owned());
    }
    arranged.class = Some("autograde.AutogradeRunner".to_owned());
    Ok(arranged)
}

/// An editor may have put all of a student's code in a package that the tests do not know.
fn in_package_of_tests(project: &Project<'_>) -> Result<Vec<(String, String)>> {
    let texts = |units: Vec<&Unit<'_>>| -> Result<Vec<_>> {
        (units.iter())
            .map(|it| Ok((it.name().to_owned(), it.file.text()?)))
            .collect()
    };
    let (staff, mut own) = (texts(staff_units(project))?, texts(own_units(project))?);
    let packages =
        |all: &[(String, String)]| BTreeSet::from_iter(all.iter().map(|it| package_prefix(&it.1)));
    let (wanted, found) = (
        Vec::from_iter(packages(&staff)),
        Vec::from_iter(packages(&own)),
    );
    let ([wanted], [found]) = (&wanted[..], &found[..]) else {
        return Ok(Vec::new());
    };
    if wanted == found || !found.is_empty() && staff.iter().any(|it| it.1.contains(found)) {
        return Ok(Vec::new());
    }
    let line = wanted
        .strip_suffix('.')
        .map_or(String::new(), |it| format!("package {it}; "));
    for (_, text) in &mut own {
        *text = format!(
            "{line}{}",
            pattern!(r"(?m)^[ \t]*package\s+[\w.]+\s*;").replace(text, "")
        );
    }
    Ok(own)
}
