//! Fallbacks for sources and expected files that are not UTF-8.

use crate::languages::code::Code;
use crate::languages::encoding_fallbacks::{is_misread, kind_of_conversion, shared_encoding};
use crate::languages::evidence::Evidence;
use crate::languages::fallback::{After, Fallback, Remedy};
use crate::languages::fix::{Fix, FixKind};

pub const INPUT_CHARSET: Fallback = Fallback {
    name: "its sources read in their own encoding",
    after: After::Anything,
    when: "the sources share an encoding that is not UTF-8",
    applies: |evidence| !evidence.is_clang && is_misread(evidence),
    remedy: Remedy::Custom(|evidence| {
        let flag = format!("-finput-charset={}", shared_encoding(evidence)?.name());
        Some(Fix {
            kind: kind_of_conversion(evidence),
            ..Fix::of_flags(&flag)
        })
    }),
    kind: FixKind::Dialect,
};

pub const EXEC_CHARSET: Fallback = Fallback {
    name: "its letters in the encoding of the expected files",
    after: After::Anything,
    when: "the program prints UTF-8, and the expected files are not UTF-8",
    applies: |evidence| {
        evidence.run.is_some()
            && !evidence.is_clang
            && !evidence.expected_encoding.is_utf8()
            && (evidence.has_added_flag("-finput-charset") || evidence.code.iter().any(prints_utf8))
    },
    remedy: Remedy::Custom(|evidence| {
        let name = evidence.expected_encoding.encoding().name();
        Some(Fix::of_flags(&format!("-fexec-charset={name}")))
    }),
    kind: FixKind::Exact,
};

/// For clang, and for a gcc that was built without iconv.
pub const SOURCES_IN_EXPECTED_ENCODING: Fallback = Fallback {
    name: "its sources converted to the encoding of the expected files",
    after: After::Anything,
    when: "the program prints UTF-8, and no flag gives it the expected files' encoding",
    applies: |evidence| {
        evidence.run.is_some()
            && evidence.expected_encoding.encoding().is_single_byte()
            && !evidence.has_added_flag("-fexec-charset")
    },
    remedy: Remedy::Custom(convert_to_expected_encoding),
    kind: FixKind::Exact,
};

fn prints_utf8(code: &Code) -> bool {
    code.is_utf8() && code.has_non_ascii_tokens()
}

fn convert_to_expected_encoding(evidence: &Evidence<'_>) -> Option<Fix> {
    evidence.rewrite(|code| {
        if !prints_utf8(code) {
            return code.bytes.clone();
        }
        let text = String::from_utf8_lossy(&code.bytes);
        let (bytes, _, _) = evidence.expected_encoding.encoding().encode(&text);
        bytes.into_owned()
    })
}
