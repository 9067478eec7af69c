//! What Maven, Gradle, CMake and npm need in order to run offline in a student's working folder.
//!
//! The working folder is also the home folder, so whatever a tool writes ends with the run. The
//! dependencies are a folder of the staff's, which is linked there and can only be read.

use std::path::Path;

use model::names::base_name;
use model::text::pattern;
use regex_lite::Regex;

pub struct BuildSystem {
    /// Its programs, as a shell line names them.
    pub commands: &'static [&'static str],
    /// The language whose toolchain it starts.
    pub language: &'static str,
    /// A project has one of these files.
    pub project_files: &'static [&'static str],
    /// The paths that only the staff or the build itself may fill.
    pub reserved_paths: fn() -> &'static Regex,
    /// The machine's settings, without which it does not start.
    pub settings: &'static [&'static str],
    /// `{home}` stands for the working folder.
    pub env: &'static [(&'static str, &'static str)],
    /// Whether it looks at the network each time that it starts, and does as well without.
    pub probes_network: bool,
    pub dependencies: Option<Dependencies>,
}

/// A folder of installed dependencies.
pub struct Dependencies {
    /// Tells such a folder from other libraries.
    pub is_folder: fn(&Path) -> bool,
    /// Where the tool looks for it, within the working folder.
    pub place: &'static str,
}

pub static BUILD_SYSTEMS: [BuildSystem; 4] = [
    BuildSystem {
        commands: &["mvn"],
        language: "java",
        project_files: &["pom.xml"],
        reserved_paths: || pattern!(r"^target(?:/|$)"),
        settings: &["/etc/maven"],
        probes_network: false,
        env: &[
            // Maven itself runs too briefly to gain from the optimising compiler. Tests have a JVM
            // of their own. With its tracking files, Maven would refuse what the staff have
            // downloaded through a mirror.
            (
                "MAVEN_OPTS",
                "-Duser.home={home} -XX:TieredStopAtLevel=1 -XX:ActiveProcessorCount=1 \
                 -Daether.enhancedLocalRepository.trackingFilename=untracked",
            ),
            // Before 3.9, Maven needs these in its command.
            ("MAVEN_ARGS", "--offline --batch-mode"),
        ],
        dependencies: Some(Dependencies {
            is_folder: |folder| folder.join("org/apache/maven").is_dir(),
            place: ".m2/repository",
        }),
    },
    BuildSystem {
        commands: &["gradle"],
        language: "java",
        project_files: &["build.gradle", "build.gradle.kts"],
        reserved_paths: || pattern!(r"^(?:build|buildSrc|gradle)(?:/|$)"),
        settings: &[],
        probes_network: false,
        env: &[
            ("GRADLE_USER_HOME", "{home}/.gradle-home"),
            ("GRADLE_RO_DEP_CACHE", "{home}/.gradle-dependencies"),
            (
                "GRADLE_OPTS",
                "-Dorg.gradle.daemon=false -Dorg.gradle.vfs.watch=false -Dorg.gradle.welcome=never",
            ),
        ],
        dependencies: Some(Dependencies {
            is_folder: |folder| folder.join("modules-2").is_dir(),
            place: ".gradle-dependencies",
        }),
    },
    BuildSystem {
        commands: &["cmake", "ctest"],
        language: "cpp",
        project_files: &["CMakeLists.txt"],
        reserved_paths: || pattern!(r"^build(?:/|$)|(?:^|/)(?:CMakeCache\.txt|CTest\w+\.cmake)$"),
        settings: &[],
        probes_network: false,
        env: &[("CTEST_OUTPUT_ON_FAILURE", "1")],
        // `find_package` follows the search paths.
        dependencies: None,
    },
    BuildSystem {
        commands: &["npm", "npx"],
        language: "javascript",
        project_files: &["package.json"],
        reserved_paths: || pattern!(r"(?:^|/)(?:node_modules|__mocks__)(?:/|$)"),
        settings: &[],
        probes_network: true,
        env: &[
            ("npm_config_offline", "true"),
            ("npm_config_update_notifier", "false"),
            // Otherwise some test runners wait for changes, and Jest accepts any new snapshot.
            ("CI", "true"),
        ],
        dependencies: Some(Dependencies {
            is_folder: |folder| folder.ends_with("node_modules"),
            place: "node_modules",
        }),
    },
];

impl BuildSystem {
    pub fn with_command(name: &str) -> Option<&'static Self> {
        BUILD_SYSTEMS
            .iter()
            .find(|system| system.commands.contains(&name))
    }

    pub fn with_project_file(path: &str) -> Option<&'static Self> {
        BUILD_SYSTEMS
            .iter()
            .find(|system| system.project_files.contains(&base_name(path)))
    }
}
