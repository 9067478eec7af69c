//! Assembles classic BPF from nested blocks, so that no jump is counted by hand.
//!
//! A test looks at the word that was loaded last. A block that does not return runs on into the
//! code after it.

use libc::{
    BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W, sock_filter,
};

pub type Code = Vec<sock_filter>;

/// A word of `struct seccomp_data`.
#[derive(Clone, Copy)]
pub enum Field {
    Number,
    Arch,
    /// The low half of an argument.
    Low(u32),
    High(u32),
}

pub fn load(field: Field) -> Code {
    let offset = match field {
        Field::Number => 0,
        Field::Arch => 4,
        Field::Low(argument) => 16 + 8 * argument,
        Field::High(argument) => 20 + 8 * argument,
    };
    vec![statement(BPF_LD | BPF_W | BPF_ABS, offset)]
}

pub fn mask(bits: u32) -> Code {
    vec![statement(BPF_ALU | BPF_AND | BPF_K, bits)]
}

pub fn finish(action: u32) -> Code {
    vec![statement(BPF_RET | BPF_K, action)]
}

/// Runs `then` if a test such as `BPF_JEQ` holds.
pub fn when(test: u32, value: u32, then: Code) -> Code {
    [vec![jump(test, value, 0, then.len())], then].concat()
}

pub fn unless(test: u32, value: u32, then: Code) -> Code {
    [vec![jump(test, value, then.len(), 0)], then].concat()
}

/// Runs `then` if the word is one of `values`.
pub fn when_any(values: &[u32], then: Code) -> Code {
    let Some((&last, others)) = values.split_last() else {
        return Code::new();
    };
    let mut code = Code::new();
    for (index, &value) in others.iter().enumerate() {
        code.push(jump(BPF_JEQ, value, others.len() - index, 0));
    }
    code.extend(when(BPF_JEQ, last, then));
    code
}

/// The program as the kernel reads it.
pub fn to_bytes(code: &[sock_filter]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for instruction in code {
        bytes.extend(instruction.code.to_ne_bytes());
        bytes.extend([instruction.jt, instruction.jf]);
        bytes.extend(instruction.k.to_ne_bytes());
    }
    bytes
}

fn statement(code: u32, k: u32) -> sock_filter {
    sock_filter {
        code: code as u16,
        jt: 0,
        jf: 0,
        k,
    }
}

fn jump(test: u32, value: u32, skip_if_true: usize, skip_if_false: usize) -> sock_filter {
    let short = |skip| u8::try_from(skip).expect("the policy's rules are short");
    sock_filter {
        jt: short(skip_if_true),
        jf: short(skip_if_false),
        ..statement(BPF_JMP | test | BPF_K, value)
    }
}
