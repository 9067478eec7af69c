//! The value of an `#if`.

use super::macros::{ExpansionLimit, Macros};
use crate::syntax::tokens::Token;

const MAX_DEPTH: usize = 64;

/// From the loosest binding to the tightest.
const OPERATORS: [&[&str]; 10] = [
    &["||", "or"],
    &["&&", "and"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

#[derive(Clone, Copy)]
pub(super) struct Condition {
    pub holds: bool,
    /// It rests on a macro that a compiler flag or a system header could set otherwise.
    pub is_assumed: bool,
}

pub(super) fn evaluate(
    tokens: &[Token],
    macros: &mut Macros,
    is_cpp: bool,
) -> Result<Condition, ExpansionLimit> {
    let mut is_assumed = false;
    let mut replaced = Vec::new();
    let mut rest = tokens;
    while let [token, after @ ..] = rest {
        rest = after;
        if !token.is("defined") {
            replaced.push(token.clone());
            continue;
        }
        let name;
        (name, rest) = match after {
            [open, name, _, after @ ..] if open.is("(") => (name, after),
            [name, after @ ..] => (name, after),
            [] => break,
        };
        let known = (macros.is_defined(&name.text).then_some(true))
            .or_else(|| predefined(&name.text, is_cpp).map(|value| value != 0));
        is_assumed |= known.is_none();
        replaced.push(token.with_text(if known == Some(true) { "1" } else { "0" }));
    }
    let mut expression = Expression {
        rest: &macros.expand(replaced)?,
        is_cpp,
        is_assumed,
    };
    let value = (expression.binary(0, 0)).filter(|_| expression.rest.is_empty());
    Ok(Condition {
        holds: value.is_none_or(|value| value != 0),
        is_assumed: expression.is_assumed || value.is_none(),
    })
}

/// What a compiler on Linux sets; 0 for what it leaves undefined.
fn predefined(name: &str, is_cpp: bool) -> Option<i64> {
    match name {
        "__cplusplus" => Some(if is_cpp { 201_703 } else { 0 }),
        "__GNUC__" => Some(12),
        "__linux__" | "__unix__" | "__STDC__" => Some(1),
        "_WIN32" | "_WIN64" | "WIN32" | "_MSC_VER" | "__MINGW32__" | "__APPLE__" => Some(0),
        _ => None,
    }
}

struct Expression<'t> {
    rest: &'t [Token],
    is_cpp: bool,
    is_assumed: bool,
}

impl Expression<'_> {
    fn binary(&mut self, loosest: usize, depth: usize) -> Option<i64> {
        let mut left = self.operand(depth)?;
        while let [operator, after @ ..] = self.rest
            && let Some(level) = OPERATORS
                .iter()
                .position(|it| it.contains(&&*operator.text))
            && level >= loosest
        {
            self.rest = after;
            let right = self.binary(level + 1, depth + 1)?;
            left = applied(&operator.text, left, right)?;
        }
        Some(left)
    }

    fn operand(&mut self, depth: usize) -> Option<i64> {
        let token = self.rest.split_off_first().filter(|_| depth < MAX_DEPTH)?;
        match &*token.text {
            "(" => {
                let value = self.binary(0, depth + 1)?;
                self.rest.split_off_first()?.is(")").then_some(value)
            }
            "!" | "not" => Some((self.operand(depth + 1)? == 0).into()),
            "-" => self.operand(depth + 1)?.checked_neg(),
            "true" => Some(1),
            "false" => Some(0),
            name if token.is_name() => {
                let value = predefined(name, self.is_cpp);
                // A version number depends on the compiler and its flags.
                self.is_assumed |= value.is_none_or(|value| value > 1);
                Some(value.unwrap_or(0))
            }
            number => {
                let digits = number.trim_end_matches(['u', 'U', 'l', 'L']);
                match digits.strip_prefix("0x") {
                    Some(digits) => i64::from_str_radix(digits, 16),
                    None if digits.starts_with('0') => i64::from_str_radix(digits, 8),
                    None => digits.parse(),
                }
                .ok()
            }
        }
    }
}

fn applied(operator: &str, left: i64, right: i64) -> Option<i64> {
    Some(match operator {
        "||" | "or" => (left != 0 || right != 0).into(),
        "&&" | "and" => (left != 0 && right != 0).into(),
        "|" => left | right,
        "^" => left ^ right,
        "&" => left & right,
        "==" => (left == right).into(),
        "!=" => (left != right).into(),
        "<" => (left < right).into(),
        ">" => (left > right).into(),
        "<=" => (left <= right).into(),
        ">=" => (left >= right).into(),
        "<<" => left.checked_shl(right.try_into().ok()?)?,
        ">>" => left.checked_shr(right.try_into().ok()?)?,
        "+" => left.checked_add(right)?,
        "-" => left.checked_sub(right)?,
        "*" => left.checked_mul(right)?,
        "/" => left.checked_div(right)?,
        _ => left.checked_rem(right)?,
    })
}
