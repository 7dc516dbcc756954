//! What holds of every real arrangement of blocks. Only the blocks that a formula mentions are described.

use lockstep_encode::blocks::{self, BLOCK_BITS, NULL, covers, is_aligned};
use lockstep_encode::ledger::Note;
use lockstep_encode::memory::flag;
use lockstep_encode::region::Spot;
use lockstep_encode::{Local, World};
use lockstep_term::{Op, Term, Terms};
use rustc_hash::FxHashSet;

use lockstep_model::{Caveat, Side};

use crate::Encoding;

/// Constants up to this size are known through any pointer, and larger ones only through their own name.
const MAX_ALIASED_CONSTANT_BYTES: usize = 64;

/// Facts that a formula may take for granted.
pub struct Placement {
    /// The non-local blocks that they are about.
    pub blocks: Vec<Term>,
    /// About each block alone. These are cheap.
    pub basic: Term,
    /// That blocks lie apart, and what follows. Most proofs need none of this.
    pub apart: Term,
    /// One way for them to lie apart: each at an address made of its number. It makes counterexamples easy to find and to read.
    pub tidy: Term,
    /// That the addresses which the source chooses are free.
    pub source_choices_are_free: Term,
}

struct Extent {
    block: Term,
    exists: Term,
    base: Term,
    size: Term,
    /// For a local: its side and its position there.
    local: Option<(Side, usize)>,
}

impl Extent {
    fn of_local(place: (Side, usize), local: &Local, base: Term) -> Extent {
        Extent {
            block: local.block,
            exists: local.exists,
            base,
            size: local.size,
            local: Some(place),
        }
    }

    fn fits(&self, t: &Terms, null_is_valid: bool) -> Term {
        let above_null = t.or(t.bool(null_is_valid), t.not(t.is_zero(self.base)));
        t.implies(self.exists, t.and(above_null, t.not(t.uadd_overflow(self.base, self.size))))
    }

    fn is_tidy(&self, t: &Terms) -> Term {
        let width = t.width(self.base);
        let Some(room) =
            width.checked_sub(BLOCK_BITS + 1).map(|room| room.min(20)).filter(|&room| room > 0)
        else {
            return Term::FALSE;
        };
        let address = t.zext(t.concat(self.block, t.zero(room)), width);
        t.and(
            t.eq(self.base, address),
            t.implies(self.exists, t.ult(self.size, t.bv(width, 1 << room))),
        )
    }

    fn is_apart_from(&self, t: &Terms, other: &Extent) -> Term {
        let ends_before = |a: &Extent, b: &Extent| t.ule(t.add(a.base, a.size), b.base);
        let distinct =
            t.and_all([self.exists, other.exists, t.not(blocks::same(t, self.block, other.block))]);
        t.implies(distinct, t.or(ends_before(self, other), ends_before(other, self)))
    }
}

