//! Drives the real command with real compilers, processes and archives.

#![cfg_attr(
    target_os = "macos",
    allow(dead_code, reason = "Linux runs more tests")
)]

mod support;

mod archives;
mod attempts;
mod authoring;
mod blame;
mod builds;
mod checkers;
mod ci;
mod class;
mod class_page;
mod commands;
mod compiling;
mod copies;
mod decisions;
mod desk;
mod dialects;
mod downloads;
mod examples;
mod fallbacks;
mod git;
mod handout;
mod honest;
mod import;
mod interactive;
mod invariants;
mod keys;
mod languages;
mod late;
mod lms_api;
mod log;
mod manual;
mod moodle;
mod notebooks;
mod owners;
mod pages;
mod prompts;
mod repositories;
mod resume;
mod run;
mod settings;
mod shards;
mod shell_lines;
mod snapshots;
mod stored;
mod suites;
mod term;
mod uploads;
mod verdicts;
mod warm;

// These test what only Linux has, or imitate another system on it.
#[cfg(target_os = "linux")]
mod clang;
#[cfg(target_os = "linux")]
mod container;
#[cfg(target_os = "linux")]
mod denials;
#[cfg(target_os = "linux")]
mod endless;
#[cfg(target_os = "linux")]
mod forked;
#[cfg(target_os = "linux")]
mod gradescope;
#[cfg(target_os = "linux")]
mod leaks;
#[cfg(target_os = "linux")]
mod lines;
#[cfg(target_os = "linux")]
mod own_computer;
#[cfg(target_os = "linux")]
mod sharing;
#[cfg(target_os = "linux")]
mod slurm;
#[cfg(target_os = "linux")]
mod tiers;
#[cfg(target_os = "linux")]
mod wsl;
