//! GoogleTest, with GoogleMock.

use anyhow::Result;

use super::cpp;
use super::framework::{Framework, Search, missing};
use crate::languages::commands::Commands;
use crate::text::pattern;

const HEADER: &str = "gtest/gtest.h";

pub const GOOGLETEST: Framework = Framework {
    name: "googletest",
    language: "cpp",
    equip,
    is_intruder: cpp::is_intruder,
    arrange: |project| {
        let runner = include_str!("runners/googletest.cpp").to_owned();
        // The runner calls the staff's `main`, which may set the tests up.
        cpp::arrange(project, runner, Some(HEADER), |text| {
            let main = pattern!(r"\bint\s+main\s*\(");
            main.replace(text, "extern \"C\" int staff_main(").into()
        })
    },
    ..Framework::PLAIN
};

fn equip(commands: &mut Commands, search: &Search<'_>) -> Result<()> {
    cpp::find(HEADER, commands, search)
        .ok_or_else(|| missing("GoogleTest", "sudo apt install libgtest-dev"))?;
    if search.tests.contains("gmock/") {
        cpp::find("gmock/gmock.h", commands, search)
            .ok_or_else(|| missing("GoogleMock", "sudo apt install libgmock-dev"))?;
        commands.build.push("-lgmock".to_owned());
    }
    commands.build.push("-lgtest".to_owned());
    Ok(())
}
