//! Names inside an upload: UTF-8 paths, relative, with `/` between folders.

use std::borrow::Cow;
use std::collections::BTreeMap;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{BIG5, Encoding};
use model::Obstacle;
use model::names::has_ending;
use model::text::{composed, listed, natural_order};

const MAX_FOLDER_LEVELS: usize = 64;
const MAX_PATH_BYTES: usize = 2048;
/// Linux's limit for one file's or folder's name.
const MAX_NAME_BYTES: usize = 255;

/// Decodes names that Windows wrote in its local code page.
#[derive(Default)]
pub struct NameDecoder(Option<&'static Encoding>);

impl NameDecoder {
    /// One name is too little to guess from, so this takes all names that came together.
    pub fn for_names(names: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let mut detector = None;
        let mut suggests_big5 = false;
        for name in names {
            let name = name.as_ref();
            if str::from_utf8(name).is_ok() {
                continue;
            }
            suggests_big5 |= has_backslash_in_character(name);
            let detector =
                detector.get_or_insert_with(|| EncodingDetector::new(Iso2022JpDetection::Deny));
            detector.feed(name, false);
            detector.feed(b"\n", false);
        }
        let guess = detector.map(|detector| detector.guess(None, Utf8Detection::Deny));
        if suggests_big5 && guess.is_some_and(Encoding::is_single_byte) {
            return Self(Some(BIG5));
        }
        Self(guess)
    }

    /// Call this before splitting a path: in Big5 and Shift-JIS, a character may end in the byte `\`.
    pub fn decode<'a>(&mut self, name: &'a [u8]) -> Cow<'a, str> {
        if let Ok(name) = str::from_utf8(name) {
            return name.into();
        }
        if self.0.is_none() {
            *self = Self::for_names([name]);
        }
        let encoding = self.0.unwrap_or(encoding_rs::UTF_8);
        encoding.decode_without_bom_handling(name).0
    }
}

/// The detector cannot tell from one character, but `é\.c` is no name, and Big5's `許.c` is.
fn has_backslash_in_character(name: &[u8]) -> bool {
    name.array_windows().any(|&[before, byte, after]| {
        !before.is_ascii() && byte == b'\\' && !after.is_ascii_alphanumeric()
    })
}

fn components(name: &str) -> impl Iterator<Item = &str> {
    name.split(['/', '\\'])
        .filter(|component| !matches!(*component, "" | "."))
}

pub fn leads_upwards(name: &str) -> bool {
    components(name).any(|component| component == "..")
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
    let components: Vec<_> = components(name)
        .skip(usize::from(has_drive))
        .filter(|component| *component != "..")
        .collect();
    composed(&components.join("/")).replace(char::is_control, "_")
}

/// A path that a file system takes. A name that is too long, as 86 Chinese characters are, is
/// shortened.
pub fn storable(path: &str) -> Result<String, Obstacle> {
    let components: Vec<_> = path.split('/').map(shortened).collect();
    let path = components.join("/");
    if components.len() > MAX_FOLDER_LEVELS || path.len() > MAX_PATH_BYTES {
        return Err(Obstacle::upload(format!(
            "{}... has over {MAX_FOLDER_LEVELS} levels of folders or {MAX_PATH_BYTES} bytes in its path; move it up",
            &path[..path.floor_char_boundary(60)]
        )));
    }
    Ok(path)
}

/// Keeps the start and the ending. A hash between them keeps different names apart.
fn shortened(name: &str) -> String {
    if name.len() <= MAX_NAME_BYTES {
        return name.to_owned();
    }
    let start = &name[..name.floor_char_boundary(180)];
    let end = &name[name.ceil_char_boundary(name.len() - 30)..];
    let hash = blake3::hash(name.as_bytes()).to_hex();
    format!("{start}~{}~{end}", &hash[..8])
}

/// Where `link` ends, given every link's target. `None` if it leaves the upload or loops.
pub fn follow(link: &str, links: &BTreeMap<String, String>) -> Option<String> {
    const MAX_HOPS: usize = 8;
    let mut path = link.to_owned();
    for _ in 0..MAX_HOPS {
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
    let mut path: Vec<_> = components(parent(link)).collect();
    for component in components(target) {
        if component == ".." {
            path.pop()?;
        } else {
            path.push(component);
        }
    }
    Some(composed(&path.join("/")))
}

/// Either part may be empty.
pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() || name.is_empty() {
        [folder, name].concat()
    } else {
        format!("{folder}/{name}")
    }
}

/// Empty for a file at the top.
pub fn parent(path: &str) -> &str {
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
    if folder.is_empty() {
        return Some(path);
    }
    path.strip_prefix(folder)?.strip_prefix('/')
}

/// The file's name without its ending; `.tar.gz` is one ending.
pub fn without_ending(path: &str) -> &str {
    let name = file_name(path);
    match name.rsplit_once('.') {
        Some((stem, _)) if has_ending(stem, ["tar"]) && stem.len() > 4 => &stem[..stem.len() - 4],
        Some((stem, _)) if !stem.is_empty() => stem,
        _ => name,
    }
}

/// In natural order, and each once.
pub fn in_order<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut names: Vec<_> = names.collect();
    names.sort_by(|a, b| natural_order(a, b));
    names.dedup();
    names.into_iter().map(str::to_owned).collect()
}

/// A note of `start` and the first few of `names`, or `None` if there are no names.
pub fn note<'a>(start: &str, names: impl IntoIterator<Item = &'a String>) -> Option<String> {
    let names = listed(in_order(names.into_iter().map(String::as_str)));
    (!names.is_empty()).then(|| format!("{start} {names}"))
}
