//! How many pages a PDF has, and their shape. The browser's viewer draws them, but tells neither.

use std::io::Read;
use std::sync::LazyLock;

use flate2::read::ZlibDecoder;
use model::log::OrLog;
use regex::bytes::Regex;
use serde::Serialize;

/// Of all compressed objects together.
const MAX_UNPACKED_BYTES: u64 = 32 << 20;
const MAX_PAGES: u32 = 5000;
const A4: f64 = 297.0 / 210.0;

static OBJECT_STREAM: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s-u)/ObjStm\b.{0,400}?stream\r?\n"));
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)<<|>>|/Type\s*/Pages\b|/Count\s+(\d+)(\s+\d+\s+R\b)?"));
static MEDIA_BOX: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)/MediaBox\s*\[([-+.\d\s]+)\]"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Pages {
    /// It is not known for a file that is damaged or encrypted.
    count: Option<u32>,
    /// Of the first page. The viewer fits any other into the same box.
    height_by_width: f64,
}

/// What matters of a dictionary.
#[derive(Default)]
struct Dictionary {
    is_page_tree: bool,
    count: Option<u32>,
}

impl Pages {
    pub fn of(pdf: &[u8]) -> Self {
        let unpacked = compressed_objects(pdf);
        let count = page_count(pdf).max(page_count(&unpacked));
        Self {
            count: count.filter(|count| (1..=MAX_PAGES).contains(count)),
            height_by_width: shape(pdf).or_else(|| shape(&unpacked)).unwrap_or(A4),
        }
    }
}

fn compressed_objects(pdf: &[u8]) -> Vec<u8> {
    let mut unpacked = Vec::new();
    let mut starts = OBJECT_STREAM
        .find_iter(pdf)
        .map(|head| head.end())
        .peekable();
    while let Some(start) = starts.next() {
        let end = starts.peek().copied().unwrap_or(pdf.len());
        let room = MAX_UNPACKED_BYTES.saturating_sub(unpacked.len() as u64);
        let mut stream = ZlibDecoder::new(&pdf[start..end]).take(room);
        stream
            .read_to_end(&mut unpacked)
            .or_log("unpack a PDF's objects");
    }
    unpacked
}

/// The root of the page tree has the largest `/Count`. Bookmarks have that key too.
fn page_count(objects: &[u8]) -> Option<u32> {
    let mut open: Vec<Dictionary> = Vec::new();
    let mut largest = None;
    for token in TOKEN.captures_iter(objects) {
        match (&token[0], open.last_mut()) {
            (b"<<", _) => open.push(Dictionary::default()),
            (_, None) => {}
            (b">>", Some(innermost)) => {
                if innermost.is_page_tree {
                    largest = largest.max(innermost.count);
                }
                open.pop();
            }
            (_, Some(innermost)) => match (token.get(1), token.get(2)) {
                (None, _) => innermost.is_page_tree = true,
                (Some(count), None) => {
                    innermost.count = String::from_utf8_lossy(count.as_bytes()).parse().ok();
                }
                // The number is that of another object.
                (Some(_), Some(_)) => {}
            },
        }
    }
    largest
}

fn shape(objects: &[u8]) -> Option<f64> {
    let media_box = MEDIA_BOX.captures(objects)?;
    let numbers = str::from_utf8(&media_box[1]).ok()?.split_whitespace();
    let numbers: Vec<f64> = numbers.filter_map(|number| number.parse().ok()).collect();
    let [left, bottom, right, top] = numbers[..] else {
        return None;
    };
    let ratio = ((top - bottom) / (right - left)).abs();
    (0.1..10.0).contains(&ratio).then_some(ratio)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::Compression;
    use flate2::write::ZlibEncoder;

    use super::*;

    const OBJECTS: &[u8] = b"<</Type/Outlines/Count 40>> <</Type /Pages /Count 2>>
        <</Count 3/Resources<</Font<<>>>>/MediaBox [0 0 400 300.0]/Type/Pages>>";
    const SLIDES: Pages = Pages {
        count: Some(3),
        height_by_width: 0.75,
    };

    #[test]
    fn pages_are_counted_in_plain_and_compressed_objects() {
        assert_eq!(Pages::of(OBJECTS), SLIDES);
        let head = b"%PDF-1.5\n<</Type/ObjStm/Filter/FlateDecode>>\nstream\r\n".to_vec();
        let mut pdf = ZlibEncoder::new(head, Compression::best());
        pdf.write_all(OBJECTS).unwrap();
        let pdf = [&pdf.finish().unwrap(), &b"\nendstream"[..]].concat();
        assert_eq!(Pages::of(&pdf), SLIDES);
        for end in 0..pdf.len() {
            assert!(Pages::of(&pdf[..end]).count <= SLIDES.count);
        }
    }

    #[test]
    fn what_makes_no_sense_is_not_known() {
        for count in ["0", "99999999999", "7 0 R"] {
            let pdf = format!(">> <</Type/Pages/Count {count}/MediaBox[0 0 0 0]>>");
            let pages = Pages::of(pdf.as_bytes());
            assert_eq!((pages.count, pages.height_by_width), (None, A4));
        }
    }
}
