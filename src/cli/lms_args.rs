//! The arguments of `pull` and `push`.

use clap::Args;

use super::flags::Flags;

#[derive(Args)]
#[command(
    mut_arg("filter", |filter| filter.hide(true)),
    after_help = "\
Examples:
  autograde pull 'https://moodle.example.edu/mod/assign/view.php?id=123'
  autograde pull https://canvas.example.edu/courses/12/assignments/345
  autograde pull                    Fetch what has changed since

The token comes from AUTOGRADE_TOKEN, or else from a prompt."
)]
pub struct PullArgs {
    /// The address of the assignment's page [default: the last one]
    pub url: Option<String>,
    #[command(flatten)]
    pub flags: Flags,
}

#[derive(Args)]
#[command(
    mut_arg("filter", |filter| filter.hide(true)),
    after_help = "\
Examples:
  autograde push --dry-run
  autograde push --overwrite 'Ada Example'

Exit status: 0 when no final grade is left to send; 1 if one was held back or you declined; 2 if one could not be sent."
)]
pub struct PushArgs {
    /// The address of the assignment's page [default: the last one]
    pub url: Option<String>,
    /// Show the changes, and send nothing
    #[arg(long, conflicts_with = "yes")]
    pub dry_run: bool,
    /// Send without asking
    #[arg(long, short)]
    pub yes: bool,
    /// Replace what somebody else gave this student or group in the LMS; may be repeated
    #[arg(long, value_name = "STUDENT")]
    pub overwrite: Vec<String>,
    /// Scale the grades to the LMS's maximum
    #[arg(long)]
    pub scale: bool,
    #[command(flatten)]
    pub flags: Flags,
}
