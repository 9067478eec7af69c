//! The man page, which is generated from the command line's definition.

use std::io::{self, Write};

use clap::{Command, CommandFactory};
use clap_mangen::Man;

use super::args::Cli;

/// The definition of the whole command line. The manual's tests generate its reference from this.
pub fn command() -> Command {
    Cli::command()
}

/// Writes one page with a section for each command.
pub(super) fn write(out: &mut dyn Write) -> io::Result<()> {
    let mut program = command().disable_help_subcommand(true);
    program.build();

    let page = Man::new(program.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_extra_section(out)?;
    for subcommand in program.get_subcommands() {
        write_section(subcommand, out)?;
    }
    Ok(())
}

fn write_section(subcommand: &Command, out: &mut dyn Write) -> io::Result<()> {
    let page = Man::new(subcommand.clone());
    let mut roff = Vec::new();
    page.render_description_section(&mut roff)?;
    page.render_synopsis_section(&mut roff)?;
    page.render_options_section(&mut roff)?;

    // clap_mangen renders a page of its own, so its sections become subsections here.
    let body = String::from_utf8_lossy(&roff).replace(".SH ", ".SS ");
    let name = subcommand.get_name().to_uppercase();
    write!(out, ".SH AUTOGRADE {name}\n{body}")
}
