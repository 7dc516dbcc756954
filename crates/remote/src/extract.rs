//! Makes one module that holds one pair, as `@src` and `@tgt`, and only what they use.
//!
//! The site drops every verdict of a request if one pair fails, and has one editor, so this is what it is sent.

use crate::Error;
use crate::outline::{Key, nesting, outline};
use lockstep_check::{Input, Request};
use lockstep_ir::{Word, is_pasted_form, parse};
use std::collections::{HashMap, HashSet, VecDeque};

/// Words of a definition that a declaration may not have.
const DEFINITION_LINKAGES: &[&str] = &[
    "private",
    "internal",
    "available_externally",
    "linkonce",
    "linkonce_odr",
    "weak",
    "weak_odr",
];
/// Words after a function's parameters from which on only a definition may continue.
const DEFINITION_TAILS: &[&str] =
    &["section", "partition", "align", "gc", "prefix", "prologue", "personality", "{"];
/// Words that optimisation adds to a global without changing what one function may do with it.
const LINKER_HINTS: &[&str] = &["dso_local", "local_unnamed_addr", "unnamed_addr"];

pub(crate) struct Extract {
    pub text: String,
    /// A callee that the two texts declare differently. The module has the source's declaration.
    pub changed_callee: Option<String>,
}

pub(crate) fn pair(request: &Request, source: &str, target: &str) -> Result<Extract, Error> {
    // Where a side was rebuilt from CHECK lines, a diff or a log, the text has no such function to copy out.
    let is_pasted = |input: &Input| is_pasted_form(&input.text) && parse(&input.text).is_err();
    if (request.target.is_none() && source == target)
        || is_pasted(&request.source)
        || request.target.as_ref().is_some_and(is_pasted)
    {
        return Err(Error(
            "Alive2 can be sent only a pair whose sides are both given as plain IR.".into(),
        ));
    }
    let source_items = outline(&request.source.text);
    let target_items = request.target.as_ref().map(|input| outline(&input.text));
    let mut writer = Writer {
        items: [&source_items, target_items.as_ref().unwrap_or(&source_items)],
        own_names: [source, target],
        one_module: target_items.is_none(),
        numbers: HashMap::new(),
        seen: HashSet::new(),
        pending: VecDeque::new(),
    };
    let layout = Key::Target("datalayout".into());
    if writer.items[0].contains_key(&layout) != writer.items[1].contains_key(&layout) {
        return Err(conflict(&layout));
    }
    for name in ["datalayout", "triple"] {
        writer.need(0, Key::Target(name.into()));
        writer.need(1, Key::Target(name.into()));
    }
    let functions = [writer.function(0, "@src")?, writer.function(1, "@tgt")?].join("\n");
    let (mut before, mut after, mut changed_callee) = (Vec::new(), String::new(), None);
    let mut shared: HashMap<Key, Vec<&str>> = HashMap::new();
    while let Some((side, key)) = writer.pending.pop_front() {
        let Some(item) = writer.items[side].get(&key).map(|item| as_dependency(item)) else {
            continue;
        };
        if matches!(key, Key::Numbered(_)) {
            after += &writer.print(side, &item);
            continue;
        }
        let meaning = writer.meaning(side, &item);
        match shared.get(&writer.shared_key(side, &key)) {
            None => {
                before.push(writer.print(side, &item));
                shared.insert(writer.shared_key(side, &key), meaning);
            }
            Some(earlier) if *earlier == meaning => writer.need_types_and_globals(side, &item),
            Some(_) => match (key, item[0].text) {
                (Key::Global(name), "declare") if name.starts_with("llvm.") => {}
                (Key::Global(name), "declare") => changed_callee = Some(name),
                (key, _) => return Err(conflict(&key)),
            },
        }
    }
    // A type must be defined before an `alloca` or a `getelementptr` uses it, and the layout before everything.
    before.sort_by_key(|line| {
        (!line.starts_with("target"), !line.starts_with('%'), !line.starts_with('@'))
    });
    let sections = [before.concat(), functions, after];
    let text =
        sections.into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n");
    Ok(Extract { text, changed_callee })
}

