//! What each RUN line says about the CHECK lines that hold for it. Nothing is run.

use super::directives::Block;
use crate::pasted::items::Item;

/// The layouts that `opt` infers from a triple, but for name mangling and the address spaces of Windows.
const LAYOUTS: [(&str, &str); 5] = [
    ("x86_64", "e-i64:64-i128:128-f80:128-n8:16:32:64-S128"),
    ("aarch64", "e-i64:64-i128:128-n32:64-S128-Fn32"),
    ("arm64", "e-i64:64-i128:128-n32:64-S128-Fn32"),
    ("riscv64", "e-p:64:64-i64:64-i128:128-n32:64-S128"),
    ("riscv32", "e-p:32:32-i64:64-n32-S128"),
];

pub(super) struct Run {
    pub prefixes: Vec<String>,
    /// The `target` lines that its flags stand for, by what they set.
    pub target_lines: Vec<(&'static str, String)>,
    pub has_known_layout: bool,
}

impl Run {
    pub fn replaces(&self, item: &str) -> bool {
        self.target_lines.iter().any(|(name, _)| *name == item)
    }
}

/// A test without RUN lines gets one run for each prefix.
pub(super) fn runs(lines: &[&str], items: &[Item], blocks: &[Block]) -> Vec<Run> {
    let mut commands: Vec<String> = Vec::new();
    let comments = lines.iter().filter_map(|line| line.trim().strip_prefix(';'));
    for part in comments.filter_map(|line| line.trim_start_matches([';', ' ']).strip_prefix("RUN:"))
    {
        match commands.last_mut().filter(|command| command.ends_with('\\')) {
            Some(command) => command.replace_range(command.len() - 1.., part),
            None => commands.push(part.to_owned()),
        }
    }
    commands.retain(|command| command.contains("FileCheck"));
    if commands.is_empty() {
        commands.extend(blocks.iter().map(|block| format!("-check-prefix={}", block.prefix)));
        commands.sort();
        commands.dedup();
    }
    let stated = |name: &str| {
        let item = items.iter().find(|item| item.name == name)?;
        lines[item.lines.start].split('"').nth(1).filter(|value| !value.is_empty())
    };
    commands.iter().map(|command| run(command, stated("triple"), stated("datalayout"))).collect()
}

fn values<'a>(command: &'a str, flags: &[&str]) -> Vec<&'a str> {
    let words: Vec<&str> =
        command.split([' ', '\t', '=']).filter(|word| !word.is_empty()).collect();
    let is_flag =
        |word: &str| word.starts_with('-') && flags.contains(&word.trim_start_matches('-'));
    words
        .windows(2)
        .filter(|pair| is_flag(pair[0]))
        .map(|pair| pair[1].trim_matches(['"', '\'']))
        .collect()
}

fn run(command: &str, stated_triple: Option<&str>, stated_layout: Option<&str>) -> Run {
    let lists = values(command, &["check-prefix", "check-prefixes"]);
    let lists = if lists.is_empty() { vec!["CHECK"] } else { lists };
    let (triple, layout) =
        (values(command, &["mtriple"]).pop(), values(command, &["data-layout"]).pop());
    let inferred_from = triple.or(stated_triple).filter(|_| layout.or(stated_layout).is_none());
    let inferred = inferred_from.and_then(|triple| {
        let has_short_pointers = triple.ends_with("x32") || triple.ends_with("ilp32");
        let row = LAYOUTS.iter().find(|(arch, _)| triple.split('-').next() == Some(arch));
        row.filter(|_| !has_short_pointers).map(|(_, layout)| *layout)
    });
    let target_line = |(name, value): (&'static str, Option<&str>)| {
        Some((name, format!("target {name} = {}", crate::names::quote(value?.as_bytes()))))
    };
    Run {
        prefixes: lists.iter().flat_map(|list| list.split(',')).map(str::to_owned).collect(),
        target_lines: [("triple", triple), ("datalayout", layout.or(inferred))]
            .into_iter()
            .filter_map(target_line)
            .collect(),
        has_known_layout: inferred_from.is_none() || inferred.is_some(),
    }
}
