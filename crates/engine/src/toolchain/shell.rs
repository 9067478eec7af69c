//! Lets a shell line of the staff's find the tools that it names, as their own shell would.

use std::env;
use std::path::Path;
use std::sync::Arc;

use model::text::pattern;
use sandbox::{Job, SYSTEM_PATH};

use super::locate::Toolchain;
use super::planner::Planner;

/// Its hash changes with the tools.
#[derive(Clone, Default, Hash)]
pub struct ShellTools(pub(super) Vec<Arc<Toolchain>>);

impl Planner {
    pub fn tools_of(&self, line: &str) -> ShellTools {
        let starts = pattern!(r"(?:^|[|;&(`\n])\s*(?:\w+=\S*\s+)*([\w.+-]+)(?:\s|$)");
        let mut tools = Vec::new();
        for found in starts.captures_iter(line) {
            let Ok(tool) = self.tool(&found[1]) else {
                continue;
            };
            let is_system = |bin: &Path| env::split_paths(SYSTEM_PATH).any(|it| it == bin);
            // What pip installs is a shim or script that needs its Python.
            if !tool.bins().all(is_system) {
                tools.extend(self.toolchain("python"));
            }
            tools.push(tool);
        }
        ShellTools(tools)
    }
}

impl ShellTools {
    pub fn add_to(&self, job: &mut Job) {
        let known = job.env.iter().rfind(|(name, _)| name == "PATH");
        let mut search = Vec::from_iter(self.0.iter().flat_map(|it| it.bins()).map(Path::to_owned));
        search.extend(
            known
                .into_iter()
                .flat_map(|(_, path)| env::split_paths(path)),
        );
        job.env
            .extend(env::join_paths(search).map(|it| ("PATH".to_owned(), it)));
        job.read
            .extend(self.0.iter().flat_map(|it| it.read.iter().cloned()));
    }
}
