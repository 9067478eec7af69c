//! The student's macros, and their expansion.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use crate::syntax::tokens::Token;

const DEEPEST_ARGUMENT: usize = 64;
const MOST_EXPANDED_BYTES: usize = 2 << 20;

/// The macros nest too deeply or grow too large.
pub(super) struct Runaway;

struct Macro {
    /// `None` for a macro that takes no parentheses.
    parameters: Option<HashMap<Rc<str>, usize>>,
    is_variadic: bool,
    body: Vec<Token>,
}

enum Pending {
    Token(Token),
    /// From here on, this macro may be expanded again.
    EndOf(Rc<str>),
}

#[derive(Default)]
pub(super) struct Macros {
    defined: HashMap<Rc<str>, Rc<Macro>>,
    expanding: HashSet<Rc<str>>,
    expanded_bytes: usize,
}

impl Macros {
    /// Takes what follows `#define`.
    pub fn define(&mut self, tokens: &[Token]) {
        let [name, rest @ ..] = tokens else { return };
        let takes_arguments = matches!(rest, [open, ..] if open.is("(") && !open.follows_space);
        let close = rest.iter().position(|it| it.is(")"));
        let (list, body) = rest.split_at(close.filter(|_| takes_arguments).map_or(0, |at| at + 1));
        let names = list.windows(2).filter_map(|pair| match &*pair[1].text {
            "..." if !pair[0].is_name() => Some("__VA_ARGS__".into()),
            _ => pair[1].is_name().then(|| pair[1].text.clone()),
        });
        let definition = Macro {
            parameters: takes_arguments.then(|| names.zip(0..).collect()),
            is_variadic: list.iter().any(|it| it.is("...")),
            body: body.to_vec(),
        };
        self.defined.insert(name.text.clone(), definition.into());
    }

    pub fn undefine(&mut self, name: &str) {
        self.defined.remove(name);
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.defined.contains_key(name)
    }

    /// What a macro expands to carries the line on which the macro was used.
    pub fn expand(&mut self, tokens: Vec<Token>) -> Result<Vec<Token>, Runaway> {
        self.expand_nested(tokens, 0)
    }

    fn expand_nested(&mut self, tokens: Vec<Token>, depth: usize) -> Result<Vec<Token>, Runaway> {
        if depth > DEEPEST_ARGUMENT {
            return Err(Runaway);
        }
        let mut expanded = Vec::with_capacity(tokens.len());
        let mut pending: Vec<_> = tokens.into_iter().rev().map(Pending::Token).collect();
        while let Some(token) = self.take(&mut pending) {
            let Some(definition) = self.applicable(&token, &pending) else {
                expanded.push(token);
                continue;
            };
            let arguments = self.take_arguments(&definition, &mut pending)?;
            let body = self.substituted(&definition, &arguments, depth)?;
            self.expanding.insert(token.text.clone());
            pending.push(Pending::EndOf(token.text));
            let line = token.line;
            let moved = |it| Pending::Token(Token { line, ..it });
            pending.extend(body.into_iter().rev().map(moved));
        }
        Ok(expanded)
    }

    fn take(&mut self, pending: &mut Vec<Pending>) -> Option<Token> {
        loop {
            match pending.pop()? {
                Pending::Token(token) => return Some(token),
                Pending::EndOf(name) => self.expanding.remove(&name),
            };
        }
    }

    fn applicable(&self, token: &Token, pending: &[Pending]) -> Option<Rc<Macro>> {
        let definition = self.defined.get(&token.text)?;
        let is_called = || {
            pending.iter().rev().find_map(|next| match next {
                Pending::Token(next) => Some(next.is("(")),
                Pending::EndOf(_) => None,
            }) == Some(true)
        };
        (!self.expanding.contains(&token.text) && (definition.parameters.is_none() || is_called()))
            .then(|| definition.clone())
    }

    fn take_arguments(
        &mut self,
        definition: &Macro,
        pending: &mut Vec<Pending>,
    ) -> Result<Vec<Vec<Token>>, Runaway> {
        let Some(parameters) = &definition.parameters else {
            return Ok(Vec::new());
        };
        self.take(pending);
        let (mut arguments, mut current, mut open) = (Vec::new(), Vec::new(), 0);
        while let Some(token) = self.take(pending) {
            self.charge(&token)?;
            let takes_the_rest = definition.is_variadic && arguments.len() + 1 >= parameters.len();
            match &*token.text {
                ")" if open == 0 => break,
                "," if open == 0 && !takes_the_rest => {
                    arguments.push(std::mem::take(&mut current));
                    continue;
                }
                "(" => open += 1,
                ")" => open -= 1,
                _ => {}
            }
            current.push(token);
        }
        arguments.push(current);
        Ok(arguments)
    }

    fn substituted(
        &mut self,
        definition: &Macro,
        arguments: &[Vec<Token>],
        depth: usize,
    ) -> Result<Vec<Token>, Runaway> {
        let body = &definition.body;
        let mut result: Vec<Token> = Vec::new();
        let mut left_is_empty = true;
        for (at, token) in body.iter().enumerate() {
            self.charge(token)?;
            if token.is("##") || token.is("#") {
                continue;
            }
            let follows = |text| at > 0 && body[at - 1].is(text);
            let is_pasted = follows("##") || body.get(at + 1).is_some_and(|next| next.is("##"));
            let argument = (definition.parameters.as_ref())
                .and_then(|parameters| parameters.get(&token.text))
                .map(|&index| arguments.get(index).map_or(&[][..], Vec::as_slice));
            let mut pieces = match argument {
                None => vec![token.clone()],
                Some(_) if follows("#") => vec![token.with_text("\"\"")],
                Some(argument) => {
                    argument.iter().try_for_each(|piece| self.charge(piece))?;
                    if is_pasted {
                        argument.to_vec()
                    } else {
                        self.expand_nested(argument.to_vec(), depth + 1)?
                    }
                }
            };
            let joins = follows("##") && !left_is_empty;
            left_is_empty = pieces.is_empty() && !joins;
            // In GNU C, `, ##__VA_ARGS__` pastes nothing, and drops a comma that nothing follows.
            if joins && let Some(left) = result.pop() {
                match pieces.first_mut() {
                    None if left.is(",") => {}
                    Some(right) if !left.is(",") => {
                        *right = left.with_text(&format!("{}{}", left.text, right.text));
                        self.charge(right)?;
                    }
                    _ => result.push(left),
                }
            }
            result.append(&mut pieces);
        }
        Ok(result)
    }

    fn charge(&mut self, token: &Token) -> Result<(), Runaway> {
        self.expanded_bytes += token.text.len() + 1;
        (self.expanded_bytes <= MOST_EXPANDED_BYTES)
            .then_some(())
            .ok_or(Runaway)
    }
}
