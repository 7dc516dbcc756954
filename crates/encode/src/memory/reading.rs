//! What a read finds in the history of writes.

use lockstep_ir::Type;
use lockstep_model::Side;
use lockstep_term::Term;

use super::history::{Forgotten, Route};
use super::history::{Node, NodeId, Write};
use super::{Reach, Snapshot, StandIn, View};
use crate::blocks::{self, STORED_WILDCARD, WILDCARD, cases};
use crate::bytes::{Byte, Piece, pieces, renumber};
use crate::region::{Region, Spot};
use crate::value::{Lane, Origin, regroup};
use crate::world::effects::KeyKind;

impl View<'_, '_> {
    /// What a small load would give, with uninitialised bytes counted as poison, and whether there are none of those.
    pub fn load(self, at: &Snapshot, region: Region, ty: &Type) -> Option<(Vec<Lane>, Term)> {
        const MOST_BYTES: u64 = 64;
        let t = self.world.terms;
        let size = t.as_u64(region.size).filter(|&size| size <= MOST_BYTES)?;
        let read = (0..size).map(|byte| self.read(at.contents, region.spot(t, byte)));
        let bytes: Vec<Byte> = read
            .map(|byte| Byte { poison: t.or(byte.poison, byte.uninitialised), ..byte })
            .collect();
        let pieces = pieces(&self.world.program(self.side).module.data_layout, ty)?;
        let lanes =
            pieces.iter().flat_map(|piece| self.lanes_of(piece, &bytes[piece.bytes()]).0).collect();
        Some((lanes, t.not(t.or_all(bytes.iter().map(|byte| byte.uninitialised)))))
    }

    /// The lanes that a piece reads from its bytes, none of which may be uninitialised, and whether they were stored as another type.
    pub fn lanes_of(self, piece: &Piece, bytes: &[Byte]) -> (Vec<Lane>, Term) {
        let t = self.world.terms;
        let big_endian = self.world.program(self.side).module.data_layout.big_endian;
        let mut from_lowest: Vec<&Byte> = bytes.iter().collect();
        if big_endian {
            from_lowest.reverse();
        }
        let word = bytes[0].word;
        let is_whole = t.width(word) as usize == 8 * bytes.len()
            && from_lowest
                .iter()
                .zip(0..)
                .all(|(byte, index)| (byte.word, byte.index) == (word, index));
        let word = if is_whole {
            word
        } else {
            t.concat_all(from_lowest.iter().rev().map(|byte| byte.bits(t)))
        };
        let has_padding_set = t.ne(t.zext(t.trunc(word, piece.width()), t.width(word)), word);
        let mistyped = t.or(
            has_padding_set,
            t.or_all(bytes.iter().map(|byte| t.ne(byte.odd_size, piece.odd_size(t)))),
        );
        let poison = t.or(mistyped, t.or_all(bytes.iter().map(|byte| byte.poison)));
        let lane = Lane::new(t.trunc(word, piece.width()), poison);
        let lanes = if piece.scalar.address_space().is_some() {
            let (block, based_on) =
                (renumber(t, bytes[0].provenance, STORED_WILDCARD, WILDCARD), bytes[0].based_on);
            let word = t.zext(word, self.world.blocks.pointer_bits);
            vec![Lane::pointer(
                word,
                poison,
                Origin { block, offset: t.sub(word, self.base(block)), based_on },
            )]
        } else {
            regroup(t, &[lane], piece.lane_width, big_endian)
        };
        (lanes, mistyped)
    }
}

/// The keys of loops lie below this.
const FIRST_COPY_KEY: u32 = 1 << 16;

/// A read that must be done first.
type Missing = (NodeId, Spot);

impl View<'_, '_> {
    pub fn read(self, contents: NodeId, spot: Spot) -> Byte {
        let reads = &self.memory.history.reads;
        let mut pending = vec![(contents, spot)];
        while let Some(&wanted) = pending.last() {
            let known = reads.borrow().contains_key(&wanted);
            match if known { Ok(None) } else { self.read_node(wanted).map(Some) } {
                Ok(byte) => {
                    reads.borrow_mut().extend(byte.map(|byte| (wanted, byte)));
                    pending.pop();
                }
                Err(missing) => pending.push(missing),
            }
        }
        reads.borrow()[&(contents, spot)].clone()
    }

    fn earlier(self, node: NodeId, spot: Spot) -> Result<Byte, Missing> {
        self.memory.history.reads.borrow().get(&(node, spot)).cloned().ok_or((node, spot))
    }

