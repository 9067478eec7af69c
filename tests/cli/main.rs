//! Drives the real command with real compilers, processes and archives.

mod support;

mod archives;
mod authoring;
mod blame;
mod builds;
mod checkers;
mod clang;
mod class;
mod commands;
mod compiling;
mod decisions;
mod dialects;
mod downloads;
mod examples;
mod handout;
mod honest;
mod import;
mod interactive;
mod languages;
mod late;
mod leaks;
mod own_computer;
mod pages;
mod prompts;
mod resume;
mod run;
mod settings;
mod shards;
mod slurm;
mod snapshots;
mod stored;
mod suites;
mod tiers;
mod uploads;
mod verdicts;
