//! The grader's messages, whose backticks mark code.

use maud::{Render, html};
use model::text::pattern;

use super::parts::Text;

/// Like [`Text`], with what stands in backticks set as code. Within quotes they are a student's
/// own characters, and stay.
pub(super) struct Message<'a>(pub &'a str);

impl Render for Message<'_> {
    fn render_to(&self, buffer: &mut String) {
        let quoted_or_code = pattern!(r#"\B".*?"\B|\B'.*?'\B|\B`([^`\s]|[^`\s][^`\n]*[^`\s])`\B"#);
        let mut done = 0;
        if self.0.contains('`') {
            for found in quoted_or_code.captures_iter(self.0) {
                let Some(code) = found.get(1) else { continue };
                Text(&self.0[done..code.start() - 1]).render_to(buffer);
                html! { code { (Text(code.as_str())) } }.render_to(buffer);
                done = code.end() + 1;
            }
        }
        Text(&self.0[done..]).render_to(buffer);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backticks_become_code_unless_they_are_quoted_or_unpaired() {
        let rendered = |text| Message(text).render().into_string().replace("&quot;", "\"");
        assert_eq!(
            rendered(r#"the suite's `a = "<b>"`, or (`x`)"#),
            r#"the suite's <code>a = "&lt;b&gt;"</code>, or (<code>x</code>)"#
        );
        for kept in [
            r#"expected "`a`", got "b `c`""#,
            "AssertionError: '`a`' != 'a'",
            "undefined reference to `f' and `g'",
            "one ` and ` two, a`b`c, ``",
        ] {
            assert_eq!(rendered(kept), kept);
        }
    }
}
