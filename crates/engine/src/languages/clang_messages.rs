//! Puts the messages of clang and of Apple's linker in gcc's words, so that one set of patterns
//! reads both. Students see the compiler's own.

use std::sync::LazyLock;

use model::text::pattern;
use regex_lite::Regex;

/// How a message of clang's starts, and what gcc says in place of that part. The first match counts.
const MESSAGES: &[(&str, &str)] = &[
    (r"'(.+)' file not found.*", "$1: No such file or directory"),
    (
        r"use of undeclared identifier ('\w+').*",
        "$1 was not declared",
    ),
    (
        r"no (?:member|template|type) named ('\w+') in (?:the global )?namespace(?: '(std)?)?.*",
        "$1 is not a member of '$2",
    ),
    (r"no member named ('\w+').*", "it has no member named $1"),
    (
        r"no (?:template|type) named ('\w+').*",
        "$1 does not name a type",
    ),
    (
        r"implicit instantiation of undefined template 'std::(?:basic_)?(\w+)<.*",
        "'std::$1<>' has incomplete type",
    ),
    (
        r"call to undeclared (?:library )?function ('\w+')",
        "implicit declaration of function $1",
    ),
    (
        r"no matching function for call to 'make_pair'",
        "no matching function for call to 'make_pair<>'",
    ),
    (
        r"too (many|few) arguments to function call.*",
        "too $1 arguments to function",
    ),
    (r"expected '([;,)\]}])'.*", "expected '$1'"),
    (
        r"unexpected character|character .* not allowed|non-ASCII characters",
        "stray character",
    ),
    (
        r"redefinition of ('\w+') as different kind",
        "$1 redeclared as different kind",
    ),
    (
        r"constant expression .* cannot be narrowed.*",
        "narrowing conversion",
    ),
    (
        r"invalid suffix on literal",
        "unable to find literal operator",
    ),
    (
        r"no viable conversion from .*stream.* to 'bool'",
        "cannot convert a stream to 'bool'",
    ),
    (
        r"invalid operands to binary expression \('\w*(?:::)?\w*stream.* and '(?:long|int)'",
        "no match for operator== on a stream",
    ),
    (
        r"non-void function does not return a value.*",
        "control reaches end [-Wreturn-type]",
    ),
    (
        r"non-void function '\w+' should return a value",
        "'return' with no value",
    ),
    (
        r"explicit specialization of (?:undeclared template|non-template) \w+ ('\w+')",
        "$1 is not a class template",
    ),
    (r"missing 'typename'", "need ‘typename’"),
    (
        r"no matching (?:conversion|constructor) .*'(?:std::)?exception'$",
        "no matching function for call to 'std::exception::exception(const char *)'",
    ),
    (
        r"taking the address of a temporary.*",
        "taking address of rvalue [-fpermissive]",
    ),
    (
        r"cast from pointer to smaller type.*",
        "cast from a pointer loses precision [-fpermissive]",
    ),
    (
        r"(?:static.assert\w*) failed .*!is_signed<.*",
        "'__gcd' was not declared",
    ),
    (
        r"reference to overloaded function could not be resolved.*",
        "'variable' was not declared",
    ),
    (
        r"redefinition of default argument|default arguments cannot be added to an out-of-line.*",
        "default argument given for a parameter [-fpermissive]",
    ),
    (r"linker command failed.*", "ld returned 1 exit status"),
];

pub fn as_gcc(output: &str) -> String {
    output
        .lines()
        .map(|line| line_as_gcc(line) + "\n")
        .collect()
}

fn line_as_gcc(line: &str) -> String {
    static SHAPES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        let shape = |&(start, new)| Some((Regex::new(&format!("^(?:{start})")).ok()?, new));
        MESSAGES.iter().filter_map(shape).collect()
    });
    // A name of C's has one `_` more there.
    if let Some(found) = pattern!(r#"^ +"_?(.+)", referenced from:"#).captures(line) {
        return format!("ld: undefined reference to `{}'", &found[1]);
    }
    if let Some(found) = pattern!(r"^duplicate symbol '_?(.+)' in:").captures(line) {
        return format!("ld: multiple definition of `{}'", &found[1]);
    }
    let Some(start) = pattern!(r"^\S.*?(?:error|warning): ").find(line) else {
        return line.to_owned();
    };
    let (start, message) = line.split_at(start.end());
    match SHAPES.iter().find(|(shape, _)| shape.is_match(message)) {
        Some((shape, new)) => format!("{start}{}", shape.replace(message, *new)),
        None => line.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_is_a_pattern() {
        assert!(MESSAGES.iter().all(|(start, _)| Regex::new(start).is_ok()));
    }

    #[test]
    fn apples_linker_is_read_like_gnus() {
        let said = "Undefined symbols for architecture arm64:\n  \"_main\", referenced from:\n      <initial-undefines>\n  \"add(int)\", referenced from:\n\
            duplicate symbol '_total' in:\nclang: error: linker command failed with exit code 1 (use -v to see invocation)\n";
        let read = as_gcc(said);
        for words in [
            "undefined reference to `main'",
            "undefined reference to `add(int)'",
            "multiple definition of `total'",
            "error: ld returned",
        ] {
            assert!(read.contains(words), "{read}");
        }
    }
}
