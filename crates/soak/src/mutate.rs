//! One random change to a text of IR.

use crate::generate::pick;
use fastrand::Rng;

/// Any word of a group may stand for any other. In both tables `~` stands for a space.
const ALTERNATIVES: &[&str] = &[
    "add sub mul and or xor shl lshr ashr udiv sdiv urem srem",
    "eq ne ult ule ugt uge slt sle sgt sge",
    "oeq one olt ole ogt oge ord uno ueq une",
    "fadd fsub fmul fdiv",
    "zext sext",
    "sitofp uitofp",
    "fptosi fptoui",
    "nsw nuw",
    "0 1 2 3 4 7 8 -1 -2 undef poison",
    "0.0 -0.0 1.0 0.000000e+00 -0.000000e+00 0x0000000000000000 0x8000000000000000 undef",
    "0xH0000 0xH8000 0xH3C00 0xH7C00",
    "true false undef",
    "null undef poison",
    "@g @h",
    "@text @copy @table",
    "call tail~call",
    "none address provenance read_provenance address_is_null",
    "read write readwrite",
    "argmem: inaccessiblemem:",
    "readonly writeonly readnone",
    "!3 !4",
    "!alias.scope !noalias",
    "cleanup catch~ptr~null",
];
/// Words that may follow one of the first list.
const ADDITIONS: &[(&str, &str)] = &[
    ("add sub mul shl trunc", "nsw nuw"),
    ("udiv sdiv lshr ashr", "exact"),
    ("or", "disjoint"),
    ("zext uitofp", "nneg"),
    ("icmp", "samesign"),
    ("getelementptr", "inbounds nusw nuw"),
    ("fadd fsub fmul fdiv frem fneg fcmp select call", "nnan ninf nsz"),
    ("load store", "volatile"),
    ("define call i8 i32", "noundef"),
    (
        "ptr",
        "noundef nonnull noalias readonly writeonly captures(none) dereferenceable(4) readnone nofree captures(address) captures(ret:~address,~provenance) dead_on_return dead_on_unwind initializes((0,~1)) returned align~8",
    ),
    (
        ")",
        "nounwind willreturn mustprogress nofree noreturn memory(read) memory(none) memory(argmem:~readwrite) memory(readwrite,~inaccessiblemem:~none) nosync norecurse",
    ),
];

/// Changes, adds or removes a word, or removes or moves a line. The result may be invalid, or the same.
pub fn mutate(text: &str, rng: &mut Rng) -> String {
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let at = rng.usize(..lines.len());
    let spaced = lines[at].replace(',', " ,").replace(')', " )").replace('(', "( ");
    let mut words: Vec<&str> = spaced.split_whitespace().collect();
    match rng.u8(..16) {
        0 => drop(lines.remove(at)),
        1 | 2 => lines.swap(at, at.saturating_sub(1)),
        _ if words.is_empty() => {}
        3 if words.get(1) == Some(&"=") && words[2] == "freeze" => {
            let ty = words[3..words.len() - 1].join(" ");
            lines[at] = format!("  {} to {ty}", words.join(" ").replace("freeze", "bitcast"));
        }
        4 if words.iter().any(|word| ["load", "store"].contains(word)) && rng.bool() => {
            lines[at] += pick(
                rng,
                &[
                    ", !tbaa !3",
                    ", !tbaa !4",
                    ", !alias.scope !7",
                    ", !noalias !7",
                    ", !invariant.load !8",
                ],
            );
        }
        kind => {
            change_word(&mut words, kind, text, rng);
            let indent = &lines[at][..lines[at].len() - lines[at].trim_start().len()];
            let line = words
                .join(" ")
                .replace(" ,", ",")
                .replace(" )", ")")
                .replace("( ", "(")
                .replace('~', " ");
            lines[at] = format!("{indent}{line}");
        }
    }
    lines.join("\n") + "\n"
}

fn change_word<'a>(words: &mut Vec<&'a str>, kind: u8, text: &'a str, rng: &mut Rng) {
    let at = rng.usize(..words.len());
    let holds = |list: &str| list.split(' ').any(|entry| entry == words[at]);
    let mut one_of = |list: &'a str| pick(rng, &list.split(' ').collect::<Vec<_>>());
    let addition = ADDITIONS.iter().find(|(after, _)| holds(after));
    match (kind, addition, ALTERNATIVES.iter().find(|group| holds(group))) {
        (3..=5, ..) => drop(words.remove(at)),
        (6..=10, Some((_, additions)), _) => words.insert(at + 1, one_of(additions)),
        (.., Some(group)) => words[at] = one_of(group),
        (15, ..) if words[at].starts_with('%') => words[at] = one_of("0 1 undef poison"),
        _ if words[at].starts_with('%') => {
            let all = text.split([' ', ',', '(', ')', '\n']);
            words[at] = pick(rng, &all.filter(|word| word.starts_with('%')).collect::<Vec<_>>());
        }
        _ => {}
    }
}

/// The module with a valid change to the function of this name that keeps its signature.
pub fn mutant(text: &str, name: &str, rng: &mut Rng) -> Option<String> {
    let module = lockstep_ir::parse(text).ok()?;
    let function = module.function(module.find_function(name)?);
    let original = module.text(function.span);
    (0..60).find_map(|_| {
        let changed = mutate(original, rng);
        if changed.trim_end() == original.trim_end() {
            return None;
        }
        let mut mutant = text.to_owned();
        mutant.replace_range(function.span.range(), &changed);
        let parsed = lockstep_ir::parse(&mutant).ok()?;
        (parsed.function(parsed.find_function(name)?).ty == function.ty).then_some(mutant)
    })
}
