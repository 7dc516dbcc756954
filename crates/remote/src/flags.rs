//! Options as a string of flags in alive-tv's spellings, as links and embedded snippets hold them.

use lockstep_check::{Options, Relation, SolverChoice};
use serde::de::DeserializeOwned;

/// alive-tv's flags that change only its diagnostics or its solver's tuning.
pub const IGNORED_SWITCHES: &[&str] = &[
    "alias-stats",
    "always-verify",
    "dbg",
    "dot",
    "overwrite-reports",
    "save-ir",
    "se-verbose",
    "smt-log",
    "smt-stats",
    "smt-verbose",
    "tactic-verbose",
    "time-verify",
];
/// The same, for those that take a value.
pub const IGNORED_SETTINGS: &[&str] =
    &["report-dir", "smt-bench", "smt-max-mem", "smt-random-seed"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Flags {
    pub options: Options,
    pub passes: Option<String>,
    /// The flags that were not understood, or whose value was not, as written.
    pub unknown: Vec<String>,
}

/// Reads `-flag`, `--flag`, `--flag=value` and `--flag value`, quoted as in a shell.
pub fn parse(text: &str) -> Flags {
    let Some(words) = shlex::split(text) else {
        return Flags { unknown: vec![text.trim().to_owned()], ..Flags::default() };
    };
    let mut flags = Flags::default();
    let mut words = words.into_iter().peekable();
    while let Some(mut word) = words.next() {
        let name = word.trim_start_matches('-');
        if word.starts_with('-') && takes_value(name) {
            word.extend(
                words.next_if(|next| !next.starts_with('-')).map(|value| format!("={value}")),
            );
        }
        let flag = word.strip_prefix("--").or(word.strip_prefix('-'));
        let flag = flag.map(|flag| {
            flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)))
        });
        if flag.and_then(|(name, value)| flags.set(name, value)).is_none() {
            flags.unknown.push(word);
        }
    }
    flags
}

fn takes_value(name: &str) -> bool {
    let ours = [
        "timeout",
        "smt-to",
        "func",
        "solver",
        "relation",
        "src-unroll",
        "tgt-unroll",
        "src-fn",
        "tgt-fn",
        "passes",
    ];
    ours.contains(&name) || IGNORED_SETTINGS.contains(&name)
}

impl Flags {
    fn set(&mut self, name: &str, value: Option<&str>) -> Option<()> {
        let switch = || match value {
            None | Some("true" | "1") => Some(true),
            Some("false" | "0") => Some(false),
            Some(_) => None,
        };
        let options = &mut self.options;
        match name {
            "timeout" => {
                options.timeout =
                    Some(value?.parse().ok().filter(|&s: &f64| s > 0.0 && s.is_finite())?)
            }
            "smt-to" => options.smt_to = Some(value?.parse().ok()?).filter(|&millis| millis != 0),
            "all-widths" => options.all_widths = switch()?,
            "root-only" => options.root_only = switch()?,
            "suggest" => options.suggest = switch()?,
            "func" => options.functions.extend(value?.split(',').map(str::to_owned)),
            "solver" => options.solver = from_name(value?)?,
            "relation" => options.relation = Some(from_name(value?)?),
            "bidirectional" => options.bidirectional = switch()?,
            "require-proof" => options.require_proof = switch()?,
            "assume-target-safe" => options.assume_target_safe = switch()?,
            "src-unroll" => options.src_unroll = Some(value?.parse().ok()?),
            "tgt-unroll" => options.tgt_unroll = Some(value?.parse().ok()?),
            "disable-undef-input" => options.disable_undef_input = switch()?,
            "disable-poison-input" => options.disable_poison_input = switch()?,
            "fail-src-ub" => options.fail_src_ub = switch()?,
            "src-fn" => options.src_fn = Some(value?.to_owned()),
            "tgt-fn" => options.tgt_fn = Some(value?.to_owned()),
            "checks" => options.checks = switch()?,
            "passes" => self.passes = Some(value?.to_owned()),
            "quiet" | "exit-on-error" => {}
            _ if IGNORED_SWITCHES.contains(&name) || IGNORED_SETTINGS.contains(&name) => {}
            _ => return None,
        }
        Some(())
    }
}

/// The variant that JSON spells `name`.
pub fn from_name<T: DeserializeOwned>(name: &str) -> Option<T> {
    serde_json::from_value(name.into()).ok()
}

