//! Which loops of the target stand for which of the source, and at what ratio.

use lockstep_ir::{BlockId, Opcode};

use super::profile::Profile;

/// A loop of the target that the source follows.
#[derive(Clone)]
pub(super) struct Partner {
    pub position: usize,
    /// The loop inside it that starts at the same point of the source, if it is only a way back to that.
    pub inner: Option<Box<Partner>>,
}

/// By loop of the source, its partners in the order in which they run.
pub(super) fn pair(source: &[Profile], target: &[Profile]) -> Vec<Vec<Partner>> {
    let mut partners = vec![Vec::new(); source.len()];
    let mut pending = vec![(children(source, None), children(target, None))];
    while let Some((ours, theirs)) = pending.pop() {
        for (own, position) in assign(source, &ours, target, &theirs) {
            let (mut partner, mut inside) =
                (Partner { position, inner: None }, children(target, Some(position)));
            if let Some(inner) = wrapped(target, position).filter(|_| {
                wrapped(source, own).is_none() && inside.len() > children(source, Some(own)).len()
            }) {
                inside.retain(|&it| it != inner);
                inside.extend(children(target, Some(inner)));
                partner.inner = Some(Box::new(Partner { position: inner, inner: None }));
            }
            pending.push((children(source, Some(own)), inside));
            partners[own].push(partner);
        }
    }
    partners.iter_mut().for_each(|all| all.sort_by_key(|it| it.position));
    partners
}

pub(super) fn children(loops: &[Profile], parent: Option<usize>) -> Vec<usize> {
    (0..loops.len()).filter(|&at| loops[at].parent == parent).collect()
}

/// The loop that this one's head leads straight to.
pub(super) fn wrapped(loops: &[Profile], position: usize) -> Option<usize> {
    let Opcode::Jump(next) = loops[position].function.terminator(loops[position].head).opcode
    else {
        return None;
    };
    children(loops, Some(position)).into_iter().find(|&child| loops[child].key.first == next)
}

/// Gives each of the target's loops the likeliest of the source's, and one of its own while there are enough.
fn assign(
    source: &[Profile],
    ours: &[usize],
    target: &[Profile],
    theirs: &[usize],
) -> Vec<(usize, usize)> {
    let mut scored = Vec::new();
    for (i, &own) in ours.iter().enumerate() {
        for (j, &other) in theirs.iter().enumerate() {
            let apart = ((i as f64 + 0.5) / ours.len() as f64
                - (j as f64 + 0.5) / theirs.len() as f64)
                .abs();
            scored.push((source[own].likeness(&target[other]) - 0.05 * apart, own, other));
        }
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut pairs: Vec<(usize, usize)> = Vec::new();
    for may_share in [false, true] {
        for &(_, own, other) in &scored {
            if pairs.iter().all(|pair| pair.1 != other && (may_share || pair.0 != own)) {
                pairs.push((own, other));
            }
        }
    }
    pairs
}

/// How many iterations of the source one of the target stands for.
pub(super) fn ratio(source: &Profile, target: &Profile) -> u32 {
    const MOST: i128 = 64;
    let strides = |it: &Profile| {
        it.accesses.iter().filter_map(|it| it.stride).map(i128::abs).max().filter(|&it| it > 0)
    };
    let steps = |it: &Profile| {
        it.variables
            .iter()
            .filter(|it| it.ty.int_width().is_some())
            .filter_map(|it| it.step)
            .map(i128::abs)
            .min()
    };
    let work = |it: &Profile| -> u64 {
        let computes = |opcode: &Opcode| {
            matches!(
                opcode,
                Opcode::Binary(_) | Opcode::FloatBinary(_) | Opcode::Call(_) | Opcode::Store(_)
            )
        };
        it.instructions()
            .filter(|it| computes(&it.1.opcode))
            .map(|it| it.1.operands[0].ty.lane_count())
            .sum()
    };
    let quotient = |(own, theirs): (i128, i128)| {
        Some(theirs / own).filter(|it| theirs % own == 0 && (1..=MOST).contains(it))
    };
    // A counter that has only been scaled does not come with more work.
    let by_steps = || {
        steps(source).zip(steps(target)).and_then(quotient).filter(|&it| work(target) as i128 >= it)
    };
    strides(source).zip(strides(target)).and_then(quotient).or_else(by_steps).unwrap_or(1) as u32
}

/// Whether the loop may be left from a block that goes back to its head.
pub(super) fn tests_last(profile: &Profile) -> bool {
    profile.blocks.iter().any(|&block| {
        let next = profile.function.terminator(block).opcode.successors();
        next.contains(&profile.head) && next.iter().any(|&it| !profile.contains(it))
    })
}

/// Where the loop goes on after its first test, which is where a rotated copy starts.
pub(super) fn after_first_test(loops: &[Profile], position: usize) -> Option<BlockId> {
    let profile = &loops[position];
    let is_inner = |block| {
        children(loops, Some(position)).into_iter().any(|child| loops[child].contains(block))
    };
    profile
        .blocks
        .iter()
        .filter(|&&block| !is_inner(block))
        .find_map(|&block| {
            let next = profile.function.terminator(block).opcode.successors();
            let inside: Vec<BlockId> =
                next.iter().copied().filter(|&it| profile.contains(it)).collect();
            (inside.len() == 1 && next.len() > 1).then(|| inside[0])
        })
        .filter(|&block| block != profile.key.first && !is_inner(block))
}
