//! Gets the LMS's token from the environment or from the user, and asks the user questions.

use std::env;
use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use lms::api::{Address, Token};
use model::log::OrLog;
use model::text::printable_lines;
use rustix::termios::{LocalModes, OptionalActions, SpecialCodeIndex, tcgetattr, tcsetattr};

use crate::app;

const VARIABLE: &str = "AUTOGRADE_TOKEN";
/// Tells the restarted command that its standard input holds the token.
const HANDED_OVER: &str = "AUTOGRADE_TOKEN_IS_INPUT";
const CTRL_C: u8 = 3;

/// Takes the token out of the environment, and returns it if the command `needs` it.
///
/// Children inherit the environment, and the user's other programs can read the one that a process
/// started with. So the process starts again without the variable, and gets the token by a pipe.
pub fn take_from_environment(needs: bool) -> Result<Option<Token>> {
    let Some(value) = env::var_os(VARIABLE).filter(|value| !value.is_empty()) else {
        if !needs || env::var(HANDED_OVER) != Ok(std::process::id().to_string()) {
            return Ok(None);
        }
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes)?;
        let token = Token::new(&String::from_utf8_lossy(&bytes));
        return token.map(Some).context(VARIABLE);
    };
    let mut words = env::args_os();
    let mut again = Command::new(env::current_exe()?);
    again.arg0(words.next().unwrap_or_default()).args(words);
    again.env_remove(VARIABLE);
    if needs {
        let (reader, mut writer) = io::pipe()?;
        // Nothing reads yet, so more could fill the pipe. It is refused as too long.
        let bytes = value.as_bytes();
        writer.write_all(&bytes[..bytes.len().min(Token::MAX_BYTES)])?;
        again.stdin(reader);
        again.env(HANDED_OVER, std::process::id().to_string());
    }
    Err(again.exec()).context(format!("cannot start again without {VARIABLE}"))
}

/// The token for this address. `is_typed` says that the address is on the command line.
pub fn for_address(address: &Address, is_typed: bool, given: Option<Token>) -> Result<Token> {
    let Some(token) = given else {
        return ask_for_token(address);
    };
    if !is_typed && !app::is_token_known(address, &token) {
        let site = address.site();
        let question = format!("This folder names {site}. Send {VARIABLE} there?");
        ensure!(
            can_ask() && confirm(&question)?,
            "this folder names {site}, where you have not used this {VARIABLE} before; if that is your LMS, add the address to the command once: {address}"
        );
    }
    app::remember_token_site(address, &token);
    Ok(token)
}

fn ask_for_token(address: &Address) -> Result<Token> {
    let (site, help) = (address.site(), address.token_help());
    ensure!(
        can_ask(),
        "{site} needs a token; set {VARIABLE}, or run this in a terminal. {help}"
    );
    if !address.takes_password() {
        return Token::new(&ask_secret(&format!("{help}\nToken for {site}: "))?);
    }
    let typed = ask_secret(&format!("Token for {site} (or Enter, to log in): "))?;
    if !typed.trim().is_empty() {
        return Token::new(&typed);
    }
    let user_name = ask("User name: ")?;
    let password = ask_secret(&format!("Password for {site}: "))?;
    address.log_in(user_name.trim(), &password)
}

pub fn can_ask() -> bool {
    io::stderr().is_terminal() && open_terminal().is_ok()
}

pub fn confirm(question: &str) -> Result<bool> {
    let answer = ask(&format!("{question} [y/N] "))?;
    Ok(matches!(&*answer.trim().to_lowercase(), "y" | "yes"))
}

fn open_terminal() -> io::Result<File> {
    File::options().read(true).write(true).open("/dev/tty")
}

fn ask(question: &str) -> Result<String> {
    let mut terminal = open_terminal()?;
    // What was typed before the question is no answer to it.
    tcsetattr(&terminal, OptionalActions::Flush, &tcgetattr(&terminal)?)?;
    write!(terminal, "{}", printable_lines(question))?;
    let mut answer = String::new();
    BufReader::new(terminal).read_line(&mut answer)?;
    Ok(answer)
}

fn ask_secret(question: &str) -> Result<String> {
    let mut terminal = open_terminal()?;
    let usual = tcgetattr(&terminal)?;
    let mut silent = usual.clone();
    // Ctrl-C ends the line and not the process, which would leave the terminal without its echo.
    silent.local_modes -= LocalModes::ECHO | LocalModes::ISIG;
    silent.special_codes[SpecialCodeIndex::VEOL] = CTRL_C;
    tcsetattr(&terminal, OptionalActions::Flush, &silent)?;

    let mut line = [0; Token::MAX_BYTES];
    let length = write!(terminal, "{}", printable_lines(question));
    let length = length.and_then(|()| terminal.read(&mut line));
    tcsetattr(&terminal, OptionalActions::Flush, &usual).or_log("restore the terminal");
    writeln!(terminal)?;
    match line[..length?].strip_suffix(b"\n") {
        Some(answer) => Ok(String::from_utf8_lossy(answer).into_owned()),
        None => bail!("interrupted"),
    }
}
