//! Every link and image in the documentation leads to a file that git tracks, and to a heading that it has.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

/// The faults in the Markdown files among `files`, which are texts by their paths.
fn broken_links(files: &BTreeMap<String, String>) -> Vec<String> {
    let mut broken = Vec::new();
    for (path, text) in files.iter().filter(|(path, _)| path.ends_with(".md")) {
        for event in Parser::new_ext(text, Options::ENABLE_TABLES) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
            else {
                continue;
            };
            if !dest_url.contains(':') && !leads_somewhere(files, path, &dest_url) {
                broken.push(format!("{path}: {dest_url}"));
            }
        }
    }
    broken
}

fn leads_somewhere(files: &BTreeMap<String, String>, from: &str, link: &str) -> bool {
    let (relative, anchor) = link.split_once('#').unwrap_or((link, ""));
    let mut parts: Vec<&str> = from.split('/').collect();
    if !relative.is_empty() {
        parts.pop();
    }
    for part in relative.split('/').filter(|part| !["", "."].contains(part)) {
        match part {
            ".." if parts.pop().is_none() => return false,
            ".." => {}
            _ => parts.push(part),
        }
    }
    let target = parts.join("/");
    match files.get(&target) {
        Some(text) if target.ends_with(".md") && !anchor.is_empty() => {
            anchors(text).iter().any(|known| known == anchor)
        }
        Some(_) => true,
        None => files.keys().any(|path| Path::new(path).starts_with(&target)),
    }
}

/// As GitHub makes them from headings.
fn anchors(text: &str) -> Vec<String> {
    let (mut anchors, mut words) = (Vec::new(), String::new());
    for event in Parser::new(text) {
        match event {
            Event::Start(Tag::Heading { .. }) => words.clear(),
            Event::Text(more) | Event::Code(more) => words += &more.to_lowercase(),
            Event::End(TagEnd::Heading(_)) => {
                words.retain(|c| c.is_alphanumeric() || " -_".contains(c));
                anchors.push(words.replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

#[test]
fn the_documentation_has_no_broken_link() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let listing = Command::new("git").args(["ls-files", "-z"]).current_dir(&root).output().unwrap();
    let paths = str::from_utf8(&listing.stdout).unwrap().split_terminator('\0');
    let read = |path: &str| std::fs::read_to_string(root.join(path)).unwrap_or_default();
    let files: BTreeMap<_, _> = paths.map(|path| (path.to_owned(), read(path))).collect();
    assert!(files.contains_key("README.md"), "{listing:?}");
    assert_eq!(broken_links(&files), [""; 0]);
}

#[test]
fn missing_files_and_headings_are_noticed() {
    let page = "# The `--json` flag\n[a](#the---json-flag) [b](../docs/) [c](#gone) ![d](shot.png) [e](../../up.md)";
    let files = BTreeMap::from([("docs/a.md".to_owned(), page.to_owned())]);
    let expected = ["docs/a.md: #gone", "docs/a.md: shot.png", "docs/a.md: ../../up.md"];
    assert_eq!(broken_links(&files), expected);
}