    fn read_node(self, (node, spot): Missing) -> Result<Byte, Missing> {
        if spot.asks_if_awaited {
            let (t, is_awaited) = (self.world.terms, self.is_awaited(node, spot)?);
            return Ok(Byte::integer(t, t.zero(8), is_awaited));
        }
        let byte = self.read_written(node, spot)?;
        if spot.via.is_none() || !self.world.initialises(self.side) {
            return Ok(byte);
        }
        // Only a write through the parameter counts for its `initializes`.
        let is_foreign = node.0 > 0
            && match self.memory.history.node(node) {
                Node::Write { write, .. } if let Write::ByCall { .. } = **write => true,
                Node::Write { write, .. } => write.region().is_some_and(|it| it.via != spot.via),
                _ => false,
            };
        if !is_foreign {
            return Ok(byte);
        }
        let is_awaited = self.earlier(node, Spot { asks_if_awaited: true, ..spot })?.poison;
        Ok(Byte { poison: self.world.terms.or(byte.poison, is_awaited), ..byte })
    }

    /// Whether `initializes` names the byte, and nothing has been written there by the spot's route.
    fn is_awaited(self, node: NodeId, spot: Spot) -> Result<Term, Missing> {
        let t = self.world.terms;
        let earlier = |node| Ok(self.earlier(node, spot)?.poison);
        let (before, write) = match (node.0 > 0).then(|| self.memory.history.node(node)) {
            None => return Ok(Term::FALSE),
            Some(&Node::Merge { condition, then, otherwise }) => {
                return Ok(t.ite(condition, earlier(then)?, earlier(otherwise)?));
            }
            Some(&Node::Adopted { before, .. }) => return earlier(before),
            Some(Node::Write { before, write, .. }) => (earlier(*before)?, &**write),
        };
        let is_hit = |region: Region| match spot.via.zip(region.via) {
            Some((own, theirs)) => t.and(t.eq(own, theirs), region.holds(t, spot)),
            None => region.holds(t, spot),
        };
        Ok(match (write, write.region()) {
            (Write::Unwritten(region), _) => t.or(before, is_hit(*region)),
            _ if before == Term::FALSE => before,
            (_, Some(region)) => t.and(before, t.not(is_hit(region))),
            (Write::ByCall { key, reach, overwrites, .. }, _) => {
                let writes = t.or(t.bool(*overwrites), self.world.effects.writes(*key, spot));
                let is_written = t.and(self.reaches(reach, spot.block), writes);
                t.and(before, t.not(t.and(is_written, self.may_take_route(reach, spot))))
            }
            // A loop may have taken any route.
            _ => t.and(before, self.earlier(node, Spot { asks_if_awaited: false, ..spot })?.poison),
        })
    }

    /// Whether a callee may have a pointer that is based on the same parameter as the spot's.
    fn may_take_route(self, reach: &Reach, spot: Spot) -> Term {
        let t = self.world.terms;
        let own = spot.via.and_then(|it| Some((it, t.as_u64(it)?.checked_sub(1)?)));
        let Some((own, position)) = own else { return Term::TRUE };
        let has_escaped = reach.at.escaped_parameters.get(position as usize).copied();
        let given = reach.bases.iter().map(|&it| t.or(t.eq(it, own), blocks::is_untracked(t, it)));
        t.or(t.and(reach.everywhere, has_escaped.unwrap_or(Term::TRUE)), t.or_all(given))
    }

