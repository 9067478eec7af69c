//! `pull` and `push`: what they ask and print.

use anyhow::{Result, ensure};
use engine::runner::Listener;
use lms::api::{Choices, HoldKind, Preview, Pulled, Token};
use model::text::{listed, plural, printable, shown};

use super::lms_args::{PullArgs, PushArgs};
use super::terminal::{self, Exit, GOOD, WARNING, say, say_with};
use super::{show, token};
use crate::app::{self, Options};

pub fn pull(args: PullArgs, given: Option<Token>, listener: &Listener<'_>) -> Result<Exit> {
    let options: Options = args.flags.into();
    let address = app::lms_address(&options, args.url.as_deref())?;
    let token = token::for_address(&address, args.url.is_some(), given)?;
    let pulled = app::pull(&options, (&address, &token), listener)?;
    show_pulled(&pulled)?;

    let graded = app::grade_pulled(&options, listener).and_then(|it| show::class(&it));
    show::faults(&pulled.failures);
    let exit = graded?;
    Ok(if pulled.failures.is_empty() {
        exit
    } else {
        Exit::Fault
    })
}

fn show_pulled(pulled: &Pulled) -> Result<()> {
    say(&format!(
        "Pulled \"{}\" into {}: {} of {} have handed in work.",
        printable(&pulled.title),
        shown(&pulled.folder),
        pulled.with_work,
        pulled.total
    ))?;
    if pulled.fetched.is_empty() {
        say("No file is new.")?;
    } else {
        say(&format!(
            "New files: {}.",
            printable(listed(&pulled.fetched))
        ))?;
    }
    for note in &pulled.notes {
        say_with(WARNING, "note:", &printable(note))?;
    }
    say("")
}

pub fn push(args: PushArgs, given: Option<Token>, listener: &Listener<'_>) -> Result<Exit> {
    let options: Options = args.flags.into();
    let address = app::lms_address(&options, args.url.as_deref())?;
    let token = token::for_address(&address, args.url.is_some(), given)?;
    let connection = address.connect(&token)?;
    let choices = Choices {
        may_scale: args.scale,
        overwrite: args.overwrite,
    };
    let (plan, outcome) = app::plan_push(&options, &connection, &choices, listener)?;
    show::faults(&outcome.faults);
    show_preview(&plan.preview)?;

    let held = plan.preview.held.iter();
    let waiting = held.filter(|held| held.kind != HoldKind::Frozen).count();
    let count = plan.preview.changes.len();
    let grades = plural(count, "grade");
    if args.dry_run {
        say(&format!("{grades} would be sent."))?;
        return Ok(Exit::failed_unless(waiting == 0));
    }
    if count > 0 && !args.yes {
        ensure!(
            token::can_ask(),
            "there is no terminal to ask in; add --yes to send {grades}"
        );
        if !token::confirm(&format!("Send {grades} to {}?", address.site()))? {
            say("Nothing was sent.")?;
            return Ok(Exit::Failed);
        }
    }

    let pushed = app::send(plan, listener)?;
    if pushed.sent > 0 {
        let text = format!("{}, and read each back.", plural(pushed.sent, "grade"));
        say_with(GOOD, "Sent", &text)?;
    } else if count == 0 {
        say("There is nothing to send.")?;
    }
    for failure in &pushed.failures {
        terminal::error(&printable(failure));
    }
    if !pushed.failures.is_empty() {
        say("Run the same command again to send the rest.")?;
        return Ok(Exit::Fault);
    }
    Ok(Exit::failed_unless(waiting == 0))
}

fn show_preview(preview: &Preview) -> Result<()> {
    let title = printable(&preview.title);
    say(&format!("\"{title}\" at {}", preview.address))?;
    let changes = preview.changes.iter();
    let names = Vec::from_iter(changes.map(|change| printable(&change.who)));
    let width = names.iter().map(|name| name.chars().count()).max();
    let width = width.unwrap_or(0).min(48);
    for (name, change) in names.iter().zip(&preview.changes) {
        say(&format!("  {name:width$}  {}", change.what))?;
    }
    if preview.up_to_date > 0 {
        say(&format!(
            "  Already there: {}",
            plural(preview.up_to_date, "grade")
        ))?;
    }
    if !preview.held.is_empty() {
        say_with(WARNING, "Held back:", &preview.held.len().to_string())?;
    }
    for held in &preview.held {
        say(&printable(format!("  {} {}", held.who, held.why)))?;
    }
    let mut held = preview.held.iter();
    if let Some(first) = held.find(|held| held.kind == HoldKind::Conflict) {
        say(&format!(
            "  To replace what is in the LMS, name the student, as in `--overwrite {}`.",
            first.id
        ))?;
    }
    (preview.notes.iter()).try_for_each(|note| say(&printable(note)))
}
