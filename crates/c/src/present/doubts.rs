//! Why a difference between the lowered functions may be none between the programs.

use lockstep_interp::witness::{BlockName, Byte, ChoiceKind, Lane, Provenance};
use lockstep_interp::{
    Difference, DifferenceKind, DifferingBytes, Options, Outcome, label, replay,
};
use lockstep_ir::Operand;
use lockstep_ir::edit::output::constant_text;

use super::Presenter;
use super::notation::c_name;
use super::scene::Scene;
use crate::padding::{self, Outside};
use crate::types::{self, CType};

/// The most bytes of a struct that is passed in registers.
const SMALL_STRUCT: i64 = 16;

pub(super) fn find(
    presenter: &Presenter,
    scene: &Scene,
    difference: &Difference,
) -> Option<&'static str> {
    let (lowered, witness) = (presenter.lowered, scene.witness);
    let is_padding = match &difference.bytes {
        Some(bytes) => is_padding_in_memory(presenter, scene, bytes),
        None => is_padding_in_register(presenter, scene, difference.kind),
    };
    let guessed: Vec<String> = (lowered.static_globals.iter().filter(|name| name.ends_with('#')))
        .map(|name| label(&BlockName::Global(name.to_string())))
        .collect();
    let is_in_guess = difference.bytes.as_ref().is_some_and(|it| guessed.contains(&it.block));
    let is_static = |block: &BlockName| matches!(block, BlockName::Global(name) if lowered.static_globals.contains(name.trim_end_matches("#initial")));
    let mut written = witness.events.values().flat_map(|effect| effect.writes.keys());
    let mut choices = witness.target.choices.iter();
    Some(if is_padding {
        "that is only a matter of padding"
    } else if difference.kind == DifferenceKind::MemoryDiffers && scene.differs_in_nan() {
        "that is only a matter of which NaN is stored"
    } else if is_in_guess && guessed.len() > 1 {
        "the static variables of the two files may stand for each other"
    } else if written.any(is_static) {
        "that needs a callee to change a static variable"
    } else if pointees(scene).any(|block| is_static(&block)) {
        "that needs a pointer to a static variable"
    } else if difference.kind == DifferenceKind::EventsDiffer
        && may_write_nothing(presenter, difference)
    {
        "the string that one side writes may be empty"
    } else if lowered.reorders_allocations
        && choices.any(|(key, bits)| key.kind == ChoiceKind::AllocationFails && bits.bit(0))
    {
        "the same allocation may fail on both sides"
    } else {
        return None;
    })
}

/// The blocks that the arguments, the memory and the results of calls point into.
fn pointees<'s>(scene: &'s Scene) -> impl Iterator<Item = BlockName> + 's {
    let witness = scene.witness;
    let given = witness.arguments.iter().filter_map(|it| scene.target_of(it));
    let returned =
        witness.events.values().flat_map(|it| &it.result).filter_map(|lane| match lane {
            Lane::Pointer { address, provenance } => scene.resolve(*address, provenance),
            _ => None,
        });
    let stored = witness.blocks.values().flat_map(|it| it.bytes.at.values());
    let stored = stored.filter_map(|byte| match byte {
        Byte::Bits(_, Provenance::Block(block)) => Some(block.clone()),
        _ => None,
    });
    given.chain(returned).map(|it| it.0).chain(stored)
}

/// Whether one side is at a call that writes a string, whose length the engine does not see, and the other is elsewhere.
fn may_write_nothing(presenter: &Presenter, difference: &Difference) -> bool {
    let callee = |side: usize, line: Option<u32>| {
        let id = presenter.instruction(side, line?)?.called_function()?;
        Some(c_name(&presenter.modules[side].function(id).name))
    };
    let writes_string = |side: usize, line: Option<u32>| {
        let (module, call) = (&presenter.modules[side], presenter.instruction(side, line?)?);
        let name = callee(side, line)?;
        let is_text = |it: &Operand| constant_text(module, it).is_some();
        Some(match (name, call.arguments()) {
            ("fputs", [text, _]) => !is_text(text),
            ("fwrite", [_, size, count, _]) => size.as_u64().and(count.as_u64()).is_none(),
            ("printf", [format, ..]) | ("fprintf", [_, format, ..]) => {
                constant_text(module, format).is_none_or(|it| {
                    it.starts_with(b"%") && it.ends_with(b"s") && !it.contains(&b' ')
                })
            }
            _ => false,
        })
    };
    let sides = [(0, difference.source.line), (1, difference.target.line)];
    let [source, target] = sides.map(|(side, line)| writes_string(side, line) == Some(true));
    let callees = sides.map(|(side, line)| callee(side, line));
    (source || target) && callees[0] != callees[1]
}

/// A block of no known type may hold any of the source's structs.
fn is_padding_in_memory(presenter: &Presenter, scene: &Scene, bytes: &DifferingBytes) -> bool {
    let fits = |ty: CType, start: u64| {
        bytes.at.iter().all(|&(at, flipped)| {
            let spare = |unions| padding::mask(ty, at.wrapping_sub(start) as i64, unions);
            match flipped {
                Some(bits) => bits != 0 && bits & !spare(Outside::All) == 0,
                None => spare(Outside::Any) != 0,
            }
        })
    };
    let object = scene.objects.iter().find(|it| label(&it.block) == bytes.block);
    match object.filter(|it| it.ty.node.is_some()) {
        _ if bytes.at.is_empty() => false,
        Some(object) => fits(object.ty, object.start),
        None => types::records(presenter.originals[0]).any(|ty| fits(ty, 0)),
    }
}

/// Whether a small struct or union may be at fault, and the runs agree once the target's uninitialised bits are zero.
fn is_padding_in_register(presenter: &Presenter, scene: &Scene, kind: DifferenceKind) -> bool {
    let masks = |ty: CType, unions| -> Vec<u8> {
        (0..SMALL_STRUCT).map(|at| padding::mask(ty, at, unions)).collect()
    };
    let is_padded = |ty: CType| {
        ty.bits() <= 8 * SMALL_STRUCT as u64 && masks(ty, Outside::Any).iter().any(|&it| it != 0)
    };
    let result = presenter.result_type(0);
    let may_be = match kind {
        DifferenceKind::EventsDiffer => types::records(presenter.originals[1]).any(is_padded),
        DifferenceKind::ValueDiffers | DifferenceKind::MoreUndefined => {
            masks(result, Outside::Any) != masks(result, Outside::All)
        }
        _ => false,
    };
    let mut cleared = scene.witness.clone();
    let choices = &mut cleared.target.choices;
    choices.retain(|key, _| !matches!(key.kind, ChoiceKind::Undef | ChoiceKind::Uninitialised));
    let options = Options { run_callees: true, ..Options::default() };
    may_be && matches!(replay(&presenter.pair(), &cleared, &options).outcome, Outcome::Refines)
}
