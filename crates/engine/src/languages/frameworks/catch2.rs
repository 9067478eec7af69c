//! Catch2: version 2, also as a header among the tests, and version 3.

use anyhow::Result;
use model::Obstacle;
use model::names::base_name;
use model::text::pattern;

use super::cpp;
use super::framework::{Framework, SuiteSetup, missing};
use crate::languages::arrangement::Arrangement;
use crate::languages::commands::Commands;
use crate::languages::project::Project;

/// Only the single header holds this.
const OWN_COPY: &str = "TWOBLUECUBES_SINGLE_INCLUDE_CATCH_HPP_INCLUDED";
const SECOND: &str = "catch2/catch.hpp";
const THIRD: &str = "catch2/catch_test_macros.hpp";

pub const CATCH2: Framework = Framework {
    name: "catch2",
    language: "cpp",
    configure,
    is_reserved: cpp::is_reserved,
    is_test: cpp::is_test,
    arrange,
    ..Framework::PLAIN
};

fn configure(commands: &mut Commands, setup: &SuiteSetup<'_>) -> Result<()> {
    if setup.tests.contains("catch2/catch_") {
        let install = "conda install -c conda-forge catch2";
        cpp::find(THIRD, commands, setup).ok_or_else(|| missing("Catch2 3", install))?;
        commands.build.push("-lCatch2".to_owned());
    } else if !setup.tests.contains(OWN_COPY) {
        let prefix = cpp::find(SECOND, commands, setup).or_else(|| {
            // `doctor` has no tests, and takes either version.
            cpp::find(THIRD, commands, setup).filter(|_| setup.tests.is_empty())
        });
        let prefix = prefix.ok_or_else(|| missing("Catch2 2", "sudo apt install catch2"))?;
        // Tests also include it as "catch.hpp".
        commands
            .build
            .push(format!("-idirafter{}/include/catch2", prefix.display()));
    }
    Ok(())
}

fn arrange(project: &Project<'_>) -> Result<Arrangement, Obstacle> {
    let staff = || project.units.iter().filter(|unit| unit.is_staffs());
    let own_copy = staff().find(|unit| base_name(unit.name()) == "catch.hpp");
    let mut includes = staff().flat_map(|unit| &unit.outline.includes);
    let (header, precompiled) = match own_copy {
        Some(unit) => (unit.file.text()?, None),
        None if includes.any(|header| header.starts_with("catch2/catch_")) => {
            let parts = ["catch_all", "reporters/catch_reporters_all"];
            let lines = parts.map(|part| format!("#include <catch2/{part}.hpp>\n"));
            (lines.concat(), Some(THIRD))
        }
        None => (format!("#include <{SECOND}>"), Some(SECOND)),
    };
    let runner = format!(
        "#define CATCH_CONFIG_RUNNER\n#define CATCH_CONFIG_NO_POSIX_SIGNALS\n{header}\n{}",
        include_str!("runners/catch2.cpp")
    );
    // The runner takes the place of the staff's `main`, and holds the framework's code.
    cpp::arrange(project, runner, precompiled, |text| {
        let define = pattern!(r"(?m)^[ \t]*#[ \t]*define[ \t]+CATCH_CONFIG_(?:MAIN|RUNNER)\b.*");
        let holds_only_main =
            define.is_match(text) && !pattern!("TEST_CASE|SCENARIO").is_match(text);
        if holds_only_main {
            String::new()
        } else {
            define.replace_all(text, "").into()
        }
    })
}
