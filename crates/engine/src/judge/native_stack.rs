//! Turns the addresses that the sandbox saw in a native program into lines of its source.
//!
//! A program is built without its lines, which would slow down every build. One that fails is built
//! again with them, and each address is found again there by its function.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::sync::Arc;

use anyhow::Result;
use model::log::OrLog;
use model::{Place, digest_of};
use object::{Object, ObjectSymbol, SymbolKind};
use sandbox::{Facts, Launcher};

use super::addr2line::look_up;
use crate::languages::stacks::{Call, CallsByAddress, Stack};
use crate::toolchain::{Program, Tools};

const LIBRARY_FOLDERS: [&str; 2] = ["/usr/", "/rustc/"];

#[derive(Default)]
pub struct NativeStacks {
    pub stacks: Vec<Stack>,
    /// The lines that an endless loop repeats, in no order.
    pub cycle: Stack,
}

pub fn read(
    facts: &Facts,
    program: &Program,
    tools: &Tools<'_>,
    launcher: &mut Launcher,
) -> Result<NativeStacks> {
    let addresses = BTreeSet::from_iter(facts.stacks.iter().flatten().chain(&facts.cycle).copied());
    if addresses.is_empty() {
        return Ok(NativeStacks::default());
    }
    let key = digest_of((&addresses, &facts.cycle, facts.stop.is_some()));
    let calls = program.calls.get(key, || {
        find_calls(addresses, facts, program, tools, launcher).map(Arc::new)
    })?;
    let stack_of = |addresses: &Vec<u64>| {
        let known = addresses.iter().filter_map(|address| calls.get(address));
        known.flatten().cloned().collect()
    };
    Ok(NativeStacks {
        stacks: facts.stacks.iter().map(stack_of).collect(),
        cycle: stack_of(&facts.cycle),
    })
}

fn find_calls(
    mut addresses: BTreeSet<u64>,
    facts: &Facts,
    program: &Program,
    tools: &Tools<'_>,
    launcher: &mut Launcher,
) -> Result<CallsByAddress> {
    let ran = bytes_of(program);
    let ran = functions_in(&ran);
    // Once `main` has returned, nothing else is left, and no build is worth its time.
    addresses
        .retain(|&address| function_at(address, &ran).is_some_and(|own| own.name != b"_start"));
    if addresses.is_empty() {
        return Ok(CallsByAddress::new());
    }
    let Some(twin) = tools.with_line_table(program, launcher)? else {
        return Ok(CallsByAddress::new());
    };
    let with_lines = bytes_of(&twin);
    let with_lines = functions_in(&with_lines);
    // From an address in the program that ran to the same in its twin.
    let mut translation = HashMap::new();
    for address in addresses {
        let own = function_at(address, &ran);
        let Some((own, other)) = own.zip(own.and_then(|own| namesake(own, &with_lines))) else {
            continue;
        };
        if own.size == other.size {
            let offset = address.wrapping_sub(own.start);
            translation.insert(address, other.start.wrapping_add(offset));
        } else if facts.stop.is_some() && !facts.cycle.contains(&address) {
            // A Makefile's flags make other code. It is still known which function was running.
            translation.insert(address, other.start);
        }
    }
    let in_twin = calls_at(translation.values(), &twin, tools, launcher)?;
    let pairs = translation.into_iter();
    Ok(pairs
        .filter_map(|(own, other)| Some((own, in_twin.get(&other)?.clone())))
        .collect())
}

struct Function<'a> {
    name: &'a [u8],
    start: u64,
    size: u64,
}

fn bytes_of(program: &Program) -> Vec<u8> {
    let bytes = fs::read(program.executable()).or_log("read a program for its symbols");
    bytes.unwrap_or_default()
}

/// A Makefile's program may be a script, which has none.
fn functions_in(executable: &[u8]) -> Vec<Function<'_>> {
    let Ok(file) = object::File::parse(executable) else {
        return Vec::new();
    };
    let symbols = file
        .symbols()
        .filter(|symbol| symbol.kind() == SymbolKind::Text);
    let functions = symbols.map(|symbol| Function {
        name: without_serial_number(symbol.name_bytes().unwrap_or_default()),
        start: symbol.address(),
        size: symbol.size(),
    });
    functions.collect()
}

/// LLVM ends some names with a digest of the whole module.
fn without_serial_number(name: &[u8]) -> &[u8] {
    &name[..memchr::memmem::find(name, b".llvm.").unwrap_or(name.len())]
}

fn function_at<'a>(address: u64, all: &'a [Function<'a>]) -> Option<&'a Function<'a>> {
    let holds_it = |function: &&Function| address.wrapping_sub(function.start) < function.size;
    all.iter().find(holds_it)
}

/// Two files may each have a private function of one name, so size and place count too.
fn namesake<'a>(own: &Function<'_>, others: &'a [Function<'a>]) -> Option<&'a Function<'a>> {
    let namesakes = others.iter().filter(|other| other.name == own.name);
    namesakes.min_by_key(|other| (other.size != own.size, other.start.abs_diff(own.start)))
}

fn calls_at<'a>(
    addresses: impl Iterator<Item = &'a u64>,
    program: &Program,
    tools: &Tools<'_>,
    launcher: &mut Launcher,
) -> Result<CallsByAddress> {
    let mut arguments = vec!["-aifC".to_owned()];
    arguments.extend(addresses.map(|address| format!("{address:#x}")));
    let said = look_up(program, arguments, tools, launcher)?;
    // Each address is followed by pairs of a function and its place.
    let mut calls = HashMap::new();
    for answer in said.chunk_by(|_, next| !next.starts_with("0x")) {
        if let Ok(address) = u64::from_str_radix(answer[0].trim_start_matches("0x"), 16) {
            let pairs = answer[1..].as_chunks().0.iter();
            let stack = pairs.filter_map(|[function, place]| call_of(function, place));
            calls.insert(address, stack.collect());
        }
    }
    Ok(calls)
}

/// `place` is like `/path/main.c:14`.
fn call_of(function: &str, place: &str) -> Option<Call> {
    let (path, line) = place.rsplit_once(':')?;
    let is_library = LIBRARY_FOLDERS
        .iter()
        .any(|folder| path.starts_with(folder));
    let line = line.parse().ok().filter(|&line| line > 0 && !is_library)?;
    // The compiler names its copies of a function like `sum.part.0`.
    let function = function.split('.').next()?;
    Some(Call::new(
        Place {
            file: path.to_owned(),
            line,
        },
        function,
    ))
}
