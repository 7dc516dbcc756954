//! Attributes and flags as lists of words.

use super::{comma, spaced};
use crate::model::flag_names::FLOAT_CLASSES;
use crate::names::quote;
use crate::{
    CaptureSet, Captures, FastMath, Flags, FunctionAttributes, MemoryEffects, ModRef, Type,
    ValueAttributes,
};

pub(super) fn flags(flags: Flags) -> String {
    let own = flags.keywords().filter(|word| *word != "nusw" || !flags.inbounds);
    if flags.fast_math == FastMath::ALL {
        "fast".into()
    } else {
        spaced(own.chain(flags.fast_math.keywords()))
    }
}

pub(super) fn value_attributes(attributes: &ValueAttributes, ty: &Type) -> String {
    let mut words: Vec<String> = attributes.keywords().map(String::from).collect();
    let counted = |name: &str, count: u64| (count > 0).then(|| format!("{name}({count})"));
    words.extend(attributes.align.map(|align| format!("align {align}")));
    words.extend(counted("dereferenceable", attributes.dereferenceable));
    words.extend(counted("dereferenceable_or_null", attributes.dereferenceable_or_null));
    words.extend(counted("dead_on_return", attributes.dead_bytes));
    words.extend(attributes.ranges.iter().map(|range| {
        let [start, end] = [&range.start, &range.end].map(|bound| super::values::signed(bound, ty));
        format!("range({} {start}, {end})", ty.scalar())
    }));
    words.extend(
        (attributes.nofpclass != 0)
            .then(|| format!("nofpclass({})", float_classes(attributes.nofpclass))),
    );
    words.extend((attributes.captures != Captures::ALL).then(|| captures(attributes.captures)));
    words.push(match attributes.access {
        ModRef::NONE => "readnone".into(),
        ModRef::READ => "readonly".into(),
        ModRef::WRITE => "writeonly".into(),
        ModRef::READ_WRITE => String::new(),
    });
    words.extend(attributes.byval.iter().map(|ty| format!("byval({ty:#})")));
    words.extend(attributes.sret.iter().map(|ty| format!("sret({ty:#})")));
    if !attributes.initializes.is_empty() {
        words.push(format!(
            "initializes({})",
            comma(attributes.initializes.iter().map(|(start, end)| format!("({start}, {end})")))
        ));
    }
    spaced(words.iter().chain(&attributes.harmless).chain(&attributes.other))
}

fn float_classes(mut mask: u16) -> String {
    let mut words = Vec::new();
    for (word, class) in FLOAT_CLASSES {
        if mask & class == class {
            mask &= !class;
            words.push(word);
        }
    }
    spaced(words)
}

fn captures(captures: Captures) -> String {
    let components = |set: CaptureSet| {
        let address =
            set.address.then_some("address").or(set.address_is_null.then_some("address_is_null"));
        let provenance = set
            .provenance
            .then_some("provenance")
            .or(set.read_provenance.then_some("read_provenance"));
        if set == CaptureSet::NONE {
            "none".into()
        } else {
            comma(address.into_iter().chain(provenance))
        }
    };
    match (components(captures.other), components(captures.result)) {
        (other, result) if other == result => format!("captures({other})"),
        (other, result) if other == "none" => format!("captures(ret: {result})"),
        (other, result) => format!("captures({other}, ret: {result})"),
    }
}

pub(super) fn function_attributes(attributes: &FunctionAttributes) -> String {
    let mut words: Vec<String> = attributes.keywords().map(String::from).collect();
    words
        .extend((attributes.memory != MemoryEffects::default()).then(|| memory(attributes.memory)));
    let kinds: Vec<&str> = attributes.allockind.keywords().collect();
    words.extend((!kinds.is_empty()).then(|| format!("allockind(\"{}\")", kinds.join(","))));
    words.extend(attributes.allocsize.map(|(size, count)| match count {
        Some(count) => format!("allocsize({size}, {count})"),
        None => format!("allocsize({size})"),
    }));
    words.extend(
        attributes
            .alloc_family
            .iter()
            .map(|family| format!("\"alloc-family\"={}", quote(family.as_bytes()))),
    );
    words.extend(attributes.no_builtins.then(|| "\"no-builtins\"".into()));
    words.extend(
        attributes
            .no_builtin_names
            .iter()
            .map(|name| quote(format!("no-builtin-{name}").as_bytes())),
    );
    for (suffix, mode) in [("", attributes.denormal), ("-f32", attributes.denormal_f32)] {
        words.extend(mode.map(|mode| {
            format!("\"denormal-fp-math{suffix}\"=\"{},{}\"", mode.output, mode.input)
        }));
    }
    spaced(words.iter().chain(&attributes.harmless).chain(&attributes.other))
}

fn memory(effects: MemoryEffects) -> String {
    let locations = [
        ("argmem", effects.argument),
        ("inaccessiblemem", effects.inaccessible),
        ("errnomem", effects.errno),
    ];
    let exceptions = locations.into_iter().filter(|location| location.1 != effects.other);
    let default = (effects.other != ModRef::NONE || effects.any() == ModRef::NONE)
        .then(|| effects.other.keyword().to_owned());
    format!(
        "memory({})",
        comma(
            default
                .into_iter()
                .chain(exceptions.map(|(name, access)| format!("{name}: {}", access.keyword())))
        )
    )
}
