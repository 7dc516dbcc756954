//! Tries every input of a small circuit, many at a time.

use lockstep_term::{Meter, Unknown};

use super::aig::{Aig, Assignment, Gate, Kind, Lit};

/// Words simulated together. The loops over them compile to vector instructions.
const BLOCK: usize = 16;
/// The inputs that vary within a block.
const INNER_INPUTS: usize = 6 + BLOCK.ilog2() as usize;
const TICKS_PER_GATE: u64 = 8;

/// The ticks it takes to try every input of the cone.
pub fn cost(aig: &Aig, cone: &[usize]) -> u64 {
    let inputs = cone.iter().filter(|&&node| aig.gate(node).kind == Kind::Input).count();
    if inputs > 40 {
        u64::MAX
    } else {
        (cone.len() as u64 * TICKS_PER_GATE) << inputs.saturating_sub(INNER_INPUTS)
    }
}

/// The first assignment that makes all roots true. `cone` is theirs, and its cost is finite.
pub fn find(
    aig: &Aig,
    roots: &[Lit],
    cone: &[usize],
    meter: &Meter,
) -> Result<Option<Assignment>, Unknown> {
    // Slots number the cone densely, after slot 0 for the constant.
    let mut slots = vec![0; aig.len()];
    cone.iter().enumerate().for_each(|(position, &node)| slots[node] = position + 1);
    let local = |lit: Lit| Lit::of(slots[lit.node()]).negate_if(lit.is_negated());
    let (mut inputs, mut gates) = (Vec::new(), Vec::new());
    // The first input that each slot depends on, among those that change from block to block.
    let mut first_outer = vec![usize::MAX; cone.len() + 1];
    for &node in cone {
        let Gate { kind, operands } = aig.gate(node);
        let (slot, operands) = (slots[node], operands.map(local));
        if kind == Kind::Input {
            first_outer[slot] = inputs.len().checked_sub(INNER_INPUTS).unwrap_or(usize::MAX);
            inputs.push(slot);
        } else {
            first_outer[slot] =
                operands.iter().fold(usize::MAX, |first, lit| first.min(first_outer[lit.node()]));
            gates.push((slot, Gate { kind, operands }));
        }
    }
    let mut blocks = vec![[0u64; BLOCK]; cone.len() + 1];
    for (position, &slot) in inputs.iter().enumerate().take(INNER_INPUTS) {
        blocks[slot] = std::array::from_fn(|word| match position {
            ..6 => !(u64::MAX / ((1 << (1 << position)) + 1)),
            _ => (word as u64 >> (position - 6) & 1).wrapping_neg(),
        });
    }
    let outer = inputs.get(INNER_INPUTS..).unwrap_or_default();
    for count in 0..1u64 << outer.len() {
        meter.spend(cone.len() as u64 * TICKS_PER_GATE)?;
        for (position, &slot) in outer.iter().enumerate() {
            blocks[slot] = [(count >> position & 1).wrapping_neg(); BLOCK];
        }
        for &(slot, gate) in &gates {
            if count == 0 || first_outer[slot] <= count.trailing_zeros() as usize {
                blocks[slot] = eval_block(gate, &blocks);
            }
        }
        let mut all = [u64::MAX; BLOCK];
        for root in roots.iter().map(|&root| local(root)) {
            all.iter_mut()
                .zip(&blocks[root.node()])
                .for_each(|(all, word)| *all &= word ^ root.polarity());
        }
        if let Some(word) = all.iter().position(|&word| word != 0) {
            return Ok(Some(aig.assignment(|node| {
                blocks[slots[node]][word] >> all[word].trailing_zeros() & 1 == 1
            })));
        }
    }
    Ok(None)
}

#[inline(always)]
fn eval_block(Gate { kind, operands }: Gate, blocks: &[[u64; BLOCK]]) -> [u64; BLOCK] {
    let [(a, x), (b, y), (c, z)] = operands.map(|lit| (&blocks[lit.node()], lit.polarity()));
    let inputs = |word: usize| [a[word] ^ x, b[word] ^ y, c[word] ^ z];
    // Matching outside the loop leaves each loop free of branches.
    match kind {
        Kind::Input | Kind::And => std::array::from_fn(|word| Kind::And.eval(inputs(word))),
        Kind::Xor => std::array::from_fn(|word| Kind::Xor.eval(inputs(word))),
        Kind::Mux => std::array::from_fn(|word| Kind::Mux.eval(inputs(word))),
        Kind::Majority => std::array::from_fn(|word| Kind::Majority.eval(inputs(word))),
    }
}
