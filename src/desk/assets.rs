//! The files of the page, which are part of the executable.

use grades::report::html::{FIND_SCRIPT, NOTEBOOK_STYLE, STYLE};

const HTML: &str = "text/html; charset=utf-8";
const CSS: &str = "text/css; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";

pub struct Asset {
    pub content_type: &'static str,
    pub text: &'static str,
}

/// They hold nothing of the class, so they need no token.
pub fn at(url: &str) -> Option<Asset> {
    let (content_type, text) = match url {
        "/" => (HTML, include_str!("page/desk.html")),
        "/page.css" => (CSS, STYLE),
        "/notebook.css" => (CSS, NOTEBOOK_STYLE),
        "/desk.css" => (CSS, include_str!("page/desk.css")),
        "/actions.js" => (SCRIPT, include_str!("page/actions.js")),
        "/class-list.js" => (SCRIPT, include_str!("page/class-list.js")),
        "/comments.js" => (SCRIPT, include_str!("page/comments.js")),
        "/dialogs.js" => (SCRIPT, include_str!("page/dialogs.js")),
        "/dom.js" => (SCRIPT, include_str!("page/dom.js")),
        "/find.js" => (SCRIPT, FIND_SCRIPT),
        "/keys.js" => (SCRIPT, include_str!("page/keys.js")),
        "/main.js" => (SCRIPT, include_str!("page/main.js")),
        "/mark-field.js" => (SCRIPT, include_str!("page/mark-field.js")),
        "/navigation.js" => (SCRIPT, include_str!("page/navigation.js")),
        "/panel.js" => (SCRIPT, include_str!("page/panel.js")),
        "/panes.js" => (SCRIPT, include_str!("page/panes.js")),
        "/parts.js" => (SCRIPT, include_str!("page/parts.js")),
        "/pdf.js" => (SCRIPT, include_str!("page/pdf.js")),
        "/push.js" => (SCRIPT, include_str!("page/push.js")),
        "/roster.js" => (SCRIPT, include_str!("page/roster.js")),
        "/store.js" => (SCRIPT, include_str!("page/store.js")),
        "/undo.js" => (SCRIPT, include_str!("page/undo.js")),
        "/uploads.js" => (SCRIPT, include_str!("page/uploads.js")),
        "/work.js" => (SCRIPT, include_str!("page/work.js")),
        _ => return None,
    };
    Some(Asset { content_type, text })
}
