//! The pictures of a notebook. Each lies within the page, so that reading it makes no request.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use model::notebook::Cell;

/// How Markdown names a picture that is stored in its cell.
pub(super) const ATTACHMENT_SCHEME: &str = "attachment";
/// Takes the place of one that lies elsewhere, or is too large.
pub(super) const NOT_SHOWN: &str = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' \
    width='150' height='26'%3E%3Ctext x='75' y='17' text-anchor='middle' font-family='sans-serif' \
    font-size='13' fill='%23777'%3EPicture not shown%3C/text%3E%3C/svg%3E";
/// No browser runs a script in an `img`, even if that is SVG.
const FORMATS: [&str; 6] = ["png", "jpeg", "jpg", "gif", "webp", "svg+xml"];

/// How many more bytes of pictures a page takes. Its clones share that number.
#[derive(Clone)]
pub(super) struct PictureBudget(Arc<AtomicUsize>);

impl PictureBudget {
    pub(super) fn new(bytes: usize) -> Self {
        Self(Arc::new(AtomicUsize::new(bytes)))
    }

    /// `address`, if it holds a picture for which there is room.
    pub(super) fn admit<'a>(&self, address: &'a str) -> &'a str {
        let spend = |left: usize| left.checked_sub(address.len());
        let order = Ordering::Relaxed;
        if picture_at_start(address) == Some(address)
            && self.0.fetch_update(order, order, spend).is_ok()
        {
            address
        } else {
            NOT_SHOWN
        }
    }
}

/// `data:` addresses, by the address that a text has for each.
#[derive(Default)]
pub(super) struct Pictures(HashMap<String, String>);

impl Pictures {
    pub(super) fn attached_to(cell: &Cell) -> Self {
        let mut pictures = Self::default();
        for (name, formats) in &cell.attachments {
            if let Some((media_type, content)) = formats.first_key_value() {
                let base64: String = content.0.split_ascii_whitespace().collect();
                let address = format!("data:{media_type};base64,{base64}");
                pictures.0.insert(key(name), address);
            }
        }
        pictures
    }

    /// Moves the pictures that `text` spells out, as Colab's do, in here. Then no parser has to read
    /// through megabytes.
    pub(super) fn take_from(&mut self, mut text: &str) -> String {
        let mut rest = String::new();
        while let Some(start) = text.find("data:image/") {
            rest += &text[..start];
            text = &text[start..];
            let length = match picture_at_start(text) {
                Some(address) => {
                    let name = format!("inline-{}", self.0.len());
                    rest += &format!("{ATTACHMENT_SCHEME}:{name}");
                    self.0.insert(name, address.to_owned());
                    address.len()
                }
                None => {
                    rest += "data:";
                    "data:".len()
                }
            };
            text = &text[length..];
        }
        rest + text
    }

    pub(super) fn get(&self, address: &str) -> Option<&str> {
        let name = address.strip_prefix(ATTACHMENT_SCHEME)?.strip_prefix(':')?;
        self.0.get(&key(name)).map(String::as_str)
    }
}

/// An address may have a name's characters as they are, or percent-encoded.
fn key(name: &str) -> String {
    let decoded = percent_encoding::percent_decode_str(name);
    decoded.decode_utf8_lossy().into_owned()
}

/// The `data:` address of a picture, if `text` starts with one.
fn picture_at_start(text: &str) -> Option<&str> {
    let after_type = text.strip_prefix("data:image/")?;
    let content = FORMATS
        .iter()
        .find_map(|format| after_type.strip_prefix(format)?.strip_prefix(";base64,"))?;
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
    let length = content.bytes().take_while(is_base64).count();
    Some(&text[..text.len() - content.len() + length])
}
