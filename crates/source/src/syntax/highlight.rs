//! What to colour in a source file. One pass and no grammar, so it also reads broken code.

use foldhash::HashSet;

use super::tokens::{is_name, quoted_length, token_length};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Highlight {
    Comment,
    Keyword,
    Number,
    Quoted,
}

/// A token, a comment or white space.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub highlight: Option<Highlight>,
    pub text: &'a str,
}

impl Piece<'_> {
    /// Whether it is the white space between tokens.
    pub fn is_blank(&self) -> bool {
        self.highlight.is_none() && self.text.starts_with(char::is_whitespace)
    }
}

/// What ends a statement and a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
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
    /// Strings that may span lines.
    long_quotes: &'static [Delimiters],
    /// Whether `'` may stand alone, as in `&'a str`.
    has_lifetimes: bool,
    keywords: &'static str,
}

struct Delimiters {
    open: &'static str,
    close: &'static str,
    /// Whether `\` escapes the next character.
    has_escapes: bool,
}

const fn raw(open: &'static str, close: &'static str) -> Delimiters {
    Delimiters {
        open,
        close,
        has_escapes: false,
    }
}

const fn escaping(quote: &'static str) -> Delimiters {
    Delimiters {
        open: quote,
        close: quote,
        has_escapes: true,
    }
}

const BLOCK_COMMENT: Delimiters = raw("/*", "*/");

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
        long_quotes: &[escaping("\"\"\"")],
        keywords: "abstract assert boolean break byte case catch char class continue default do \
            double else enum extends false final finally float for if implements import \
            instanceof int interface long new null package private protected public record \
            return short static super switch synchronized this throw throws true try var void while",
        ..C
    },
    Dialect {
        endings: "cs",
        long_quotes: &[raw("\"\"\"", "\"\"\""), raw("@\"", "\"")],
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
        long_quotes: &[raw("`", "`")],
        keywords: "break case chan const continue default defer else fallthrough false for func go \
            goto if import interface map nil package range return select struct switch true type var",
        ..C
    },
    Dialect {
        endings: "js mjs cjs ts",
        layout: Layout::Lines,
        long_quotes: &[escaping("`")],
        keywords: "async await break case catch class const continue default delete do else export \
            extends false finally for from function if import in instanceof let new null of return \
            static super switch this throw true try typeof undefined var while yield",
        ..C
    },
    Dialect {
        endings: "rs",
        long_quotes: &[raw("r#\"", "\"#"), raw("r\"", "\""), escaping("\"")],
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
        long_quotes: &[escaping("\"\"\""), escaping("'''")],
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
    DIALECTS.iter().find(|dialect| {
        let mut endings = dialect.endings.split(' ');
        endings.any(|known| known.eq_ignore_ascii_case(ending))
    })
}

/// `None` if the file's language is not known.
pub(crate) fn layout_of(name: &str) -> Option<Layout> {
    dialect_of(name).map(|dialect| dialect.layout)
}

/// All of `text`, in pieces. The file's name tells the language, and any other text is one piece.
pub fn highlight<'a>(name: &str, text: &'a str) -> impl Iterator<Item = Piece<'a>> {
    let dialect = dialect_of(name);
    let keywords = HashSet::from_iter(dialect.iter().flat_map(|it| it.keywords.split(' ')));
    let mut rest = text;
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let (mut highlight, length) = match dialect {
            Some(dialect) => dialect.next_piece(rest, first),
            None => (None, rest.len()),
        };
        let text = &rest[..length];
        rest = &rest[length..];
        if highlight.is_none() && is_name(text) && keywords.contains(text) {
            highlight = Some(Highlight::Keyword);
        }
        Some(Piece { highlight, text })
    })
}

impl Dialect {
    /// The colour and the length of the piece at the start of `rest`. It finds no keywords.
    fn next_piece(&self, rest: &str, first: char) -> (Option<Highlight>, usize) {
        if first.is_whitespace() {
            return (None, rest.len() - rest.trim_start().len());
        }
        if rest.starts_with(self.comment) {
            let line_length = rest.find('\n').unwrap_or(rest.len());
            return (Some(Highlight::Comment), line_length);
        }
        if self.comment == "//" && rest.starts_with(BLOCK_COMMENT.open) {
            return (Some(Highlight::Comment), BLOCK_COMMENT.length_in(rest));
        }
        if let Some(quotes) = self.long_quotes.iter().find(|it| rest.starts_with(it.open)) {
            return (Some(Highlight::Quoted), quotes.length_in(rest));
        }
        if first == '\'' {
            if self.has_lifetimes && !starts_with_character_literal(rest) {
                return (None, 1);
            }
            return (Some(Highlight::Quoted), quoted_length(rest));
        }
        // A shell's `$#` starts no comment.
        if rest.starts_with("$#") {
            return (None, 2);
        }
        let token = &rest[..token_length(rest, first)];
        let digits = token.trim_start_matches('.');
        let highlight = if digits.starts_with(|c: char| c.is_ascii_digit()) {
            Some(Highlight::Number)
        } else if token.contains(['"', '\'']) {
            Some(Highlight::Quoted)
        } else {
            None
        };
        (highlight, token.len())
    }
}

fn starts_with_character_literal(text: &str) -> bool {
    text.starts_with(r"'\") || text.chars().nth(2) == Some('\'')
}

impl Delimiters {
    /// The length of the string or comment that opens at the start of `text`.
    fn length_in(&self, text: &str) -> usize {
        let bytes = text.as_bytes();
        let mut at = self.open.len();
        while at < bytes.len() {
            if bytes[at..].starts_with(self.close.as_bytes()) {
                return at + self.close.len();
            }
            let is_escape = self.has_escapes && bytes[at] == b'\\';
            at += if is_escape { 2 } else { 1 };
        }
        text.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn coloured(name: &str, text: &str) -> String {
        let pieces =
            highlight(name, text).filter_map(|it| Some(format!("{:?}:{}", it.highlight?, it.text)));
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
                String::from_iter(highlight(name, &text).map(|it| it.text)),
                text
            );
        }
    }
}
