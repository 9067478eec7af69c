//! What to colour in a source file. One pass and no grammar, so it also reads broken code.

use super::tokens::{is_name, quoted_length, token_length};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Highlight {
    Comment,
    Keyword,
    Number,
    Quoted,
}

/// What ends a statement and a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Braces,
    /// Braces for blocks, but a line's end will do for a statement.
    Lines,
    Indented,
}

struct Dialect {
    layout: Layout,
    endings: &'static str,
    /// `#`, or `//` together with `/* */`.
    comment: &'static str,
    /// Strings that may span lines: how they open and close, and whether `\` escapes.
    long_quotes: &'static [(&'static str, &'static str, bool)],
    /// Whether `'` may stand alone, as in `&'a str`.
    has_lifetimes: bool,
    keywords: &'static str,
}

const C: Dialect = Dialect {
    layout: Layout::Braces,
    endings: "c h cpp cc cxx c++ cp hpp hh hxx h++ tpp ipp inl",
    comment: "//",
    long_quotes: &[],
    has_lifetimes: false,
    keywords: "auto bool break case catch char class const constexpr continue default define \
        delete do double else endif enum explicit extern false float for friend goto if ifdef \
        ifndef include inline int long namespace new noexcept nullptr operator override pragma \
        private protected public return short signed sizeof static struct switch template this \
        throw true try typedef typename union unsigned using virtual void volatile while",
};

const DIALECTS: [Dialect; 8] = [
    C,
    Dialect {
        endings: "java",
        long_quotes: &[("\"\"\"", "\"\"\"", true)],
        keywords: "abstract assert boolean break byte case catch char class continue default do \
            double else enum extends false final finally float for if implements import \
            instanceof int interface long new null package private protected public record \
            return short static super switch synchronized this throw throws true try var void while",
        ..C
    },
    Dialect {
        endings: "cs",
        long_quotes: &[("\"\"\"", "\"\"\"", false), ("@\"", "\"", false)],
        keywords: "abstract as async await base bool break byte case catch char class const \
            continue decimal default do double else enum false finally float for foreach if in \
            int interface internal is long namespace new null object out override private \
            protected public readonly record ref return static string struct switch this throw \
            true try using var virtual void while",
        ..C
    },
    Dialect {
        endings: "go",
        layout: Layout::Lines,
        long_quotes: &[("`", "`", false)],
        keywords: "break case chan const continue default defer else fallthrough false for func go \
            goto if import interface map nil package range return select struct switch true type var",
        ..C
    },
    Dialect {
        endings: "js mjs cjs ts",
        layout: Layout::Lines,
        long_quotes: &[("`", "`", true)],
        keywords: "async await break case catch class const continue default delete do else export \
            extends false finally for from function if import in instanceof let new null of return \
            static super switch this throw true try typeof undefined var while yield",
        ..C
    },
    Dialect {
        endings: "rs",
        long_quotes: &[
            ("r#\"", "\"#", false),
            ("r\"", "\"", false),
            ("\"", "\"", true),
        ],
        has_lifetimes: true,
        keywords: "as async await break const continue crate dyn else enum false fn for if impl in \
            let loop match mod move mut pub ref return self Self static struct super trait true \
            type unsafe use where while",
        ..C
    },
    Dialect {
        endings: "py",
        layout: Layout::Indented,
        comment: "#",
        long_quotes: &[("\"\"\"", "\"\"\"", true), ("'''", "'''", true)],
        keywords: "False None True and as assert async await break class continue def del elif else \
            except finally for from global if import in is lambda nonlocal not or pass raise \
            return try while with yield",
        ..C
    },
    Dialect {
        endings: "sh bash mk makefile",
        layout: Layout::Lines,
        comment: "#",
        keywords: "case do done elif else esac export fi for function if in local return then until while",
        ..C
    },
];

fn dialect_of(name: &str) -> Option<&'static Dialect> {
    let ending = name.rsplit(['.', '/']).next().unwrap_or(name);
    let has_ending = |it: &&Dialect| {
        it.endings
            .split(' ')
            .any(|it| it.eq_ignore_ascii_case(ending))
    };
    DIALECTS.iter().find(has_ending)
}

/// None where the file's language is not known.
pub fn layout_of(name: &str) -> Option<Layout> {
    dialect_of(name).map(|it| it.layout)
}