/// The flags that [`parse`] turns back into these options.
pub fn print(options: &Options) -> String {
    let name = |variant: serde_json::Value| variant.as_str().unwrap_or_default().to_owned();
    let mut words = alive_tv_words(options);
    words.extend(pairing_words(options));
    words.extend(options.timeout.map(|seconds| format!("--timeout={seconds}")));
    if options.solver != SolverChoice::default() {
        words.push(format!("--solver={}", name(serde_json::json!(options.solver))));
    }
    words.extend(
        options
            .relation
            .map(|relation: Relation| format!("--relation={}", name(serde_json::json!(relation)))),
    );
    let switches = [
        ("--require-proof", options.require_proof),
        ("--assume-target-safe", options.assume_target_safe),
        ("--checks", options.checks),
        ("--all-widths", options.all_widths),
        ("--root-only", options.root_only),
        ("--suggest", options.suggest),
    ];
    words.extend(switches.into_iter().filter(|&(_, on)| on).map(|(flag, _)| flag.to_owned()));
    join(&words)
}

/// The flags that tell alive-tv how to check a pair.
pub(crate) fn alive_tv_words(options: &Options) -> Vec<String> {
    let switches = [
        ("--disable-undef-input", options.disable_undef_input),
        ("--disable-poison-input", options.disable_poison_input),
        ("--bidirectional", options.bidirectional),
        ("--fail-src-ub", options.fail_src_ub),
    ];
    let numbers = [
        ("src-unroll", options.src_unroll),
        ("tgt-unroll", options.tgt_unroll),
        ("smt-to", options.smt_to),
    ];
    let switches = switches.into_iter().filter(|&(_, on)| on).map(|(flag, _)| flag.to_owned());
    switches
        .chain(numbers.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value?))))
        .collect()
}

/// The flags that tell alive-tv which pairs to check.
pub(crate) fn pairing_words(options: &Options) -> Vec<String> {
    let source = options.src_fn.iter().map(|name| format!("--src-fn={name}"));
    let target = options.tgt_fn.iter().map(|name| format!("--tgt-fn={name}"));
    source
        .chain(target)
        .chain(options.functions.iter().map(|name| format!("--func={name}")))
        .collect()
}

/// One string that a shell would split into `words`. Only the value of a flag is quoted, as people write it.
pub(crate) fn join(words: &[String]) -> String {
    let quoted = words.iter().map(|word| match word.split_once('=') {
        Some((flag, value)) => {
            format!("{flag}={}", shlex::try_quote(&value.replace('\0', "")).unwrap_or_default())
        }
        None => word.clone(),
    });
    quoted.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_spelling() {
        let flags = parse(
            "-disable-undef-input --src-unroll 4 -tgt-unroll=2 -passes='loop(licm),gvn' -bidirectional=0",
        );
        let expected = Options {
            disable_undef_input: true,
            src_unroll: Some(4),
            tgt_unroll: Some(2),
            ..Options::default()
        };
        assert_eq!(
            flags,
            Flags { options: expected, passes: Some("loop(licm),gvn".into()), unknown: vec![] }
        );
    }

    #[test]
    fn reports_what_it_cannot_read() {
        let flags = parse(
            "--tgt-is-asm --src-unroll=many --smt-stats stray --timeout=-1 --smt-to --bidirectional",
        );
        assert_eq!(
            flags.unknown,
            ["--tgt-is-asm", "--src-unroll=many", "stray", "--timeout=-1", "--smt-to"]
        );
        assert!(flags.options.bidirectional);
        assert_eq!(parse("--func='open").unknown, ["--func='open"]);
    }

    #[test]
    fn printed_flags_read_back() {
        let options = Options {
            timeout: Some(2.5),
            smt_to: Some(100),
            functions: vec!["a b".into(), "it's".into()],
            solver: SolverChoice::Z3,
            relation: Some(Relation::Equivalence),
            bidirectional: true,
            require_proof: true,
            assume_target_safe: true,
            src_unroll: Some(1),
            tgt_unroll: Some(0),
            disable_undef_input: true,
            disable_poison_input: true,
            fail_src_ub: true,
            src_fn: Some("old".into()),
            tgt_fn: Some("new".into()),
            patterns: None,
            checks: true,
            all_widths: true,
            root_only: true,
            suggest: true,
        };
        assert_eq!(parse(&print(&options)), Flags { options, ..Flags::default() });
        assert_eq!(print(&Options::default()), "");
    }
}