impl Encoding<'_> {
    /// Whether two locals of one side are ever alive together. Otherwise they may share an address.
    pub(crate) fn coexist(&self, side: Side, a: usize, b: usize) -> Term {
        let (t, locals) = (self.world.terms, self.run(side).locals());
        let meets = |born: usize, other| {
            locals[born].births.iter().map(move |(taken, alive)| t.and(*taken, flag(alive, other)))
        };
        t.or_all(meets(a, b).chain(meets(b, a)))
    }

    fn all_apart(&self, extents: &[Extent], from: &[Extent]) -> Term {
        let t = self.world.terms;
        let pairs = extents
            .iter()
            .enumerate()
            .flat_map(|(at, a)| extents[..at].iter().chain(from).map(move |b| (a, b)));
        t.and_all(pairs.map(|(a, b)| match a.local.zip(b.local) {
            Some((one, other)) if one.0 == other.0 => {
                t.implies(self.coexist(one.0, one.1, other.1), a.is_apart_from(t, b))
            }
            _ => a.is_apart_from(t, b),
        }))
    }

    /// Blocks do not know their address space, so where one space has an object at 0, any pointer may reach it.
    pub(crate) fn null_in_other_space(&self) -> Option<Note> {
        let (t, world, function) = (self.world.terms, &self.world, self.world.source.function());
        if !world.blocks.null_is_valid || function.attributes.function.null_pointer_is_valid {
            return None;
        }
        let accessed = [&self.source, &self.target].into_iter().flat_map(|run| &run.accesses.all);
        let at_zero = accessed.map(|it| {
            t.and(
                t.not(blocks::is(t, it.region.block, NULL)),
                t.is_zero(world.blocks.base(it.region.block)),
            )
        });
        let has_default_space =
            function.instructions.iter().any(|it| it.ty == lockstep_ir::Type::PTR);
        has_default_space.then(|| Note {
            remark: Caveat::NullInOtherSpace.at(Side::Source, function.line),
            arises: t.or_all(at_zero),
        })
    }

    /// The pointers that a counterexample must give, whether or not a formula mentions them.
    pub fn input_pointers(&self) -> Vec<Term> {
        let blocks = &self.world.blocks;
        let results = self.source.calls().chain(self.target.calls()).flat_map(|call| &call.result);
        let lanes = self
            .world
            .arguments
            .iter()
            .flat_map(|input| &input.lanes)
            .chain(results)
            .filter(|lane| lane.origin.is_some());
        let globals: Vec<Term> = self
            .world
            .globals
            .variables()
            .map(|number| blocks.base(blocks.number(number)))
            .collect();
        lanes.map(|lane| lane.bits).chain(globals).collect()
    }

    /// The facts about the blocks and addresses under `roots`.
    pub fn placement(&self, roots: &[Term]) -> Placement {
        let (t, blocks) = (self.world.terms, &self.world.blocks);
        let properties = [blocks.base, blocks.size, blocks.read_only, blocks.on_heap, blocks.dead];
        let (mut mentioned, mut resolved, mut variables) =
            (Vec::new(), Vec::new(), FxHashSet::default());
        for term in t.reachable(roots) {
            match t.op(term) {
                Op::Apply(function) if properties.contains(&function) => {
                    mentioned.push(t.arg(term, 0))
                }
                Op::Apply(function) if function == blocks.owner => resolved.push(t.arg(term, 0)),
                Op::Var(_) => variables.extend([term]),
                _ => {}
            }
        }
        let (mut basic, mut apart) = (Vec::new(), Vec::new());
        if mentioned.iter().any(|&block| !t.is_const(block)) {
            // A pointer of unknown provenance may be null's or any global's.
            mentioned.extend(blocks.declared.borrow().keys().map(|&number| blocks.number(number)));
            let null = blocks.number(NULL);
            basic.extend(
                [blocks.base, blocks.size].map(|property| t.is_zero(t.apply(property, &[null]))),
            );
            basic.push(t.not(t.apply(blocks.on_heap, &[null])));
            for &number in blocks.declared.borrow().keys() {
                basic.push(self.agrees_with_declaration(number));
                apart.push(self.holds_its_initialiser(number));
            }
        }
        let given = self
            .world
            .arguments
            .iter()
            .flat_map(|it| &it.lanes)
            .filter_map(|it| Some(it.origin?.block));
        for block in given.filter(|block| mentioned.contains(block)) {
            basic.extend(
                self.world
                    .globals
                    .hidden()
                    .iter()
                    .map(|&number| t.not(blocks::is(t, block, number))),
            );
        }
        mentioned.sort_unstable();
        mentioned.dedup();
        let extent = |&block: &Term| Extent {
            block,
            exists: t.not(blocks::is(t, block, NULL)),
            base: blocks.base(block),
            size: blocks.size(block),
            local: None,
        };
        let outside: Vec<Extent> = mentioned.iter().map(extent).collect();
        for extent in &outside {
            basic.push(block_fits(&self.world, extent.block));
            apart.push(t.implies(
                blocks.is_on_heap(extent.block),
                t.not(blocks.is_read_only(extent.block)),
            ));
            let owns = |&address: &Term| {
                t.implies(
                    covers(t, extent.base, extent.size, address),
                    t.eq(blocks.owner(address), extent.block),
                )
            };
            apart.extend(resolved.iter().map(owns));
        }

        let function = self.world.source.function();
        for (input, parameter) in self.world.arguments.iter().zip(&function.parameters) {
            if blocks.null_is_valid
                && !function.attributes.function.null_pointer_is_valid
                && parameter.ty == lockstep_ir::Type::PTR
            {
                let block = input.lanes[0].place().block;
                basic.push(t.or(blocks::is(t, block, NULL), t.not(t.is_zero(blocks.base(block)))));
            }
        }
        let occurs = |address: Term| {
            t.free_variables(&[address]).iter().any(|variable| variables.contains(variable))
        };
        let (mut placed, mut chosen, mut source) = (Vec::new(), Vec::new(), Vec::new());
        for (at, local) in
            self.target.locals().iter().enumerate().filter(|(_, it)| occurs(it.address))
        {
            placed.push(Extent::of_local((Side::Target, at), local, local.address));
        }
        for (at, local) in self.source.locals().iter().enumerate() {
            let free = local.choice.map_or(local.address, |(_, free)| free);
            // An address that is the target's too lies where the target's lifetimes allow.
            if occurs(free) || occurs(local.address) {
                let theirs = self.target.locals().iter().position(|it| it.address == free);
                let place = theirs.map_or((Side::Source, at), |theirs| (Side::Target, theirs));
                placed.push(Extent::of_local(place, local, free));
            }
            if occurs(local.address) {
                let extents = if local.choice.is_some() { &mut chosen } else { &mut source };
                extents.push(Extent::of_local((Side::Source, at), local, local.address));
            }
        }
        basic.extend(placed.iter().map(|extent| extent.fits(t, false)));
        let tidy = t.and_all(
            apart
                .iter()
                .copied()
                .chain(outside.iter().chain(&placed).map(|extent| extent.is_tidy(t))),
        );
        apart.extend([self.all_apart(&outside, &[]), self.all_apart(&placed, &outside)]);
        if !chosen.is_empty() && blocks.pointer_bits >= 32 {
            // Otherwise the inputs could fill the address space, and leave the source no choice.
            let base = t.var("room", t.sort(blocks.offset(0)));
            let (block, size) =
                (blocks.number(blocks::WILDCARD), blocks.offset(1 << (blocks.pointer_bits / 2)));
            let room = Extent { block, exists: Term::TRUE, base, size, local: None };
            apart.push(room.fits(t, false));
            apart.extend(outside.iter().chain(&placed).map(|it| room.is_apart_from(t, it)));
        }
        source.extend(outside);
        let chosen_fit = t.and_all(chosen.iter().map(|extent| extent.fits(t, false)));
        Placement {
            blocks: mentioned,
            basic: t.and_all(basic),
            apart: t.and_all(apart),
            tidy,
            source_choices_are_free: t.and(chosen_fit, self.all_apart(&chosen, &source)),
        }
    }

    /// Ties the functions over all blocks to what is known of one global.
    fn agrees_with_declaration(&self, number: u64) -> Term {
        let (t, blocks) = (self.world.terms, &self.world.blocks);
        let block = blocks.number(number);
        let of = |property| t.apply(property, &[block]);
        t.and_all([
            is_aligned(t, of(blocks.base), blocks.declared.borrow()[&number].align),
            t.eq(of(blocks.size), blocks.size(block)),
            t.eq(of(blocks.read_only), blocks.is_read_only(block)),
            t.not(of(blocks.on_heap)),
            t.not(of(blocks.dead)),
        ])
    }

    fn holds_its_initialiser(&self, number: u64) -> Term {
        let (t, world) = (self.world.terms, &self.world);
        let view = self.view(Side::Source);
        let contents = world
            .globals
            .contents(number)
            .filter(|contents| contents.len() <= MAX_ALIASED_CONSTANT_BYTES);
        t.and_all(contents.into_iter().flatten().zip(0..).map(|(byte, offset)| {
            let spot = Spot::new(world.blocks.number(number), world.blocks.offset(offset));
            let input = view.outside_byte(world.effects.initial_key(), spot, None);
            let is_known = t.not(t.or(byte.poison, byte.uninitialised));
            t.implies(is_known, t.and(t.not(input.poison), t.eq(input.bits(t), byte.bits(t))))
        }))
    }
}

/// What holds of any one block that is not local.
pub(crate) fn block_fits(world: &World, block: Term) -> Term {
    let (t, blocks) = (world.terms, &world.blocks);
    let (base, size, is_null) =
        (blocks.base(block), blocks.size(block), blocks::is(t, block, NULL));
    let declared =
        t.as_u64(block).and_then(|number| blocks.declared.borrow().get(&number).copied());
    let may_be_null = declared.map_or(blocks.null_is_valid, |declared| declared.may_be_null);
    let fits =
        Extent { block, exists: t.not(is_null), base, size, local: None }.fits(t, may_be_null);
    t.and_all([
        fits,
        t.ult(size, blocks.offset(blocks.size_limit())),
        t.implies(is_null, t.and(t.is_zero(base), t.is_zero(size))),
    ])
}

pub(crate) fn local_fits(t: &Terms, local: &Local) -> Term {
    Extent::of_local((Side::Target, 0), local, local.address).fits(t, false)
}
