//! Which x86-64 instructions depend on registers and memory alone, and what memory they use.

use std::ops::Range;

use iced_x86::{
    CpuidFeature as Feature, Decoder, DecoderOptions, FlowControl, Instruction,
    InstructionInfoFactory, Mnemonic, OpKind, Register,
};

use crate::os::linux::tracee::Registers;

pub const MAX_INSTRUCTION_BYTES: usize = 15;
const MAX_STRING_BYTES: u64 = 64 << 10;
const BACKWARDS_FLAG: u64 = 1 << 10;

/// Clocks, random numbers, `cpuid`, transactions and the like each have a feature of their own.
#[rustfmt::skip]
const PURE_FEATURES: [Feature; 34] = [
    Feature::INTEL8086, Feature::INTEL186, Feature::INTEL286, Feature::INTEL386, Feature::INTEL486,
    Feature::X64, Feature::CMOV, Feature::MULTIBYTENOP, Feature::PAUSE, Feature::CET_IBT, Feature::FPU,
    Feature::FPU287, Feature::FPU387, Feature::SSE, Feature::SSE2, Feature::SSE3, Feature::SSSE3,
    Feature::SSE4_1, Feature::SSE4_2, Feature::AVX, Feature::AVX2, Feature::FMA, Feature::F16C,
    Feature::BMI1, Feature::BMI2, Feature::LZCNT, Feature::POPCNT, Feature::MOVBE, Feature::ADX,
    Feature::AVX512F, Feature::AVX512BW, Feature::AVX512VL, Feature::AVX512DQ, Feature::AVX512CD,
];

/// Of those features, these show or change the system's state, such as `lsl` the processor's number.
#[rustfmt::skip]
const IMPURE_MNEMONICS: [Mnemonic; 23] = [
    Mnemonic::Pushf, Mnemonic::Pushfd, Mnemonic::Pushfq, Mnemonic::Popf, Mnemonic::Popfd, Mnemonic::Popfq,
    Mnemonic::Sgdt, Mnemonic::Sidt, Mnemonic::Sldt, Mnemonic::Str, Mnemonic::Smsw, Mnemonic::Lsl,
    Mnemonic::Lar, Mnemonic::Verr, Mnemonic::Verw, Mnemonic::Iret, Mnemonic::Iretd, Mnemonic::Iretq,
    Mnemonic::Retf, Mnemonic::Enter, Mnemonic::Lss, Mnemonic::Lfs, Mnemonic::Lgs,
];

pub enum Effect {
    SystemCall,
    /// With all the memory that it may read or write.
    Pure(Vec<Range<u64>>),
}

/// None for an instruction that is not known to be pure.
pub fn effect_of(
    code: &[u8],
    registers: &Registers,
    factory: &mut InstructionInfoFactory,
) -> Option<Effect> {
    let instruction = Decoder::with_ip(64, code, registers.rip, DecoderOptions::NONE).decode();
    if instruction.mnemonic() == Mnemonic::Syscall {
        return Some(Effect::SystemCall);
    }
    if !is_pure(&instruction) {
        return None;
    }
    let is_repeated = instruction.is_string_instruction()
        && (instruction.has_rep_prefix() || instruction.has_repne_prefix());
    let mut ranges = Vec::new();
    for memory in factory.info(&instruction).used_memory() {
        let start = memory.virtual_address(0, |register, _, _| value_of(register, registers))?;
        let length = match memory.memory_size().size() {
            _ if is_repeated => repeated_length(&instruction, registers)?,
            0 => return None,
            size => size as u64,
        };
        ranges.push(start..start.checked_add(length)?);
    }
    Some(Effect::Pure(ranges))
}

/// How many bytes a repeated string instruction may use. None if it runs backwards or far.
fn repeated_length(instruction: &Instruction, registers: &Registers) -> Option<u64> {
    if registers.eflags & BACKWARDS_FLAG != 0 {
        return None;
    }
    let length = registers
        .rcx
        .checked_mul(instruction.memory_size().size() as u64)?;
    (length <= MAX_STRING_BYTES).then_some(length)
}

fn is_pure(instruction: &Instruction) -> bool {
    let names_segment = (0..instruction.op_count())
        .any(|operand| instruction.op_register(operand).is_segment_register());
    let tests_bit = matches!(
        instruction.mnemonic(),
        Mnemonic::Bt | Mnemonic::Bts | Mnemonic::Btr | Mnemonic::Btc
    );
    // The number of a bit can reach past the operand.
    let reaches_far = tests_bit
        && instruction
            .op_kinds()
            .eq([OpKind::Memory, OpKind::Register]);
    let jumps_far = instruction.is_jmp_far_indirect() || instruction.is_call_far_indirect();
    let is_system = instruction.is_privileged()
        || matches!(
            instruction.flow_control(),
            FlowControl::Interrupt | FlowControl::Exception
        )
        || IMPURE_MNEMONICS.contains(&instruction.mnemonic());
    let is_known = instruction
        .cpuid_features()
        .iter()
        .all(|feature| PURE_FEATURES.contains(feature));
    is_known
        && !(instruction.is_invalid() || is_system || names_segment || reaches_far || jumps_far)
}

/// None for a vector of indexes, and for the odd parts of registers that `xlat` takes.
fn value_of(register: Register, r: &Registers) -> Option<u64> {
    let all = [
        r.rax, r.rcx, r.rdx, r.rbx, r.rsp, r.rbp, r.rsi, r.rdi, r.r8, r.r9, r.r10, r.r11, r.r12,
        r.r13, r.r14, r.r15,
    ];
    match register {
        Register::ES | Register::CS | Register::SS | Register::DS => Some(0),
        Register::FS => Some(r.fs_base),
        Register::GS => Some(r.gs_base),
        _ if register.is_gpr64() => all.get(register.number()).copied(),
        _ => None,
    }
}