/// The whole module with each `@tgt` renamed, since Alive2 would check a pair instead of running passes.
pub(crate) fn without_pairs(text: &str) -> String {
    let renamed = |token: &Word| match Key::of(token) {
        Some(Key::Global(name)) if name.starts_with("tgt") => {
            token.text.replacen("tgt", "not.tgt", 1)
        }
        _ => token.text.into(),
    };
    lockstep_ir::items(text)
        .iter()
        .flatten()
        .map(|token| token.gap.to_owned() + &renamed(token))
        .chain(["\n".into()])
        .collect()
}

/// What [`without_pairs`] calls this function.
pub(crate) fn unpaired_name(name: &str) -> String {
    if name.starts_with("tgt") { format!("not.{name}") } else { name.into() }
}

fn conflict(key: &Key) -> Error {
    let what = match key {
        Key::Global(name) => format!("@{name}"),
        Key::Type(name) => format!("%{name}"),
        Key::Numbered(name) | Key::Target(name) => format!("the {name}"),
    };
    Error(format!(
        "The two texts define {what} differently, so they cannot be sent to Alive2 as one module."
    ))
}

/// A side is 0 for the source and 1 for the target.
struct Writer<'a> {
    items: [&'a HashMap<Key, Vec<Word<'a>>>; 2],
    own_names: [&'a str; 2],
    one_module: bool,
    /// The new number of each attribute group and metadata node.
    numbers: HashMap<(usize, String), usize>,
    seen: HashSet<(usize, Key)>,
    pending: VecDeque<(usize, Key)>,
}

impl<'a> Writer<'a> {
    fn need(&mut self, side: usize, key: Key) {
        if self.seen.insert((side, key.clone())) {
            self.pending.push_back((side, key));
        }
    }

    /// Equal text can still name things that differ.
    fn need_types_and_globals(&mut self, side: usize, item: &[Word]) {
        for key in item.iter().filter_map(Key::of).filter(|key| !matches!(key, Key::Numbered(_))) {
            self.need(side, key);
        }
    }

    /// A call of either function by itself is a call of the same function.
    fn shared_key(&self, side: usize, key: &Key) -> Key {
        match key {
            Key::Global(name) if name == self.own_names[side] => {
                Key::Global(self.own_names[0].into())
            }
            _ => key.clone(),
        }
    }

    fn function(&mut self, side: usize, new_name: &str) -> Result<String, Error> {
        let name = self.own_names[side];
        let item = self.items[side]
            .get(&Key::Global(name.into()))
            .ok_or_else(|| Error(format!("There is no @{name}.")))?;
        let item = without_debug_info_and_comdat(item);
        let at = item.iter().position(|token| token.text.starts_with('@')).unwrap_or_default();
        let (head, tail) = (self.tokens(side, &item[..at]), self.tokens(side, &item[at + 1..]));
        Ok(format!("{} {new_name}{tail}\n", head.trim_start()))
    }

    fn print(&mut self, side: usize, item: &[Word]) -> String {
        format!("{}\n", self.tokens(side, item).trim_start())
    }

    /// The tokens under their new names, without comments. Whatever they use becomes pending.
    fn tokens(&mut self, side: usize, tokens: &[Word]) -> String {
        let mut text = String::new();
        for token in tokens {
            match token.gap.rsplit_once('\n') {
                Some((_, indent)) => text.extend(["\n", if indent.is_empty() { "" } else { "  " }]),
                None if token.gap.is_empty() => {}
                None => text.push(' '),
            }
            text += &self.renamed(side, token).unwrap_or_else(|| token.text.into());
        }
        text
    }