    fn read_written(self, node: NodeId, spot: Spot) -> Result<Byte, Missing> {
        let (t, effects) = (self.world.terms, &self.world.effects);
        if let Some(byte) = self.read_twin(node, spot) {
            return Ok(byte);
        }
        let (before, taken, write) =
            match node.0.checked_sub(1).map(|index| &self.memory.history.nodes[index as usize]) {
                None => return Ok(self.unwritten(spot)),
                Some(&Node::Merge { condition, then, otherwise }) => {
                    return Ok(Byte::select(
                        t,
                        condition,
                        &self.earlier(then, spot)?,
                        &self.earlier(otherwise, spot)?,
                    ));
                }
                Some(Node::Write { before, taken, write }) => (*before, *taken, &**write),
                Some(&Node::Adopted { before, .. }) => return self.earlier(before, spot),
            };
        let written = match write {
            Write::Unwritten(region) => match spot.via.zip(region.via) {
                Some((own, theirs)) => t.and(t.eq(own, theirs), region.holds(t, spot)),
                None => Term::FALSE,
            },
            _ if write.region().is_some_and(|region| self.are_apart(region, spot)) => Term::FALSE,
            Write::Bytes(region, _) if self.lies_in_a_gap(taken, *region, spot) => Term::FALSE,
            Write::Bytes(region, bytes) => return self.read_stored(before, spot, *region, bytes),
            Write::ByCall { reach, .. } if self.is_out_of_reach(reach, spot) => Term::FALSE,
            Write::ByCall { key, reach, overwrites, .. } => {
                let writable =
                    t.and(self.reaches(reach, spot.block), t.not(self.is_read_only(spot.block)));
                if *overwrites { writable } else { t.and(writable, effects.writes(*key, spot)) }
            }
            Write::ByCallInstead { key, stand_in: StandIn { own, theirs, .. }, after } => {
                let in_place = Spot::new(theirs.block, t.add(spot.offset, theirs.offset));
                // The target's callee is free to write beside that memory, so this one does the same.
                let beside =
                    t.and(blocks::same(t, spot.block, theirs.block), t.not(theirs.holds(t, spot)));
                let cases = [(beside, spot), (blocks::same(t, spot.block, own.block), in_place)];
                let cases = cases.into_iter().filter(|&(applies, _)| applies != Term::FALSE);
                return Ok(cases.fold(self.earlier(before, spot)?, |rest, (applies, spot)| {
                    let written = t.and(applies, effects.writes(*key, spot));
                    Byte::select(t, written, &self.outside_byte(*key, spot, Some(after)), &rest)
                }));
            }
            Write::Forget { what, .. } if self.is_spared(what, spot) => Term::FALSE,
            Write::Forget { what, at, .. } => {
                let is_new = self.per_block(
                    spot.block,
                    |position, _| t.bool(position >= at.alive.len()),
                    |_| Term::FALSE,
                );
                t.and(what.includes(self, spot.block), t.not(is_new))
            }
            Write::Fill(region, _)
            | Write::Copy { to: region, .. }
            | Write::Fresh { region, .. } => region.holds(t, spot),
        };
        if written == Term::FALSE {
            return self.earlier(before, spot);
        }
        let new = match write {
            // Following copies of copies would double the reads at each.
            Write::Copy { to, .. }
                if (spot.is_copied || self.is_one_of_many_copies(*to, spot))
                    && written != Term::TRUE
                    && self.world.settings.shadows
                    && !self.memory.history.holds_undef
                    && self.memory.locals.is_empty()
                    && self.memory.holdings.is_empty() =>
            {
                let number = FIRST_COPY_KEY + 2 * node.0 + self.side as u32;
                let at = Snapshot {
                    escaped_parameters: vec![Term::TRUE; self.world.arguments.len()],
                    ..Snapshot::default()
                };
                self.any_byte(effects.numbered_key(KeyKind::Loop, number), spot, &at)
            }
            Write::Copy { to, from } => {
                let offset = t.add(from.offset, t.sub(spot.offset, to.offset));
                self.earlier(
                    before,
                    Spot {
                        via: from.via,
                        is_write_only: from.is_write_only,
                        is_copied: true,
                        ..Spot::new(from.block, offset)
                    },
                )?
            }
            Write::ByCall { key, after, overwrites: true, .. } => {
                Byte { uninitialised: Term::FALSE, ..self.any_byte(*key, spot, after) }
            }
            Write::ByCall { key, after: at, .. } | Write::Fresh { key, at, .. } => {
                self.outside_byte(*key, spot, Some(at))
            }
            Write::Forget { key, at, .. } => {
                let byte = self.any_byte(*key, spot, at);
                Byte { poison: t.or(byte.poison, self.may_stay_unwritten(before, spot)?), ..byte }
            }
            Write::Unwritten(_) => Byte::poison(t),
            Write::Fill(_, byte) => byte.clone(),
            Write::Bytes(..) | Write::ByCallInstead { .. } => unreachable!("these are read above"),
        };
        // These may leave a byte as it was, and say nothing of whether they do.
        let may_keep =
            matches!(write, Write::Forget { .. } | Write::ByCall { overwrites: true, .. });
        let new = match spot.is_write_only {
            Term::FALSE => new,
            _ if !may_keep || self.side == Side::Source => new,
            _ => Byte { poison: t.or(new.poison, self.earlier(before, spot)?.poison), ..new },
        };
        let old = match write.region() {
            _ if written == Term::TRUE => return Ok(new),
            // Nothing that is defined has changed read-only memory.
            None if written == t.not(self.is_read_only(spot.block)) => self.unwritten(spot),
            _ => self.earlier(before, spot)?,
        };
        Ok(Byte::select(t, written, &new, &old))
    }

