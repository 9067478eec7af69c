//! GoogleTest, with GoogleMock.

use anyhow::Result;
use source::syntax::tokens::words;

use super::cpp;
use super::framework::{Framework, SuiteSetup, missing};
use crate::languages::commands::Commands;

const HEADER: &str = "gtest/gtest.h";

pub const GOOGLETEST: Framework = Framework {
    name: "googletest",
    language: "cpp",
    uncaught_setting: Some(("GTEST_CATCH_EXCEPTIONS", "0")),
    configure,
    is_reserved: cpp::is_reserved,
    is_test: cpp::is_test,
    arrange: |project| {
        let runner = include_str!("runners/googletest.cpp").to_owned();
        cpp::arrange(project, runner, Some(HEADER), with_main_renamed)
    },
    ..Framework::PLAIN
};

/// The runner calls the staff's `main`, which may set the tests up. A macro would also rename the
/// student's.
fn with_main_renamed(text: &str) -> String {
    let tokens: Vec<_> = words(text).collect();
    let mut rows = tokens.array_windows();
    match rows.find(|row| row.map(|word| word.text) == ["int", "main", "("]) {
        Some([first, _, last]) => {
            let (before, after) = (&text[..first.offset], &text[last.offset..]);
            format!("{before}extern \"C\" int staff_main{after}")
        }
        None => text.to_owned(),
    }
}

fn configure(commands: &mut Commands, setup: &SuiteSetup<'_>) -> Result<()> {
    let prefix = cpp::find(HEADER, commands, setup)
        .ok_or_else(|| missing("GoogleTest", "sudo apt install libgtest-dev"))?;
    // A project with a copy of its own may include it as "gtest.h".
    commands
        .build
        .push(format!("-idirafter{}/include/gtest", prefix.display()));
    if setup.tests.contains("gmock/") {
        cpp::find("gmock/gmock.h", commands, setup)
            .ok_or_else(|| missing("GoogleMock", "sudo apt install libgmock-dev"))?;
        commands.build.push("-lgmock".to_owned());
    }
    commands.build.push("-lgtest".to_owned());
    Ok(())
}
