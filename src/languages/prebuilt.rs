//! What a language has built once, for many builds.

/// It is made from one file.
#[derive(Clone, Debug, Hash)]
pub struct Prebuilt {
    pub file: &'static str,
    pub text: String,
    pub command: Vec<String>,
    pub usage: PrebuiltUsage,
}

#[derive(Clone, Copy, Debug, Hash)]
pub enum PrebuiltUsage {
    /// Its folder is searched for headers first. A build can do without.
    Searched,
    /// Each build waits for `FILE.o`, and takes it in place of the file.
    Object,
    /// This flag names the file, beside which its products lie. A build can do without.
    NamedBy(&'static str),
    /// Each build waits for a copy of this folder.
    Copied(&'static str),
}
