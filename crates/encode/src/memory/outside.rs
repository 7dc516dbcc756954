//! The bytes and results that come from outside.

use lockstep_ir::Type;
use lockstep_term::Term;

use super::{Snapshot, View, flag};
use crate::blocks::{self, BASED_ON_UNKNOWN, BLOCK_BITS, based_on};
use crate::bytes::Byte;
use crate::region::Spot;
use crate::value::{BASED_ON_BITS, Lane, Origin};
use crate::world::effects::non_local_block;

impl View<'_, '_> {
    /// A byte of the initial memory, or one that a call writes when memory is `at`.
    pub fn outside_byte(self, key: Term, spot: Spot, at: Option<&Snapshot>) -> Byte {
        let (t, world) = (self.world.terms, self.world);
        let mut byte = world.effects.initialised_byte(key, spot, world.odd_sizes);
        if world.settings.plain_world || (at.is_none() && !world.settings.poison_inputs) {
            byte.poison = Term::FALSE;
        }
        if world.pointers_in_memory {
            byte.provenance = self.block_from_outside(
                t.apply(world.effects.byte_provenance, &[key, spot.block, spot.offset]),
                at,
            );
            byte.based_on = match at {
                Some(_) => self.unknown_basis("byte_basis", &[key, spot.block, spot.offset]),
                None => t.zero(BASED_ON_BITS),
            };
        }
        byte
    }

    /// A byte that earlier iterations of a loop may have left. As on entry, non-local memory holds no undef.
    pub fn any_byte(self, key: Term, spot: Spot, at: &Snapshot) -> Byte {
        let (t, world, place) = (self.world.terms, self.world, [key, spot.block, spot.offset]);
        let unknown = |name, width| world.effects.uninterpreted(name, &place, width);
        let mut byte = world.effects.initialised_byte(key, spot, world.odd_sizes);
        byte.uninitialised =
            t.and(blocks::is_local(t, spot.block), t.bit(unknown("byte_is_uninitialised", 1), 0));
        if world.pointers_in_memory {
            let block =
                self.block_from_outside(t.apply(world.effects.byte_provenance, &place), Some(at));
            let is_wildcard = t.bit(unknown("byte_is_wildcard", 1), 0);
            byte.provenance = t.ite(is_wildcard, byte.provenance, block);
            // A pointer in memory is based on a watched parameter only if that has escaped.
            let tag = unknown("byte_based_on", BASED_ON_BITS);
            let is_barred = world.watched.iter().filter_map(|&position| {
                let is_it = t.eq(tag, t.bv(BASED_ON_BITS, based_on(position)?));
                Some(t.and(is_it, t.not(at.escaped_parameters[position])))
            });
            byte.based_on = t.ite(t.or_all(is_barred), t.zero(BASED_ON_BITS), tag);
        }
        byte
    }

    /// Of two equal pointers from callees, just one may be based on a `noalias` parameter.
    fn unknown_basis(self, name: &str, inputs: &[Term]) -> Term {
        let (t, world) = (self.world.terms, self.world);
        if !world.tells_routes_apart() {
            return t.bv(BASED_ON_BITS, BASED_ON_UNKNOWN);
        }
        t.concat(t.ones(BASED_ON_BITS - 1), world.effects.uninterpreted(name, inputs, 1))
    }

    /// The world outside can name a local only once it has escaped.
    fn block_from_outside(self, provenance: Term, at: Option<&Snapshot>) -> Term {
        let t = self.world.terms;
        self.memory.locals.iter().enumerate().fold(
            non_local_block(t, provenance),
            |rest, (position, local)| {
                let escaped = at.map_or(Term::FALSE, |at| flag(&at.escaped, position));
                t.ite(t.and(escaped, blocks::same(t, provenance, local.block)), local.block, rest)
            },
        )
    }

    /// The result of the effect with this key.
    pub fn effect_result(self, key: Term, ty: &Type, at: &Snapshot) -> Vec<Lane> {
        let (t, world) = (self.world.terms, self.world);
        let lane = |(index, ty): (usize, &Type)| {
            let part = |name: &str, width| {
                world.effects.uninterpreted(&format!("result{index}{name}"), &[key], width)
            };
            let (bits, poison) = (part("", world.width(ty)), t.bit(part("_is_poison", 1), 0));
            let poison = t.and(poison, t.bool(!world.settings.plain_world));
            if ty.address_space().is_none() {
                return Lane::new(bits, poison);
            }
            let block = self.block_from_outside(part("_block", BLOCK_BITS), Some(at));
            let based_on = self.unknown_basis(&format!("result{index}_basis"), &[key]);
            let origin = Origin { block, offset: bits, based_on };
            Lane::pointer(t.add(self.base(block), bits), poison, origin)
        };
        ty.lane_types().iter().enumerate().map(lane).collect()
    }
}
