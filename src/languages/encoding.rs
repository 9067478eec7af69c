//! Sources that an editor has saved in an old way.

use encoding_rs::Encoding;

use crate::text::guess_encoding;

/// DOS editors end a file with it.
const END_OF_FILE_MARK: u8 = 0x1a;

/// UTF-8, where `choose` names an encoding from the bytes and the likeliest one.
pub fn recoded(
    mut bytes: Vec<u8>,
    choose: fn(&[u8], &'static Encoding) -> Option<&'static Encoding>,
) -> Vec<u8> {
    bytes.pop_if(|last| *last == END_OF_FILE_MARK);
    let is_legacy = str::from_utf8(&bytes).is_err();
    match is_legacy
        .then(|| choose(&bytes, guess_encoding(&bytes)))
        .flatten()
    {
        Some(encoding) => encoding
            .decode_without_bom_handling(&bytes)
            .0
            .into_owned()
            .into_bytes(),
        None => bytes,
    }
}
