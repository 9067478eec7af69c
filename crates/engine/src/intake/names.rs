//! Names inside an upload: UTF-8 paths, relative, with `/` between folders.

use std::borrow::Cow;
use std::collections::BTreeMap;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{BIG5, Encoding};
use model::Obstacle;
use model::names::has_ending;
use model::text::{composed, listed, natural_order};

const MOST_FOLDER_LEVELS: usize = 64;
const MOST_PATH_BYTES: usize = 2048;
/// Linux's limit for one file's or folder's name.
const MOST_NAME_BYTES: usize = 255;

/// Decodes names that Windows wrote in its local code page.
#[derive(Default)]
pub struct NameDecoder(Option<&'static Encoding>);

impl NameDecoder {
    /// One name is little to guess from, so all that came together are weighed together.
    pub fn for_names(names: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let mut detector = None;
        let mut ends_in_backslash = false;
        for name in names {
            if str::from_utf8(name.as_ref()).is_err() {
                let detector =
                    detector.get_or_insert_with(|| EncodingDetector::new(Iso2022JpDetection::Deny));
                let is_cut =
                    |it: &[u8]| it[0] >= 0x80 && it[1] == b'\\' && !it[2].is_ascii_alphanumeric();
                ends_in_backslash |= name.as_ref().windows(3).any(is_cut);
                detector.feed(name.as_ref(), false);
                detector.feed(b"\n", false);
            }
        }
        let guess = detector.map(|detector| detector.guess(None, Utf8Detection::Deny));
        // One character is too little to guess from, but `é\.c` is no name and Big5's `許.c` is.
        let is_big5 = ends_in_backslash && guess.is_some_and(Encoding::is_single_byte);
        Self(if is_big5 { Some(BIG5) } else { guess })
    }

    /// Comes before any splitting: in Big5 and Shift-JIS a character may end in the byte of `\`.
    pub fn decode<'a>(&mut self, name: &'a [u8]) -> Cow<'a, str> {
        if let Ok(name) = str::from_utf8(name) {
            return name.into();
        }
        self.0 = self.0.or_else(|| Self::for_names([name]).0);
        let encoding = self.0.unwrap_or(encoding_rs::UTF_8);
        encoding.decode_without_bom_handling(name).0
    }
}

fn steps(name: &str) -> impl Iterator<Item = &str> {
    name.split(['/', '\\'])
        .filter(|step| !matches!(*step, "" | "."))
}

pub fn climbs(name: &str) -> bool {
    steps(name).any(|step| step == "..")
}

fn is_absolute(name: &str) -> bool {
    match name.as_bytes() {
        [drive, b':', b'/' | b'\\', ..] => drive.is_ascii_alphabetic(),
        bytes => matches!(bytes.first(), Some(b'/' | b'\\')),
    }
}

/// A path that stays below its folder: no root, drive, `..` or control character. Its accents
/// are composed, so that it is one name whichever system wrote it.
pub fn relative(name: &str) -> String {
    let has_drive = is_absolute(name) && !name.starts_with(['/', '\\']);
    let steps: Vec<_> = steps(name)
        .skip(usize::from(has_drive))
        .filter(|step| *step != "..")
        .collect();
    composed(&steps.join("/")).replace(char::is_control, "_")
}

/// Shortens what is too long for a file's name, as 86 Chinese characters are.
pub fn storable(path: &str) -> Result<String, Obstacle> {
    let shortened = |name: &str| {
        if name.len() <= MOST_NAME_BYTES {
            return name.to_owned();
        }
        let start = &name[..name.floor_char_boundary(180)];
        let end = &name[name.ceil_char_boundary(name.len() - 30)..];
        let digest = blake3::hash(name.as_bytes()).to_hex();
        format!("{start}~{}~{end}", &digest[..8])
    };
    let steps: Vec<_> = path.split('/').map(shortened).collect();
    let path = steps.join("/");
    if steps.len() > MOST_FOLDER_LEVELS || path.len() > MOST_PATH_BYTES {
        return Err(Obstacle::upload(format!(
            "{}... has over {MOST_FOLDER_LEVELS} levels of folders or {MOST_PATH_BYTES} bytes in its path; move it up",
            &path[..path.floor_char_boundary(60)]
        )));
    }
    Ok(path)
}

/// Where `link` ends, given every link's target. None is outside the upload, or in a circle.
pub fn follow(link: &str, links: &BTreeMap<String, String>) -> Option<String> {
    const MOST_HOPS: usize = 8;
    let mut path = link.to_owned();
    for _ in 0..MOST_HOPS {
        match links.get(&path) {
            Some(target) => path = link_target(&path, target)?,
            None => return Some(path),
        }
    }
    None
}

fn link_target(link: &str, target: &str) -> Option<String> {
    if is_absolute(target) {
        return None;
    }
    let mut path: Vec<_> = steps(folder_of(link)).collect();
    for step in steps(target) {
        if step == ".." {
            path.pop()?;
        } else {
            path.push(step);
        }
    }
    Some(composed(&path.join("/")))
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() || name.is_empty() {
        [folder, name].concat()
    } else {
        format!("{folder}/{name}")
    }
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// `a`, `a/b` and `a/b/c`, for `a/b/c`.
pub fn prefixes(path: &str) -> impl Iterator<Item = &str> {
    let ends = path.match_indices('/').map(|(at, _)| at);
    ends.chain([path.len()]).map(|end| &path[..end])
}

/// The rest of `path`, if it lies in `folder`.
pub fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    match folder {
        "" => Some(path),
        _ => path.strip_prefix(folder)?.strip_prefix('/'),
    }
}

/// The file's name without its ending; `.tar.gz` is one ending.
pub fn stem(path: &str) -> &str {
    let name = file_name(path);
    match name.rsplit_once('.') {
        Some((stem, _)) if has_ending(stem, ["tar"]) && stem.len() > 4 => &stem[..stem.len() - 4],
        Some((stem, _)) if !stem.is_empty() => stem,
        _ => name,
    }
}

/// In natural order, and each once.
pub fn in_order(mut names: Vec<&str>) -> Vec<String> {
    names.sort_by(|a, b| natural_order(a, b));
    names.dedup();
    names.into_iter().map(str::to_owned).collect()
}

/// `start` and the first few of `names`, if there are any.
pub fn note<'a>(start: &str, names: impl IntoIterator<Item = &'a String>) -> Option<String> {
    let names = listed(in_order(names.into_iter().map(String::as_str).collect()));
    (!names.is_empty()).then(|| format!("{start} {names}"))
}
