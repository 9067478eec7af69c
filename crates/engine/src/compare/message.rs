//! Says in one line how an output is wrong.

use std::{io, iter};

use model::FormatMistake;
use model::text::printable;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::cursor::is_space;
use super::difference::{Criteria, Spacing};
use super::place::Place;

pub fn explain(
    criteria: Criteria,
    expected: &Place,
    actual: &Place,
    numeric_error: Option<f64>,
) -> io::Result<(String, Option<FormatMistake>)> {
    let in_word = |place: &Place| place.follows_text && place.byte.is_some_and(|b| !is_space(b));
    let words_differ = in_word(expected) || in_word(actual);
    let wanted = describe(expected, words_differ);
    let got = describe(actual, words_differ);
    let position = |place: &Place| format!("line {}, column {}", place.line, place.column);
    let (here, there) = (position(actual), position(expected));

    if actual.opens_text && actual.ended && !expected.ended {
        let printed = match (actual.offset, actual.byte) {
            (0, None) => "is empty",
            _ => "is empty but for white space",
        };
        let message = format!("the output {printed}: {there} should have {wanted}");
        return Ok((message, Some(FormatMistake::NoOutput)));
    }
    let mut detail = format!("{here}: expected {wanted}, got {got}");
    if let Some(error) = numeric_error {
        detail += &format!(", which is off by {error:.2e}");
    }
    detail.extend(code_points(expected, actual));
    let slip = presentation_error(criteria, expected, actual)?;
    let message = match slip {
        Some((_, kind)) => format!("{kind}, first at {detail}"),
        None if words_differ => detail,
        None if actual.ended => format!("the output ends early: {there} should have {wanted}"),
        None if expected.ended => {
            format!("the output goes on after the expected end: {here} has {got}")
        }
        None => detail,
    };
    Ok((message, slip.map(|(slip, _)| slip)))
}

/// Beyond ASCII, many characters look alike, or like nothing.
fn code_points(expected: &Place, actual: &Place) -> Option<String> {
    let word = |place: &Place| {
        let after = place.byte.filter(|byte| is_space(*byte)).map(char::from);
        let word = String::from_utf8_lossy(&place.word);
        word.chars().chain(after).collect::<Vec<_>>()
    };
    let (wanted, got) = (word(expected), word(actual));
    let is_same = |(a, b): &(&Vec<char>, &Vec<char>)| a == b;
    let (wanted, got) = (letters(&wanted), letters(&got));
    let at = wanted.iter().zip(&got).take_while(is_same).count();
    let is_odd = |c: &char| !c.is_ascii() && *c != char::REPLACEMENT_CHARACTER;
    let has_odd = |at: usize| {
        [wanted.get(at), got.get(at)]
            .into_iter()
            .flatten()
            .flatten()
            .any(is_odd)
    };
    if !has_odd(at) {
        return None;
    }
    // As long as only accents differ, the later letters still stand side by side.
    let has_same_base = |at: &usize| match (wanted.get(*at), got.get(*at)) {
        (Some(one), Some(other)) => {
            one.iter().copied().nfd().next() == other.iter().copied().nfd().next()
        }
        _ => false,
    };
    let aligned = (at..).take_while(has_same_base);
    let mut differences = Vec::new();
    for at in iter::once(at).chain(aligned.filter(|&at| wanted[at] != got[at])) {
        let words = format!(
            "{} in place of {}",
            named(got.get(at)),
            named(wanted.get(at))
        );
        if !differences.contains(&words) {
            differences.push(words);
        }
    }
    Some(format!(" ({})", differences.join(", and ")))
}

/// Each character, with the accents that follow it.
fn letters(word: &[char]) -> Vec<Vec<char>> {
    let letters = word.chunk_by(|_, next| is_combining_mark(*next));
    letters.map(<[char]>::to_vec).collect()
}

fn named(letter: Option<&Vec<char>>) -> String {
    let Some(letter) = letter else {
        return "nothing".to_owned();
    };
    Vec::from_iter(letter.iter().map(|&c| format!("U+{:04X}", c as u32))).join(" ")
}

fn describe(place: &Place, as_word: bool) -> String {
    match place.byte.filter(|_| !as_word) {
        None if !as_word => "the end of the output".to_owned(),
        Some(b'\n') => "a line break".to_owned(),
        Some(b' ') => "a space".to_owned(),
        Some(b'\t') => "a tab".to_owned(),
        Some(b'\r') => r"a carriage return (\r)".to_owned(),
        Some(byte) if is_space(byte) => format!("\"{}\"", printable([byte])),
        _ => format!("\"{}\"", printable(&place.word)),
    }
}

/// Whether the whole output would be right if spacing or letter case did not count.
fn presentation_error(
    criteria: Criteria,
    expected: &Place,
    actual: &Place,
) -> io::Result<Option<(FormatMistake, &'static str)>> {
    let accepted = |spacing, ignore_case| {
        let mut relaxed = criteria;
        (relaxed.spacing, relaxed.ignore_case) = (spacing, ignore_case);
        relaxed.accepts(expected.source, actual.source)
    };
    // Numbers can be held to a tolerance only while something separates them.
    let accepted_in_any_spacing = |ignore_case| -> io::Result<bool> {
        Ok(accepted(Spacing::Dropped, ignore_case)?
            || (criteria.tolerance.is_some() && accepted(Spacing::Separates, ignore_case)?))
    };
    Ok(if !accepted_in_any_spacing(true)? {
        None
    } else if criteria.ignore_case || accepted_in_any_spacing(false)? {
        let slip = match accepted(Spacing::Separates, criteria.ignore_case)? {
            true => FormatMistake::SpacingBetweenWords,
            false => FormatMistake::SpacingInWords,
        };
        Some((slip, "only the spacing differs"))
    } else if accepted(criteria.spacing, true)? {
        Some((FormatMistake::LetterCase, "only the letter case differs"))
    } else {
        Some((
            FormatMistake::LetterCase,
            "only the spacing and the letter case differ",
        ))
    })
}