    /// Whether the copy has no fixed length, and comes after enough others to slow every load.
    fn is_one_of_many_copies(self, to: Region, spot: Spot) -> bool {
        const FEW: usize = 3;
        let is_probe = self.world.common.any_place.get().is_some_and(|it| it.1 == spot.offset);
        !is_probe && !self.world.terms.is_const(to.size) && self.world.long_copies > FEW
    }

    /// A loop need not have written what `initializes` names. To take that for granted is only safe in the source.
    fn may_stay_unwritten(self, before: NodeId, spot: Spot) -> Result<Term, Missing> {
        if self.side == Side::Source || spot.via.is_none() || !self.world.initialises(self.side) {
            return Ok(Term::FALSE);
        }
        let by_any_route = self.earlier(before, Spot { via: None, ..spot })?;
        let poison = self.earlier(before, spot)?.poison;
        Ok(if poison == by_any_route.poison { Term::FALSE } else { poison })
    }

    /// The byte as the target has it, if the node has a twin.
    fn read_twin(self, node: NodeId, spot: Spot) -> Option<Byte> {
        let (t, memory, history) = (self.world.terms, self.leader?, &self.memory.history);
        let twin = history.twin(node).filter(|_| self.is_private(spot.block) == Term::FALSE)?;
        let leader = View { side: Side::Target, memory, leader: None, ..self };
        let misleads = |&id: &NodeId| {
            id <= twin
                && match memory.history.node(id) {
                    Node::Write { write, .. } if matches!(**write, Write::Unwritten(_)) => {
                        spot.via.is_some()
                    }
                    Node::Write { write, .. } if let Write::Forget { what, .. } = &**write => {
                        leader.is_spared(what, spot)
                    }
                    Node::Write { write, .. } => {
                        write.region().is_some_and(|it| leader.are_apart(it, spot))
                    }
                    _ => false,
                }
        };
        let [old, new] =
            Side::BOTH.map(|side| &self.world.program(side).function().attributes.parameters);
        let adds_noalias =
            spot.via.is_some() && old.iter().zip(new).any(|(old, new)| new.noalias && !old.noalias);
        let may_be_unwritten = spot.via.is_some()
            && self.world.initialises(Side::Target)
            && self.memory.history.all_writes().any(|it| matches!(it.1, Write::Forget { .. }));
        if adds_noalias
            || may_be_unwritten
            || spot.is_write_only != Term::FALSE
            || history.unvouched.iter().any(misleads)
        {
            return None;
        }
        let is_probe = self.world.common.any_place.get().is_some_and(|it| it.1 == spot.offset);
        let is_common = is_probe || memory.history.reads.borrow().contains_key(&(twin, spot));
        let byte = Some(leader.read(twin, spot)).filter(|it| it.undefs.is_empty())?;
        if is_common {
            self.world.common.agree(
                t,
                [byte.word, byte.poison, byte.uninitialised, byte.provenance, byte.based_on],
            );
        }
        Some(Byte { varies_with: 0, ..byte })
    }

    fn are_apart(self, region: Region, spot: Spot) -> bool {
        self.is_apart_from(region.route(self.world.terms), spot)
    }

    fn is_apart_from(self, (tag, via): Route, spot: Spot) -> bool {
        let own = spot.via.and_then(|it| self.world.terms.as_u64(it));
        self.world.tags.are_apart(tag, spot.tag) || self.are_exclusive(via, own)
    }

    /// Whether a callee writes only through `noalias` parameters that the read does not go through. A shadow does without
    /// this, since its twins take both sides' calls to write alike.
    fn is_out_of_reach(self, reach: &Reach, spot: Spot) -> bool {
        let (t, world) = (self.world.terms, self.world);
        let tracked = |via: Term| t.as_u64(via).filter(|&it| blocks::is_tracked(it.into()));
        let Some(own) = spot.via.and_then(tracked) else { return false };
        let is_noalias = |tag: u64, side| {
            world.program(side).function().attributes.parameters[tag as usize - 1].noalias
        };
        let is_apart = |tag: u64| {
            tag > 0 && tag != own && Side::BOTH.into_iter().all(|side| is_noalias(tag, side))
        };
        !world.settings.shadows
            && reach.everywhere == Term::FALSE
            && !reach.bases.is_empty()
            && reach.bases.iter().all(|&base| tracked(base).is_some_and(is_apart))
    }

