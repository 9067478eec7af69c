//! The man page.

use std::io::{self, Write};

use clap::CommandFactory;

use super::args::Cli;

/// One page for all commands.
pub fn write(out: &mut dyn Write) -> io::Result<()> {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    let page = clap_mangen::Man::new(command.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_extra_section(out)?;
    for subcommand in command.get_subcommands() {
        let page = clap_mangen::Man::new(subcommand.clone());
        let mut sections = Vec::new();
        page.render_description_section(&mut sections)?;
        page.render_synopsis_section(&mut sections)?;
        page.render_options_section(&mut sections)?;
        writeln!(
            out,
            ".SH AUTOGRADE {}",
            subcommand.get_name().to_uppercase()
        )?;
        out.write_all(
            String::from_utf8_lossy(&sections)
                .replace(".SH ", ".SS ")
                .as_bytes(),
        )?;
    }
    Ok(())
}