/// All of `text`, in pieces. The file's name tells the language, and any other text is one piece.
pub fn highlight<'a>(
    name: &str,
    text: &'a str,
) -> impl Iterator<Item = (Option<Highlight>, &'a str)> {
    let dialect = dialect_of(name);
    let mut keywords = Vec::from_iter(dialect.iter().flat_map(|it| it.keywords.split(' ')));
    keywords.sort_unstable();
    let mut rest = text;
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let (style, length) = dialect.map_or((None, rest.len()), |it| it.piece(rest, first));
        let piece;
        (piece, rest) = rest.split_at(length);
        let is_keyword = || is_name(piece) && keywords.binary_search(&piece).is_ok();
        Some((
            style.or_else(|| is_keyword().then_some(Highlight::Keyword)),
            piece,
        ))
    })
}

impl Dialect {
    fn piece(&self, rest: &str, first: char) -> (Option<Highlight>, usize) {
        if first.is_whitespace() {
            return (None, rest.len() - rest.trim_start().len());
        }
        if rest.starts_with(self.comment) {
            return (
                Some(Highlight::Comment),
                rest.find('\n').unwrap_or(rest.len()),
            );
        }
        if self.comment == "//" && rest.starts_with("/*") {
            return (
                Some(Highlight::Comment),
                enclosed_length(rest, ("/*", "*/", false)),
            );
        }
        if let Some(&quotes) = self.long_quotes.iter().find(|it| rest.starts_with(it.0)) {
            return (Some(Highlight::Quoted), enclosed_length(rest, quotes));
        }
        if first == '\'' {
            let after = || rest.chars().skip(1);
            let is_character = after().next() == Some('\\') || after().nth(1) == Some('\'');
            return match self.has_lifetimes && !is_character {
                true => (None, 1),
                false => (Some(Highlight::Quoted), quoted_length(rest)),
            };
        }
        // A shell's `$#` starts no comment.
        if rest.starts_with("$#") {
            return (None, 2);
        }
        let length = token_length(rest, first);
        let token = &rest[..length];
        let is_number = (token.trim_start_matches('.')).starts_with(|c: char| c.is_ascii_digit());
        match is_number {
            true => (Some(Highlight::Number), length),
            false => (
                token.contains(['"', '\'']).then_some(Highlight::Quoted),
                length,
            ),
        }
    }
}

fn enclosed_length(rest: &str, (open, close, has_escapes): (&str, &str, bool)) -> usize {
    let bytes = rest.as_bytes();
    let mut at = open.len();
    while at < bytes.len() {
        if bytes[at..].starts_with(close.as_bytes()) {
            return at + close.len();
        }
        at += 1 + usize::from(has_escapes && bytes[at] == b'\\');
    }
    rest.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn coloured(name: &str, text: &str) -> String {
        let pieces =
            highlight(name, text).filter_map(|(style, it)| Some(format!("{:?}:{it}", style?)));
        pieces.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn each_language_has_its_own_comments_and_strings() {
        for (name, text, expected) in [
            (
                "a.CPP",
                "int x=1'0; /*if*/ R\"(\")\"",
                "Keyword:int Number:1'0 Comment:/*if*/ Quoted:R\"(\")\"",
            ),
            (
                "a.py",
                "x//2 # if\n'''a\n'b'''",
                "Number:2 Comment:# if Quoted:'''a\n'b'''",
            ),
            (
                "a.rs",
                "fn f<'a>('x', \"\n\")",
                "Keyword:fn Quoted:'x' Quoted:\"\n\"",
            ),
            ("a.go", "`\\` // x", "Quoted:`\\` Comment:// x"),
            ("a.js", "let a=`\\``", "Keyword:let Quoted:`\\``"),
            ("a.cs", "@\"\\\" null", "Quoted:@\"\\\" Keyword:null"),
            (
                "A.java",
                "\"\"\"\n\"\n\"\"\" new",
                "Quoted:\"\"\"\n\"\n\"\"\" Keyword:new",
            ),
            ("src/Makefile", "$# # x", "Comment:# x"),
            ("notes.txt", "if 1 // x", ""),
        ] {
            assert_eq!(coloured(name, text), expected, "{name}");
        }
    }

    #[test]
    fn the_pieces_are_the_text() {
        let mut random = fastrand::Rng::with_seed(1);
        let parts = Vec::from_iter("\"'`\\/*#R(r@$.1e é王\u{a0}\n\0".chars());
        for dialect in DIALECTS.iter().cycle().take(8000) {
            let text: String = (0..12).filter_map(|_| random.choice(&parts)).collect();
            let name = dialect.endings.split(' ').next().unwrap();
            assert_eq!(
                String::from_iter(highlight(name, &text).map(|it| it.1)),
                text
            );
        }
    }
}
