//! Splits tokens into statements, and guesses what each does. It needs no grammar.

use super::tokens::{Kind, Token};

const IMPORT_WORDS: [&str; 6] = ["#", "import", "from", "using", "use", "package"];
/// A statement with one of these before its first name declares nothing.
#[rustfmt::skip]
const ACTION_KEYWORDS: [&str; 19] = [
    "return", "new", "else", "do", "in", "if", "elif", "while", "not", "throw", "raise", "case",
    "delete", "goto", "await", "yield", "assert", "with", "match",
];

pub struct Statement<'c, 'a> {
    /// Without the token that ends it.
    pub tokens: &'c [Token<'a>],
    pub end: End,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    Semicolon,
    LineBreak,
    OpeningBrace,
    ClosingBrace,
}

/// The head of a `for` loop stays one statement.
pub fn statements<'c, 'a>(code: &'c [Token<'a>]) -> impl Iterator<Item = Statement<'c, 'a>> {
    let mut open_parentheses = 0u32;
    let ends_statement = move |token: &Token| {
        match token.text {
            "(" => open_parentheses += 1,
            ")" => open_parentheses = open_parentheses.saturating_sub(1),
            "{" | "}" => open_parentheses = 0,
            _ => {}
        }
        open_parentheses == 0 && matches!(token.text, ";" | "{" | "}")
    };
    code.split_inclusive(ends_statement).filter_map(|tokens| {
        let (last, tokens) = tokens.split_last()?;
        let end = match last.text {
            "{" => End::OpeningBrace,
            "}" => End::ClosingBrace,
            _ if last.is_implied => End::LineBreak,
            _ => End::Semicolon,
        };
        Some(Statement { tokens, end })
    })
}

impl<'c, 'a> Statement<'c, 'a> {
    pub fn is_import(&self) -> bool {
        let first = self.tokens.first();
        first.is_some_and(|first| IMPORT_WORDS.contains(&first.text))
    }

    /// Like `if (false)`.
    pub fn is_false_condition(&self) -> bool {
        let words = self.tokens.iter().map(|token| token.text);
        let mut words = words.filter(|&word| word != "(");
        matches!(words.next(), Some("if" | "while"))
            && matches!(words.next(), Some("false" | "False" | "0"))
            && matches!(words.next(), Some(")" | ":") | None)
    }

    /// Where a line break ends a statement, `puts a` is a call and not a type and a name.
    pub fn may_start_with_type(&self) -> bool {
        let first = self.tokens.first();
        self.end != End::LineBreak || first.is_some_and(|first| first.kind == Kind::Keyword)
    }

    /// The position of the name that it declares, after a type or a keyword.
    pub fn declared_name(&self) -> Option<usize> {
        let mut open_angles = 0;
        let mut follows_type = false;
        for (position, token) in self.tokens.iter().enumerate() {
            if token.is_name()
                && follows_type
                && open_angles == 0
                && can_follow_declared_name(self.tokens.get(position + 1))
            {
                return Some(position);
            }
            match token.text {
                "<" => open_angles += 1,
                ">" | ">>" if open_angles >= token.text.len() => open_angles -= token.text.len(),
                "::" | "." | "*" | "&" | "[" | "]" | ":" if position > 0 => {}
                "@" => {}
                "," if open_angles > 0 => {}
                _ if token.is_name() => {}
                word if token.kind == Kind::Keyword && !ACTION_KEYWORDS.contains(&word) => {}
                _ => return None,
            }
            follows_type =
                token.kind != Kind::Symbol || matches!(token.text, ">" | ">>" | "]" | "*" | "&");
        }
        None
    }

    /// The name of the function or type whose body starts here. Takes [`Self::declared_name`].
    pub fn defined_name(&self, declared: usize) -> Option<&'c Token<'a>> {
        let next = self.tokens.get(declared + 1);
        let is_function = next.is_some_and(|next| next.text == "(");
        let is_type = matches!(self.tokens[declared - 1].text, "class" | "struct");
        let has_body = self.end == End::OpeningBrace;
        (has_body && (is_function || is_type)).then_some(&self.tokens[declared])
    }

    /// Whether it computes nothing, and so can stand anywhere. Takes [`Self::declared_name`].
    pub fn is_bare_declaration(&self, declared: usize) -> bool {
        let mut pairs = self.tokens[declared..].array_windows();
        self.end != End::OpeningBrace
            && pairs.all(|[sign, value]| sign.text != "=" || is_constant(value))
    }
}

fn can_follow_declared_name(next: Option<&Token>) -> bool {
    next.is_none_or(|next| {
        matches!(
            next.text,
            ";" | "=" | "," | "(" | "[" | ":" | "extends" | "implements"
        )
    })
}

fn is_constant(token: &Token) -> bool {
    matches!(token.kind, Kind::Number | Kind::Quoted)
        || matches!(token.text, "true" | "false" | "null" | "nullptr" | "-")
}

/// The hash of the variable that these tokens assign to. It is the first of them.
pub fn assigned_name(statement: &[Token]) -> Option<u64> {
    let [name, sign, rest @ ..] = statement else {
        return None;
    };
    let is_assignment = match sign.text {
        "=" | "++" | "--" | "+=" => true,
        ":" => rest.first().is_some_and(|next| next.text == "="),
        _ => false,
    };
    (name.is_name() && is_assignment).then_some(name.hash)
}
