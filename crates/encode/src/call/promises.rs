//! What a callee may do against the promises of the function that is checked.

use crate::ledger::tag;
use lockstep_ir::{MemoryEffects, ModRef, ValueAttributes};
use lockstep_model::{Amount, Caveat, Claim, Promise, Side};
use lockstep_term::Term;

use super::{CallSite, Caller};
use crate::blocks;
use crate::memory::history::Write;
use crate::region::Region;
use crate::value::{BASED_ON_BITS, Lane};

fn excludes(promise: Promise, bits: u64) -> Claim {
    Claim { promise, amount: Amount::Excludes(bits) }
}

/// The bits of [`ModRef::excluded`] for reading and for writing, with what each says of an access.
const DIRECTIONS: [Direction; 2] = [(1, |it| it.read), (2, |it| it.write)];

type Direction = (u64, fn(ModRef) -> bool);

impl<'a> Caller<'_, 'a> {
    /// Notes where the callee may break what the checked function's own attributes promise. The source runs the same
    /// risks only in its call with the same key.
    pub(super) fn risk_own_promises(
        &mut self,
        site: &CallSite<'a>,
        key: Term,
        pointers: &[(Lane, &ValueAttributes)],
    ) {
        let t = self.t;
        let own = &self.world.program(self.side).function().attributes.function;
        let callee = &site.attributes.function;
        let beyond_arguments = MemoryEffects { argument: ModRef::NONE, ..callee.memory };
        let at_risk = own.memory.excluded() & !beyond_arguments.excluded();
        self.may_break(excludes(Promise::Memory, at_risk), &[key], Term::TRUE);
        for (index, &(pointer, attributes)) in
            pointers.iter().enumerate().filter(|_| own.memory != MemoryEffects::default())
        {
            let (access, place) =
                (attributes.access.intersect(callee.memory.argument), pointer.place());
            let is_other = t.is_zero(place.based_on);
            let is_untracked = blocks::is_untracked(t, place.based_on);
            let routes = [
                (own.memory.argument, 0, t.not(is_other)),
                (own.memory.other, 6, t.or(is_other, is_untracked)),
            ];
            for (bit, _) in DIRECTIONS.into_iter().filter(|(_, does)| does(access)) {
                let is_constant = t.and(t.bool(bit == 1), self.view().is_read_only(place.block));
                let is_outside = t.not(t.or(is_constant, blocks::is_local(t, place.block)));
                let counts = t.or(is_outside, self.is_copy_of_argument(place.block));
                for (allowed, shift, takes_route) in routes {
                    let claim = excludes(Promise::Memory, (allowed.excluded() & bit) << shift);
                    self.may_break(claim, &[key, tag(t, index)], t.and(counts, takes_route));
                }
            }
        }
        let is_intrinsic = site.is_tame_intrinsic();
        let touches_memory = callee.memory.any() != ModRef::NONE;
        let may_free = !callee.nofree && !is_intrinsic && callee.memory.any().write;
        let is_itself =
            site.instruction.called_function() == Some(self.world.program(self.side).id);
        let promises = [
            (Promise::NoFree, own.nofree && may_free),
            (
                Promise::NoSync,
                own.nosync
                    && !callee.nosync
                    && !is_intrinsic
                    && (touches_memory || callee.convergent),
            ),
            (
                Promise::NoRecurse,
                own.norecurse
                    && (is_itself || !(callee.norecurse || callee.nocallback || is_intrinsic)),
            ),
        ];
        for (promise, _) in promises.into_iter().filter(|&(_, is_at_risk)| is_at_risk) {
            self.may_break(Claim::whole(promise), &[key], Term::TRUE);
        }
        for &position in &self.world.watched {
            self.risk_parameter_promises(site, key, pointers, position, may_free);
        }
        let metadata = &site.instruction.metadata;
        if touches_memory {
            if metadata.scopes().next().is_some() {
                self.record_scoped_call(key, callee.memory.any().write, metadata);
            }
            self.match_alias_tags(site, &[key]);
        }
        self.carry_metadata(&[key], Term::TRUE);
    }

    /// What a callee promises to initialise no longer awaits a write through the caller's own parameter.
    pub(super) fn count_as_initialised(
        &mut self,
        site: &CallSite,
        pointers: &[(Lane, &ValueAttributes)],
    ) {
        // One that unwinds need not have written it. Fewer awaited bytes are only safe in the source.
        let may_be_caught =
            !site.attributes.function.nounwind && (self.is_invoking() || self.has_handler());
        let is_sure = self.side == Side::Source || !may_be_caught;
        let (t, is_wanted) = (self.t, is_sure && self.world.initialises(self.side));
        for (index, &(pointer, attributes)) in pointers.iter().enumerate().filter(|_| is_wanted) {
            // By another route the callee could read those bytes first.
            let others = pointers.iter().enumerate().filter(|it| it.0 != index);
            let has_other_route = self.world.watched.iter().map(|&position| {
                let given = others.clone().map(|it| self.may_be_based_on(it.1.0.place(), position));
                let is_known =
                    t.or(self.state.memory.escaped_parameters[position], t.or_all(given));
                t.and(self.may_be_based_on(pointer.place(), position), is_known)
            });
            let is_sole = t.not(t.or_all(has_other_route));
            for to in self.regions_at(pointer, &attributes.initializes) {
                self.write(Write::Copy { to, from: Region { via: None, ..to } }, is_sole);
            }
        }
    }

    /// For a call whose accesses are not recorded one by one.
    pub(super) fn match_alias_tags(&mut self, site: &CallSite, subject: &[Term]) {
        let metadata = &site.instruction.metadata;
        let scopes = [&metadata.alias_scopes, &metadata.noalias_scopes];
        let ordinals =
            scopes.map(|scopes| scopes.iter().map(|scope| scope.ordinals).collect::<Vec<_>>());
        let tags = [
            metadata.tbaa.as_ref().map(|tag| (Promise::Tbaa, format!("{tag:?}"))),
            scopes
                .iter()
                .any(|it| !it.is_empty())
                .then(|| (Promise::AliasScopes, format!("{ordinals:?}"))),
        ];
        for (promise, text) in tags.into_iter().flatten() {
            // A replay holds the callee to the scopes.
            if promise == Promise::Tbaa {
                self.doubt_source(promise, Term::TRUE);
            }
            self.note_about(Caveat::AttributeInPart, promise, Term::TRUE);
            self.note_about(Caveat::KeptPromise, promise, Term::TRUE);
            self.may_break(Claim { promise, amount: Amount::Text(text) }, subject, Term::TRUE);
        }
    }

    fn risk_parameter_promises(
        &mut self,
        site: &CallSite,
        key: Term,
        pointers: &[(Lane, &ValueAttributes)],
        position: usize,
        may_free: bool,
    ) {
        let (t, memory) = (self.t, site.attributes.function.memory);
        let parameter = self.parameter_attributes(position);
        let own = self.world.program(self.side).function().attributes.function.memory;
        let has_escaped = self.state.memory.escaped_parameters[position];
        let by_arguments = pointers.iter().map(|(lane, attributes)| {
            let is_based = [
                self.is_based_on(lane.place(), position),
                self.may_be_based_on(lane.place(), position),
            ];
            (attributes.access.intersect(memory.argument), is_based)
        });
        // A callee may use one of its pointers and not another, so each is a risk of its own.
        let routes: Vec<_> =
            [(memory.other, [Term::FALSE, has_escaped])].into_iter().chain(by_arguments).collect();
        for (index, (access, is_based)) in routes.into_iter().enumerate() {
            if access == ModRef::NONE || is_based[1] == Term::FALSE {
                continue;
            }
            let subject = [key, tag(t, position), tag(t, index)];
            for (bit, _) in DIRECTIONS.into_iter().filter(|(_, does)| does(access)) {
                let claim = excludes(Promise::Access, parameter.access.excluded() & bit);
                self.may_break_by_route(claim, &subject, is_based);
                if index == 0 {
                    let claim = excludes(Promise::Memory, own.argument.excluded() & bit);
                    self.may_break(claim, &subject, has_escaped);
                }
            }
            if access.write {
                if parameter.nofree && may_free {
                    self.may_break_by_route(
                        Claim::whole(Promise::NoFreeParameter),
                        &subject,
                        is_based,
                    );
                }
                self.may_write_dead_memory(position, &subject, is_based[1]);
            }
            let awaits_write = self.awaits_write(position);
            if awaits_write != Term::FALSE {
                self.doubt_source(Promise::Initializes, t.and(is_based[1], awaits_write));
                let amount = Amount::Ranges(parameter.initializes.clone());
                let block = self.outermost_arguments[position].place().block;
                let is_early = t.and(awaits_write, self.awaits_probe(position, block).1);
                let claim = Claim { promise: Promise::Initializes, amount };
                self.may_break_by_route(claim, &subject, is_based.map(|it| t.and(it, is_early)));
            }
        }
    }

    /// `shown` has the pointers again, with the target's memory in place of each local that stands in for some.
    pub(super) fn risk_noalias(
        &mut self,
        site: &CallSite,
        key: Term,
        given: &[(Lane, &ValueAttributes)],
        shown: &[Lane],
    ) {
        let (t, memory) = (self.t, site.attributes.function.memory);
        // A callee is not always held to keeping one apart from the rest of its block.
        let may_share = t.bool(self.world.noalias_parameters().count() > 0 && !given.is_empty());
        self.note_about(Caveat::AttributeInPart, Promise::NoAlias, may_share);
        for &position in &self.world.watched {
            let parameter = self.parameter_attributes(position);
            if !parameter.noalias || parameter.byval.is_some() {
                continue;
            }
            let places = given.iter().zip(shown).map(|((own, _), theirs)| {
                if self.is_based_on(theirs.place(), position) == Term::TRUE {
                    theirs.place()
                } else {
                    own.place()
                }
            });
            let is_outside =
                t.or_all(places.clone().map(|it| t.not(blocks::is_local(t, it.block))));
            let by_argument = t.and(t.bool(memory.argument != ModRef::NONE), is_outside);
            let is_unlimited = [memory.other, memory.errno] != [ModRef::NONE; 2];
            let reaches_outside = t.or(t.bool(is_unlimited), by_argument);
            let bases = places.map(|it| {
                t.ite(self.may_be_based_on(it, position), it.based_on, t.zero(BASED_ON_BITS))
            });
            let subject: Vec<Term> = [key, tag(t, position)].into_iter().chain(bases).collect();
            self.may_break(Claim::whole(Promise::NoAlias), &subject, reaches_outside);
            self.note(Caveat::NoAliasShield, reaches_outside);
        }
    }
}
