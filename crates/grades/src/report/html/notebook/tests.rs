use serde_json::{Value, json};

use super::*;

const PICTURE: &str = "data:image/png;base64,AAAA";

fn markdown(text: &str) -> Value {
    json!({ "cell_type": "markdown", "source": text })
}

fn code(text: &str) -> Value {
    json!({ "cell_type": "code", "source": text })
}

fn recorded(cell: u32, kind: OutputKind, text: &str) -> CellOutput {
    CellOutput {
        cell,
        kind,
        text: text.to_owned(),
        line: None,
    }
}

fn page_of(cells: &[Value], outputs: &[CellOutput], notes: &[LineNote]) -> String {
    let notebook = Notebook::parse(json!({ "cells": cells }).to_string().as_bytes()).unwrap();
    let run = NotebookOutputs {
        file: "hw.ipynb".to_owned(),
        outputs: outputs.into(),
        ..NotebookOutputs::default()
    };
    let submission = SubmissionReport {
        notebook_outputs: vec![run],
        ..SubmissionReport::default()
    };
    let shown = ShownNotebook::new("n".into(), "hw.ipynb", &notebook, &submission, notes.into());
    shown.markup(PictureRoom::Feedback).into_string()
}

#[track_caller]
fn assert_has(page: &str, parts: &[&str]) {
    for part in parts {
        assert!(page.contains(part), "{part} is not in {page}");
    }
}

#[test]
fn notes_stand_in_their_cells_whose_lines_count_from_one() {
    let cells = [markdown("# Title\n$a_1 * b_1 * c$"), code("x = 1\n1 / 0")];
    let error = CellOutput {
        line: Some(2),
        ..recorded(2, OutputKind::Error, "<ZeroDivisionError>")
    };
    let comment = |line, text| LineNote::new(line, NoteKind::Comment, text);
    let page = page_of(&cells, &[error], &[comment(3, "Why?"), comment(5, "Name")]);
    assert_has(
        &page,
        &[
            r#"<div id="n-1" data-line="1" data-number="0" class="comment"><div class="prose"><h1>Title</h1>"#,
            "$a_1 * b_1 * c$",
            r#"</div></div><p class="comment"><strong>Comment: </strong>Why?</p>"#,
            r#"<div id="n-5" data-line="5" data-number="1" class="comment">x = "#,
            r#"<div id="n-6" data-line="6" data-number="2" class="bad">"#,
            "<strong>Cell 2, line 2: </strong>&lt;ZeroDivisionError&gt;",
        ],
    );
}

#[test]
fn nothing_that_acts_or_passes_for_the_page_is_left() {
    let markup = r#"<script>evil()</script><style>evil</style><iframe src="//evil"></iframe>
        <p id="evil" class="evil" style="evil" data-line="evil" onclick="evil()">kept</p>
        <a href="javascript:evil()">a</a><a href="/evil">b</a><a href="data:text/html,evil">c</a>
        <img src="https://evil/a.png" onerror="evil()"><svg onload="evil()"></svg>
        <form action="evil"><input name="evil"></form><meta http-equiv="refresh" content="evil">
        </div></section><table><tr><td>cell"#;
    let outputs = [
        recorded(1, OutputKind::Html, markup),
        recorded(1, OutputKind::Markdown, "[link](javascript:evil())"),
        recorded(1, OutputKind::Picture, "https://evil/a.png"),
        recorded(1, OutputKind::Picture, &format!("{PICTURE}\" evil=\"")),
    ];
    let page = page_of(&[markdown(&markup.replace("    ", ""))], &outputs, &[]);
    assert!(!page.contains("evil"), "{page}");
    assert_eq!(page.matches("<p>kept</p>").count(), 2);
    assert_eq!(page.matches("<div").count(), page.matches("</div").count());
    assert_eq!(page.matches("</section>").count(), 1);
}

#[test]
fn pasted_pictures_are_shown_while_there_is_room() {
    let mut attached = markdown("![](attachment:my%20plot.png) <img src='attachment:my plot.png'>");
    attached["attachments"] = json!({ "my plot.png": { "image/png": "AA\nAA" } });
    let large = markdown(&format!("![]({PICTURE}{})", "B".repeat(3 << 20)));
    let inline = markdown(&format!("![]({PICTURE})"));
    let page = page_of(&[attached, large.clone(), large, inline], &[], &[]);
    assert_eq!(page.matches(&format!("src=\"{PICTURE}\"")).count(), 3);
    assert_eq!(page.matches("AAAABBBB").count(), 1);
    assert_eq!(page.matches("Picture not shown").count(), 1);
}

#[test]
fn what_is_too_long_or_too_tangled_costs_little() {
    let tangled: String = (0..900).map(|id| format!("<b id={id}><p>")).collect();
    let cells = [code(&"pass\n".repeat(50_000)), markdown(&tangled)];
    let page = page_of(&cells, &[], &[]);
    assert_has(&page, &["Too long for this page: 1 cell.", "&lt;b id=899"]);

    let page = page_of(&cells, &[], &[LineNote::new(101, NoteKind::Finding, "No")]);
    assert_eq!(page.matches("<b>pass</b>").count(), 5);
}

#[test]
fn deep_or_wide_markup_does_not_overflow_the_stack() {
    let (deep, wide) = ("<span>".repeat(9_000), "<br>".repeat(9_000));
    let quotes = ">".repeat(100_000);
    let page = page_of(
        &[&deep, &wide, &quotes].map(|text| markdown(text)),
        &[],
        &[],
    );
    assert_has(&page, &[&deep, &wide, "&gt;&gt;&gt;"]);
}
