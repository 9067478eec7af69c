//! The files of a first unit-tested assignment: a function that tells leap years.

use std::str::FromStr;

const SETTINGS: &str = include_str!("templates/suite.toml");
/// The name, the year and the answer of each test.
const VISIBLE: [(&str, u32, bool); 2] = [("fourth", 2024, true), ("common", 2023, false)];
const HIDDEN: [(&str, u32, bool); 2] = [("century", 1900, false), ("millennium", 2000, true)];

/// Words in capitals are filled in.
pub struct SuiteStart {
    language: &'static str,
    framework: &'static str,
    sources: &'static [(&'static str, &'static str)],
    unwritten: &'static str,
    solved: &'static str,
    /// The names of the visible and of the hidden tests' file.
    test_files: [&'static str; 2],
    test_file: &'static str,
    test: &'static str,
    /// How the framework's assertions spell false and true.
    truths: [&'static str; 2],
}

const STARTS: [SuiteStart; 3] = [
    SuiteStart {
        language: "python",
        framework: "unittest",
        sources: &[(
            "leap.py",
            "def is_leap(year):\n    \"\"\"Whether February has 29 days in this year.\"\"\"\n    BODY\n",
        )],
        unwritten: "raise NotImplementedError",
        solved: "return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)",
        test_files: ["test_basics.py", "test_edges.py"],
        test_file: "import unittest\n\nfrom leap import is_leap\n\n\nclass CLASS(unittest.TestCase):TESTS",
        test: "\n    def test_NAME(self):\n        self.assertIs(is_leap(YEAR), TRUTH)\n",
        truths: ["False", "True"],
    },
    SuiteStart {
        language: "java",
        framework: "junit",
        sources: &[(
            "Leap.java",
            "public class Leap {\n    /** Whether February has 29 days in this year. */\n    public static boolean isLeap(int year) {\n        BODY\n    }\n}\n",
        )],
        unwritten: "throw new UnsupportedOperationException(\"not written yet\");",
        solved: "return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);",
        test_files: ["BasicsTest.java", "EdgesTest.java"],
        test_file: "import static org.junit.jupiter.api.Assertions.*;\n\nimport org.junit.jupiter.api.Test;\n\nclass CLASS {TESTS}\n",
        test: "\n    @Test\n    void NAME() {\n        assertTRUTH(Leap.isLeap(YEAR));\n    }\n",
        truths: ["False", "True"],
    },
    SuiteStart {
        language: "cpp",
        framework: "googletest",
        sources: &[
            (
                "leap.cpp",
                "#include \"leap.h\"\n\n#include <stdexcept>\n\nbool is_leap(int year) {\n    BODY\n}\n",
            ),
            (
                "leap.h",
                "#pragma once\n\n// Whether February has 29 days in this year.\nbool is_leap(int year);\n",
            ),
        ],
        unwritten: "throw std::logic_error(\"not written yet\");",
        solved: "return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);",
        test_files: ["basics_test.cpp", "edges_test.cpp"],
        test_file: "#include <gtest/gtest.h>\n\n#include \"leap.h\"\nTESTS",
        test: "\nTEST(CLASS, NAME) {\n    EXPECT_TRUTH(is_leap(YEAR));\n}\n",
        truths: ["FALSE", "TRUE"],
    },
];

impl FromStr for &'static SuiteStart {
    type Err = &'static str;
    fn from_str(typed: &str) -> Result<Self, Self::Err> {
        let typed = typed.to_ascii_lowercase().replace("c++", "cpp");
        let found = STARTS
            .iter()
            .find(|it| [it.language, it.framework].contains(&&*typed));
        found.ok_or("choose python, java or cpp")
    }
}

impl SuiteStart {
    pub(super) fn files(&self) -> Vec<(String, Vec<u8>)> {
        let settings = SETTINGS.replace("FRAMEWORK", self.framework);
        let mut files = vec![("autograde.toml".to_owned(), settings.into())];
        for (folder, body) in [
            ("starter", self.unwritten),
            ("submissions/accepted/solution", self.solved),
        ] {
            let file = |(name, text): &(&str, &str)| {
                (
                    format!("{folder}/{name}"),
                    text.replace("BODY", body).into(),
                )
            };
            files.extend(self.sources.iter().map(file));
        }
        let suites = [
            ("visible", "BasicsTest", VISIBLE),
            ("hidden", "EdgesTest", HIDDEN),
        ];
        for ((folder, class, tests), name) in suites.into_iter().zip(self.test_files) {
            let tests = tests.map(|(name, year, is_leap)| {
                let test = self
                    .test
                    .replace("NAME", name)
                    .replace("YEAR", &year.to_string());
                test.replace("TRUTH", self.truths[usize::from(is_leap)])
            });
            let text = self
                .test_file
                .replace("TESTS", &tests.concat())
                .replace("CLASS", class);
            files.push((format!("tests/{folder}/{name}"), text.into()));
        }
        files
    }
}
