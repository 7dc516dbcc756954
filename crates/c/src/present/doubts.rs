//! Why a difference between the lowered functions may be none between the programs.

use lockstep_interp::witness::{BlockName, ChoiceKind};
use lockstep_interp::{
    Difference, DifferenceKind, DifferingBytes, Options, Outcome, label, replay,
};

use super::Presenter;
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
    let is_static = |block: &BlockName| matches!(block, BlockName::Global(name) if lowered.static_globals.contains(name.as_str()));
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
    } else if lowered.reorders_allocations
        && choices.any(|(key, bits)| key.kind == ChoiceKind::AllocationFails && bits.bit(0))
    {
        "the same allocation may fail on both sides"
    } else {
        return None;
    })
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