    /// Whether the read need look at none of a loop's writes.
    fn is_spared(self, what: &Forgotten, spot: Spot) -> bool {
        what.routes.iter().all(|&route| self.is_apart_from(route, spot))
            && blocks::is_local(self.world.terms, spot.block) == Term::FALSE
    }

    /// Whether `noalias` keeps accesses by these routes apart, so that a read need not look at the write. If they do
    /// overlap, the clash is undefined.
    fn are_exclusive(self, one: Option<u64>, other: Option<u64>) -> bool {
        let tag = |via: Option<u64>| via.filter(|&it| blocks::is_tracked(it.into()));
        let parameters = &self.world.program(self.side).function().attributes.parameters;
        let is_noalias = |tag: u64| tag > 0 && parameters[tag as usize - 1].noalias;
        tag(one).zip(tag(other)).is_some_and(|(a, b)| a != b && (is_noalias(a) || is_noalias(b)))
    }

    fn read_stored(
        self,
        before: NodeId,
        spot: Spot,
        region: Region,
        bytes: &[Byte],
    ) -> Result<Byte, Missing> {
        let t = self.world.terms;
        let same_block = blocks::same(t, region.block, spot.block);
        if same_block == Term::FALSE {
            return self.earlier(before, spot);
        }
        let distance = t.sub(spot.offset, region.offset);
        if let Some(distance) = t.as_u64(distance) {
            return match usize::try_from(distance).ok().and_then(|distance| bytes.get(distance)) {
                Some(byte) if same_block == Term::TRUE => Ok(byte.clone()),
                Some(byte) => Ok(Byte::select(t, same_block, byte, &self.earlier(before, spot)?)),
                None => self.earlier(before, spot),
            };
        }
        // Both addresses are aligned, so only some of the stored bytes can be this one.
        let step = spot.align.min(region.align);
        let candidates =
            bytes.iter().zip(0..).skip((spot.phase % step) as usize).step_by(step as usize);
        Ok(candidates.fold(self.earlier(before, spot)?, |rest, (byte, at)| {
            Byte::select(
                t,
                t.and(same_block, t.eq(distance, self.world.blocks.offset(at))),
                byte,
                &rest,
            )
        }))
    }

    fn unwritten(self, spot: Spot) -> Byte {
        let byte = self.initial(spot);
        Byte { poison: self.world.terms.or(byte.poison, spot.is_write_only), ..byte }
    }

    fn initial(self, spot: Spot) -> Byte {
        let t = self.world.terms;
        let is_local = blocks::is_local(t, spot.block);
        if is_local == Term::TRUE {
            return Byte::uninitialised(t);
        }
        let input = Byte::select(
            t,
            is_local,
            &Byte::uninitialised(t),
            &self.outside_byte(self.world.effects.initial_key(), spot, None),
        );
        cases(t, spot.block).into_iter().fold(input, |rest, case| {
            match t.as_u64(case).and_then(|number| self.world.globals.contents(number)) {
                Some(contents) => {
                    Byte::select(t, t.eq(spot.block, case), &self.look_up(contents, spot), &rest)
                }
                None => rest,
            }
        })
    }

    /// The byte of a constant. An offset out of bounds gives any byte, as such an access is undefined.
    fn look_up(self, contents: &[Byte], spot: Spot) -> Byte {
        let t = self.world.terms;
        if let Some(offset) = t.as_u64(spot.offset) {
            return usize::try_from(offset)
                .ok()
                .and_then(|offset| contents.get(offset))
                .cloned()
                .unwrap_or_else(|| Byte::poison(t));
        }
        // A tree over the offset's bits, from the lowest up.
        let mut level = contents.to_vec();
        for bit in 0..t.width(spot.offset) {
            if level.len() > 1 {
                let is_set = t.bit(spot.offset, bit);
                level = level
                    .chunks(2)
                    .map(|pair| Byte::select(t, is_set, &pair[pair.len() - 1], &pair[0]))
                    .collect();
            }
        }
        level.pop().unwrap_or_else(|| Byte::poison(t))
    }
}
