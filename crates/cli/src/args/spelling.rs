//! The spellings of LLVM's tools and of Go's: `-flag`, `-flag=value`, `-switch=false`.

use clap::{Arg, ArgAction, Command};
use lockstep_remote::flags::{IGNORED_SETTINGS, IGNORED_SWITCHES};
use std::ffi::OsString;

/// Accepts alive-tv's flags for diagnostics, so that a command line written for it runs unchanged.
pub fn with_ignored_flags(command: Command) -> Command {
    let hidden = |&name: &&'static str| Arg::new(name).long(name).hide(true);
    command
        .args(IGNORED_SWITCHES.iter().map(|name| hidden(name).action(ArgAction::SetTrue)))
        .args(IGNORED_SETTINGS.iter().map(hidden))
}

/// Respells each known flag as clap reads it, and leaves every other word alone.
pub fn with_double_dashes(
    command: &Command,
    words: impl IntoIterator<Item = OsString>,
) -> Vec<OsString> {
    let mut flags_ended = false;
    let respelled = words.into_iter().filter_map(|word| {
        flags_ended |= word == "--";
        let Some(flag) =
            word.to_str().filter(|_| !flags_ended).and_then(|word| word.strip_prefix('-'))
        else {
            return Some(word);
        };
        let flag = flag.strip_prefix('-').unwrap_or(flag);
        let (name, value) =
            flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        match (is_switch(command, name), value) {
            (None, _) => Some(word),
            (Some(true), Some("false" | "0")) => None,
            (Some(true), Some("true" | "1")) => Some(format!("--{name}").into()),
            (Some(_), _) => Some(format!("--{flag}").into()),
        }
    });
    respelled.collect()
}

/// None if no command has a flag of this name.
fn is_switch(command: &Command, name: &str) -> Option<bool> {
    let mut flags =
        [command].into_iter().chain(command.get_subcommands()).flat_map(Command::get_arguments);
    let named = |flag: &&Arg| {
        flag.get_long() == Some(name)
            || flag.get_all_aliases().is_some_and(|all| all.contains(&name))
    };
    flags.find(named).map(|flag| !flag.get_action().takes_values()).or(matches!(
        name,
        "help" | "version"
    )
    .then_some(true))
}
