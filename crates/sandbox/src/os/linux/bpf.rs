//! Assembles classic BPF from nested blocks, so that no jump is counted by hand.

use libc::{
    BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W, sock_filter,
};

pub type Code = Vec<sock_filter>;

fn instruction(code: u32, k: u32, jt: usize, jf: usize) -> Code {
    let short = |jump| u8::try_from(jump).expect("the filter's blocks are short");
    vec![sock_filter {
        code: code as u16,
        jt: short(jt),
        jf: short(jf),
        k,
    }]
}

/// Loads from `seccomp_data`.
pub fn load_word(offset: u32) -> Code {
    instruction(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0)
}

/// The low half of an argument, which is all that the kernel reads of an `int`.
pub fn load(argument: u32) -> Code {
    load_word(16 + 8 * argument)
}

pub fn load_high(argument: u32) -> Code {
    load_word(20 + 8 * argument)
}

pub fn mask(bits: u32) -> Code {
    instruction(BPF_ALU | BPF_AND | BPF_K, bits, 0, 0)
}

pub fn when(test: u32, value: u32, then: Code) -> Code {
    [
        instruction(BPF_JMP | test | BPF_K, value, 0, then.len()),
        then,
    ]
    .concat()
}

pub fn unless(test: u32, value: u32, then: Code) -> Code {
    [
        instruction(BPF_JMP | test | BPF_K, value, then.len(), 0),
        then,
    ]
    .concat()
}

pub fn when_any(values: &[i32], then: Code) -> Code {
    let tests = values.iter().enumerate().flat_map(|(at, &value)| {
        let later = values.len() - 1 - at;
        instruction(
            BPF_JMP | BPF_JEQ | BPF_K,
            value as u32,
            later,
            if later == 0 { then.len() } else { 0 },
        )
    });
    let reached = then.iter().copied().filter(|_| !values.is_empty());
    tests.chain(reached).collect()
}

pub fn finish(action: u32) -> Code {
    instruction(BPF_RET | BPF_K, action, 0, 0)
}
