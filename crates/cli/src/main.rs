//! The `lockstep` binary: files, processes, threads and HTTP around the checker.

mod args;
mod check;
mod children;
mod clang;
mod commands;
mod input;
mod llvm;
#[cfg(feature = "mcp")]
mod mcp;
mod output;
mod slots;
mod web;

use args::{Arguments, Command};
use lockstep_check::{Diagnostic, Verdict};

/// Why a command could not do its work. It ends with exit status 2.
type Result<T> = std::result::Result<T, Diagnostic>;

/// A failure that no one file is to blame for.
fn failure(message: impl ToString) -> Diagnostic {
    Diagnostic::new("", message.to_string())
}

fn main() {
    let arguments = args::parse(|misuse| output::print_failure(failure(misuse), true));
    let json = arguments.json;
    let verdict = run(arguments).unwrap_or_else(|failure| {
        output::print_failure(failure, json);
        Verdict::Error
    });
    let verdict = if output::was_written() { verdict } else { Verdict::Error };
    // This does not wait for solvers that lost their race.
    children::kill_all_and_exit(match verdict {
        Verdict::Correct => 0,
        Verdict::Incorrect | Verdict::Unknown => 1,
        Verdict::Error => 2,
    })
}

fn run(arguments: Arguments) -> Result<Verdict> {
    let checker = check::Checker::new(&arguments.tools)?;
    let json = arguments.json;
    match arguments.command {
        Some(Command::Verify(verify)) => commands::verify::run(checker, &verify, json),
        Some(Command::Link(link)) => commands::links::link(&checker, &link, json),
        Some(Command::GetLink(get)) => commands::links::get_link(&checker, &get, json),
        Some(Command::Share(share)) => commands::links::share(&checker, &share, json),
        #[cfg(feature = "verify-docs")]
        Some(Command::VerifyDocs { paths }) => commands::docs::run(&checker, &paths, json),
        Some(Command::Completions { shell }) => {
            output::print(&args::completions(shell));
            Ok(Verdict::Correct)
        }
        #[cfg(feature = "mcp")]
        Some(Command::Mcp(server)) => mcp::serve(checker, &server),
        #[cfg(feature = "mcp")]
        None => mcp::serve(checker, &arguments.server),
        #[cfg(not(feature = "mcp"))]
        None => Err(failure("there is no command; see `lockstep --help`")),
    }
}
