//! The student's macros, and their expansion.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use crate::syntax::tokens::Token;

const MAX_ARGUMENT_DEPTH: usize = 64;
const MAX_EXPANDED_BYTES: usize = 2 << 20;

/// The macros nest too deeply or grow too large.
pub(super) struct ExpansionLimit;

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
        let list_length = match rest.iter().position(|token| token.is(")")) {
            Some(close) if takes_arguments => close + 1,
            _ => 0,
        };
        let (list, body) = rest.split_at(list_length);
        let definition = Macro {
            parameters: takes_arguments.then(|| parameter_names(list).zip(0..).collect()),
            is_variadic: list.iter().any(|token| token.is("...")),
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
    pub fn expand(&mut self, tokens: Vec<Token>) -> Result<Vec<Token>, ExpansionLimit> {
        self.expand_nested(tokens, 0)
    }

    fn expand_nested(
        &mut self,
        tokens: Vec<Token>,
        depth: usize,
    ) -> Result<Vec<Token>, ExpansionLimit> {
        if depth > MAX_ARGUMENT_DEPTH {
            return Err(ExpansionLimit);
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
        if self.expanding.contains(&token.text) {
            return None;
        }
        let lacks_arguments = definition.parameters.is_some() && !is_parenthesis_next(pending);
        (!lacks_arguments).then(|| definition.clone())
    }

    fn take_arguments(
        &mut self,
        definition: &Macro,
        pending: &mut Vec<Pending>,
    ) -> Result<Vec<Vec<Token>>, ExpansionLimit> {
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
    ) -> Result<Vec<Token>, ExpansionLimit> {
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
            let mut pieces = match definition.argument_for(token, arguments) {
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
            if joins {
                self.paste(&mut result, &mut pieces)?;
            }
            result.append(&mut pieces);
        }
        Ok(result)
    }

    /// Moves the last token before a `##` into the first one after it.
    fn paste(
        &mut self,
        before: &mut Vec<Token>,
        after: &mut [Token],
    ) -> Result<(), ExpansionLimit> {
        let Some(left) = before.pop() else {
            return Ok(());
        };
        // In GNU C, `, ##__VA_ARGS__` pastes nothing, and drops a comma that nothing follows.
        match after.first_mut() {
            None if left.is(",") => {}
            Some(right) if !left.is(",") => {
                *right = left.with_text(&format!("{}{}", left.text, right.text));
                self.charge(right)?;
            }
            _ => before.push(left),
        }
        Ok(())
    }

    /// Counts a token against the limit on all expansions.
    fn charge(&mut self, token: &Token) -> Result<(), ExpansionLimit> {
        self.expanded_bytes += token.text.len() + 1;
        if self.expanded_bytes > MAX_EXPANDED_BYTES {
            return Err(ExpansionLimit);
        }
        Ok(())
    }
}

impl Macro {
    /// `None` if the token is not a parameter. A missing argument is empty.
    fn argument_for<'t>(&self, token: &Token, arguments: &'t [Vec<Token>]) -> Option<&'t [Token]> {
        let &position = self.parameters.as_ref()?.get(&token.text)?;
        Some(arguments.get(position).map_or(&[], Vec::as_slice))
    }
}

/// `list` includes its parentheses.
fn parameter_names(list: &[Token]) -> impl Iterator<Item = Rc<str>> {
    list.array_windows().filter_map(|[previous, token]| {
        if token.is("...") && !previous.is_name() {
            Some("__VA_ARGS__".into())
        } else {
            token.is_name().then(|| token.text.clone())
        }
    })
}

fn is_parenthesis_next(pending: &[Pending]) -> bool {
    let next = pending.iter().rev().find_map(|item| match item {
        Pending::Token(token) => Some(token),
        Pending::EndOf(_) => None,
    });
    next.is_some_and(|token| token.is("("))
}