    fn renamed(&mut self, side: usize, token: &Word) -> Option<String> {
        let key = Key::of(token)?;
        let side = if self.one_module && matches!(key, Key::Numbered(_)) { 0 } else { side };
        self.need(side, key.clone());
        match self.shared_key(side, &key) {
            Key::Numbered(old) => {
                let next = self.numbers.len();
                Some(format!(
                    "{}{}",
                    &token.text[..1],
                    self.numbers.entry((side, old)).or_insert(next)
                ))
            }
            Key::Global(name)
                if name == "src"
                    || name == "tgt"
                    || name.bytes().all(|byte| byte.is_ascii_digit()) =>
            {
                Some(format!("@original.{name}"))
            }
            Key::Global(name) if key != Key::Global(name.clone()) => {
                let escaped = name.bytes().map(|byte| format!("\\{byte:02X}"));
                Some(format!("@\"{}\"", escaped.collect::<String>()))
            }
            _ => None,
        }
    }

    /// What two items of one name must agree on: their tokens, with attribute groups written out and no local names.
    fn meaning(&self, side: usize, item: &[Word<'a>]) -> Vec<&'a str> {
        let items = self.items[side];
        let declaration = item[0].text == "declare";
        let words = item.iter().flat_map(|token| match Key::of(token) {
            Some(key @ Key::Numbered(_)) if token.text.starts_with('#') => {
                items.get(&key).into_iter().flatten().skip(2).map(|token| token.text).collect()
            }
            Some(Key::Numbered(_)) => vec![],
            Some(Key::Global(_)) if declaration => vec![],
            Some(key @ Key::Type(_))
                if !items.contains_key(&key)
                    || token.text[1..].parse::<u32>().is_ok() && declaration =>
            {
                vec![]
            }
            _ => vec![token.text],
        });
        words.filter(|word| !LINKER_HINTS.contains(word)).collect()
    }
}

/// An item that the pair uses. Alive2 does not look into callees, so a definition becomes a declaration.
fn as_dependency<'a>(item: &[Word<'a>]) -> Vec<Word<'a>> {
    // Loop metadata and calls of `llvm.dbg.*` still name debug nodes, and an empty node does for those.
    if item.iter().skip(2).take(2).any(|token| token.text.starts_with("!DI"))
        && item[0].text.starts_with('!')
    {
        return item[..2].iter().copied().chain(lockstep_ir::items(" !{}").concat()).collect();
    }
    let mut item = without_debug_info_and_comdat(item);
    if item[0].text != "define" {
        return item;
    }
    item[0].text = "declare";
    item.retain(|token| !DEFINITION_LINKAGES.contains(&token.text));
    let name = item.iter().position(|token| token.text.starts_with('@')).unwrap_or_default();
    let mut depth = 0;
    let end = item[name..].iter().position(|token| {
        let ends =
            depth == 0 && (DEFINITION_TAILS.contains(&token.text) || token.text.starts_with('!'));
        depth += nesting(token);
        ends
    });
    item.truncate(end.map_or(item.len(), |end| name + end));
    item
}

/// Neither bears on a verdict, and debug information would carry the user's paths to a public server.
fn without_debug_info_and_comdat<'a>(item: &[Word<'a>]) -> Vec<Word<'a>> {
    let mut kept: Vec<Word> = Vec::new();
    let mut tokens = item.iter().copied().peekable();
    while let Some(token) = tokens.next() {
        if token.text == "!dbg"
            || token.text == "!DIAssignID" && tokens.peek().is_some_and(|next| next.text != "(")
        {
            tokens.next();
        } else if token.text == "comdat" || token.text.starts_with("#dbg_") {
            let mut depth = 0;
            while let Some(inner) = tokens.next_if(|next| depth > 0 || next.text == "(") {
                depth += nesting(&inner);
            }
        } else {
            kept.push(token);
            continue;
        }
        kept.pop_if(|last| last.text == ",");
    }
    kept
}
