//! Mends what an editor has done to a source file that a compiler would misread.

use encoding_rs::BIG5;

use super::language::Layout;
use crate::text::guess_encoding;

/// DOS editors end a file with it.
const END_OF_FILE_MARK: u8 = 0x1a;

pub fn mended(mut bytes: Vec<u8>, layout: Layout) -> Vec<u8> {
    bytes.pop_if(|last| *last == END_OF_FILE_MARK);
    let mut first_lines = bytes.split(|&byte| byte == b'\n').take(2);
    let declares_encoding = first_lines
        .any(|line| line.starts_with(b"#") && memchr::memmem::find(line, b"coding").is_some());
    if (declares_encoding && layout == Layout::Script) || str::from_utf8(&bytes).is_ok() {
        return bytes;
    }
    let mut encoding = guess_encoding(&bytes);
    if layout == Layout::C {
        // C takes any bytes, but in Big5, GBK and Shift-JIS a character can end in that of `\`.
        let mut after_such = bytes
            .windows(3)
            .filter(|it| it[0] >= 0x80 && it[1] == b'\\')
            .map(|it| it[2]);
        if encoding.is_single_byte() {
            // A few characters are too little to guess from.
            encoding = BIG5;
            if !after_such.any(|next| matches!(next, b'\r' | b'\n' | b'"')) {
                return bytes;
            }
        } else if after_such.next().is_none() {
            return bytes;
        }
    }
    encoding
        .decode_without_bom_handling(&bytes)
        .0
        .into_owned()
        .into_bytes()
}
