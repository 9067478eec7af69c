use serde_json::json;

use super::magics::as_plain_python;
use super::*;

fn sample() -> String {
    let picture = json!({ "a.png": { "image/png": ["AA", "BB"] } });
    let saved = json!([{ "output_type": "stream", "text": "42" }]);
    let cells = json!([
        { "cell_type": "markdown", "source": ["Title\r\n", "text"], "attachments": picture },
        { "cell_type": "code", "source": "", "metadata": null },
        { "cell_type": "code", "source": "x = 1\ny = 2\n", "outputs": saved },
    ]);
    json!({ "cells": cells, "nbformat": 4 }).to_string()
}

#[test]
fn a_listing_has_every_line_of_every_cell_and_no_output() {
    let notebook = Notebook::parse(sample().as_bytes()).unwrap();
    assert_eq!(
        notebook.listing(),
        "# %% cell 1\n# Title\n# text\n# %% cell 2\n# %% cell 3\nx = 1\ny = 2\n"
    );
    assert_eq!(
        notebook.cells[0].attachments["a.png"]["image/png"].0,
        "AABB"
    );

    let starts = notebook.cell_starts();
    let place = starts.locate(7).unwrap();
    assert_eq!(place.to_string(), "cell 3, line 2");
    assert_eq!(starts.listing_line(place), Some(7));
    assert_eq!(starts.locate(4), Some(CellLine { cell: 2, line: 1 }));
    assert_eq!(starts.locate(0), None);
}

#[test]
fn a_bom_does_no_harm_and_a_cut_is_damage() {
    let text = sample();
    let with_bom = Notebook::parse(format!("\u{feff}{text}").as_bytes());
    assert_eq!(with_bom.unwrap(), Notebook::parse(text.as_bytes()).unwrap());
    for length in 0..text.len() {
        assert!(Notebook::parse(&text.as_bytes()[..length]).is_err());
    }
    assert!(Notebook::parse(b"{}").is_err());
}

#[test]
fn magics_become_comments_and_the_code_in_them_stays() {
    for (cell, listed) in [
        ("%matplotlib inline\nlen?", "# %matplotlib inline\n# len?"),
        ("if x:\n  !ls \\\n  -l", "if x:\n  pass  # !ls \\\n#   -l"),
        ("files = !ls (", "files = None  # !ls ("),
        ("%timeit -n 3 sorted(a)", "sorted(a)  # %timeit -n 3"),
        ("b = %time sorted(a)", "b = sorted(a)  # %time"),
        ("%%time\nsorted(a)", "# %%time\nsorted(a)"),
        ("%%bash\nls", "# %%bash\n# ls"),
        ("  a = 1\n  b = 2", "a = 1\nb = 2"),
        ("a = '''\nopen", "# a = '''\n# open"),
    ] {
        assert_eq!(as_plain_python(cell).join("\n"), listed);
    }
    for plain in ["a = (7\n% 2\n!= 0)", "a = '''\n%d'''", "a = 7 \\\n% 2 # ("] {
        assert_eq!(as_plain_python(plain).join("\n"), plain);
    }
}
