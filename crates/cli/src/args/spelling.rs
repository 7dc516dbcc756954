//! The spellings of LLVM's tools and of Go's: `-flag`, `-flag=value`, `-switch=false`. And alive2-mcp's variables.

use clap::{Arg, ArgAction, Command};
use lockstep_remote::flags::{IGNORED_SETTINGS, IGNORED_SWITCHES};
use std::ffi::{OsStr, OsString};

/// Each of ours, and the one of alive2-mcp's that stands in for it.
const VARIABLES: [(&str, &str); 3] = [
    ("LOCKSTEP_OPT", "ALIVE2_MCP_OPT"),
    ("LOCKSTEP_ALIVE_TV", "ALIVE2_MCP_ALIVE_TV"),
    ("LOCKSTEP_WEB", "ALIVE2_MCP_WEB"),
];

/// Points each flag at the variable that sets it, if any does. An empty variable counts as unset.
pub fn with_environment(command: Command) -> Command {
    let is_set = |name: &OsStr| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    command.mut_subcommands(with_environment).mut_args(|flag| {
        let Some(ours) = flag.get_env().filter(|name| !is_set(name)) else { return flag };
        match VARIABLES.iter().find(|(name, theirs)| ours == *name && is_set(theirs.as_ref())) {
            Some((_, theirs)) => flag.env(*theirs),
            None if std::env::var_os(ours).is_some() => flag.env(None),
            None => flag,
        }
    })
}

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
    let (mut flags_ended, mut follows_opt_arg) = (false, false);
    let respelled = words.into_iter().filter_map(|word| {
        flags_ended |= word == "--";
        let is_opt_arg = word == "--opt-arg" || word == "-opt-arg";
        let is_value = std::mem::replace(&mut follows_opt_arg, is_opt_arg) || flags_ended;
        let Some(flag) = word.to_str().filter(|_| !is_value).and_then(|it| it.strip_prefix('-'))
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
