//! The command line's grammar. Doc comments here are the help text.

mod options;
mod shard;
mod spelling;

#[cfg(feature = "mcp")]
pub use options::from_home;
pub use options::{Backend, Subject, Tools};
pub use shard::Shard;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use std::io::IsTerminal;
use std::path::PathBuf;

const EXIT_STATUS: &str = "Exit status: 0 for correct, 1 for incorrect or unknown, 2 for an error.";

/// Checks that a second program does what the first one does.
#[derive(Parser)]
#[command(name = "lockstep", version, after_help = EXIT_STATUS, args_override_self = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Print one JSON object on standard output, for errors too
    #[arg(long, global = true)]
    pub json: bool,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: clap::ColorChoice,
    /// With no command Lockstep is an MCP server, as alive2-mcp is.
    #[cfg(feature = "mcp")]
    #[command(flatten, next_help_heading = "With no command, as `lockstep mcp`")]
    pub server: Server,
    #[command(flatten, next_help_heading = "Programs and servers")]
    pub tools: Tools,
}

#[derive(Subcommand)]
pub enum Command {
    /// Check @src against @tgt, one file or directory against another, or what passes make of a file
    #[command(after_help = EXIT_STATUS)]
    Verify(Verify),
    /// Check, then publish the check for good as a short link on Alive2's public site
    Link(Subject),
    /// Print what an Alive2 short link or a Lockstep share link holds
    GetLink(GetLink),
    /// Print a link that opens the check in Lockstep's page; nothing is uploaded
    Share(Share),
    /// Check every Lockstep snippet in Markdown, reStructuredText or HTML against the verdict that it expects
    #[cfg(feature = "verify-docs")]
    VerifyDocs {
        /// Files, or directories to search
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// Serve the Model Context Protocol on standard input and output, or over HTTP
    #[cfg(feature = "mcp")]
    Mcp(Server),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Verify {
    #[command(flatten)]
    pub subject: Subject,
    /// Check the pipeline one pass at a time, and name the first pass that breaks each function
    #[arg(long, requires = "passes", conflicts_with = "smt2")]
    pub each_pass: bool,
    /// Check only the Ith of N parts, counting from 1: of the files of a directory, or else of the functions
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Stop at the first function that is not correct
    #[arg(long)]
    pub exit_on_error: bool,
    /// Ask no solver, so that what needs one is unknown; for use with --smt2
    #[arg(long)]
    pub skip_smt: bool,
    /// Write the report to this file instead of standard output
    #[arg(long, short, alias = "o", value_name = "FILE", help_heading = "Output")]
    pub output: Option<PathBuf>,
    /// Print verdicts only
    #[arg(long, short, help_heading = "Output")]
    pub quiet: bool,
    /// Write each query as an SMT-LIB script into this directory
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    pub smt2: Option<PathBuf>,
    /// For C: write a program that shows the first counterexample natively
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub emit_test: Option<PathBuf>,
    /// Write a JUnit XML report
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub junit: Option<PathBuf>,
    /// Write a SARIF 2.1.0 report
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub sarif: Option<PathBuf>,
}

#[derive(Args)]
pub struct GetLink {
    /// The link, or the id of a short link
    #[arg(allow_hyphen_values = true)]
    pub link: String,
    /// Check what it holds, with its flags
    #[arg(long)]
    pub verify: bool,
}

#[derive(Args)]
pub struct Share {
    #[command(flatten)]
    pub subject: Subject,
    /// Where Lockstep's page is served
    #[arg(
        long,
        value_name = "URL",
        env = "LOCKSTEP_PAGE",
        default_value = "http://localhost:8080/"
    )]
    pub page: String,
}

#[cfg(feature = "mcp")]
#[derive(Args)]
pub struct Server {
    /// Serve over HTTP at PORT, :PORT (both on loopback) or HOST:PORT
    #[arg(long, value_name = "ADDR")]
    pub http: Option<String>,
    /// A web origin that may call the HTTP server, besides pages on loopback (repeatable)
    #[arg(long, value_name = "ORIGIN", requires = "http")]
    pub allow_origin: Vec<String>,
}

/// Ends the process where the arguments ask for help or are wrong.
pub fn parse(print_as_json: fn(String)) -> Arguments {
    let command = Arguments::command().mut_subcommand("verify", spelling::with_ignored_flags);
    let mut command = spelling::with_environment(command);
    let words = spelling::with_double_dashes(&command, std::env::args_os());
    let json = words.iter().any(|word| word == "--json");
    if words.len() == 1 && std::io::stdin().is_terminal() {
        command = command.arg_required_else_help(true);
    }
    let arguments = command
        .try_get_matches_from_mut(words)
        .and_then(|matches| Arguments::from_arg_matches(&matches));
    let arguments = arguments.unwrap_or_else(|error| {
        if json && error.use_stderr() {
            let text = error.render().to_string();
            let words = text
                .split("\n\n")
                .next()
                .unwrap_or_default()
                .trim_start_matches("error: ")
                .split_whitespace();
            print_as_json(words.collect::<Vec<_>>().join(" "));
        }
        error.exit()
    });
    match arguments.color {
        clap::ColorChoice::Auto => {}
        clap::ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
        clap::ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
    }
    arguments
}

pub fn completions(shell: clap_complete::Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "lockstep", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}
