//! What attributes promise about a callee's behaviour, which the model cannot observe.

use lockstep_ir::{CallAttributes, CaptureSet, Captures, MemoryEffects, ModRef};
use lockstep_term::Term;

use super::CallSite;
use crate::executor::Executor;
use crate::memory::blocks;
use crate::value::Lane;

/// What a call's attributes promise of the callee. These limit its effect instead of being checked against it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Promises {
    memory: MemoryEffects,
    /// `nofree`, `nosync`, `norecurse`, `nocallback`, `speculatable`, a `noalias` result, and `tail` with stack arguments.
    flags: [bool; 7],
    parameters: Vec<ParameterPromises>,
}

#[derive(Clone, Debug, PartialEq)]
struct ParameterPromises {
    access: ModRef,
    captures: Captures,
    initializes: Vec<(i64, i64)>,
    /// `noalias`, `nofree`, `returned`, `writable`, `dead_on_return` and `dead_on_unwind`.
    flags: [bool; 6],
}

impl Promises {
    pub fn new(attributes: &CallAttributes, is_tail_call_with_stack: bool) -> Promises {
        let f = &attributes.function;
        let parameters = attributes.parameters.iter().map(|p| ParameterPromises {
            access: p.access,
            captures: p.captures,
            initializes: p.initializes.clone(),
            flags: [
                p.noalias,
                p.nofree,
                p.returned,
                p.writable,
                p.dead_on_return,
                p.dead_on_unwind,
            ],
        });
        Promises {
            memory: f.memory,
            flags: [
                f.nofree,
                f.nosync,
                f.norecurse,
                f.nocallback,
                f.speculatable,
                attributes.result.noalias,
                is_tail_call_with_stack,
            ],
            parameters: parameters.collect(),
        }
    }

    /// Whether these include all of `other`'s.
    pub fn include(&self, other: &Promises) -> bool {
        let covers = |mine: &[bool], theirs: &[bool]| {
            mine.iter().zip(theirs).all(|(mine, theirs)| *mine || !theirs)
        };
        let narrower = |mine: CaptureSet, theirs| mine.intersect(theirs) == mine;
        self.memory.intersect(other.memory) == self.memory
            && covers(&self.flags, &other.flags)
            && self.parameters.iter().zip(&other.parameters).all(|(mine, theirs)| {
                mine.access.intersect(theirs.access) == mine.access
                    && narrower(mine.captures.result, theirs.captures.result)
                    && narrower(mine.captures.other, theirs.captures.other)
                    && (theirs.initializes.is_empty() || mine.initializes == theirs.initializes)
                    && covers(&mine.flags, &theirs.flags)
            })
    }

    /// Whether the callee writes some kind of memory without reading it.
    pub fn writes_blindly(&self) -> bool {
        [self.memory.inaccessible, self.memory.other].contains(&ModRef::WRITE)
    }

    pub fn restrict_memory(&self) -> bool {
        self.memory != MemoryEffects::default()
    }
}

impl Executor<'_, '_> {
    /// Notes where the callee may break what this function's own attributes promise.
    pub(super) fn check_callers_promises(&mut self, site: &CallSite, pointers: &[(Lane, ModRef)]) {
        let t = self.t;
        let (own, callee) = (
            &self.world.program(self.side).function().attributes.function,
            &site.attributes.function,
        );
        let exceeds = |access: ModRef, allowed: ModRef| access.intersect(allowed) != access;
        let beyond_arguments = MemoryEffects { argument: ModRef::NONE, ..callee.memory };
        let mut breaks_memory = t.bool(beyond_arguments.intersect(own.memory) != beyond_arguments);
        for &(pointer, access) in pointers {
            let (access, place) = (access.intersect(callee.memory.argument), pointer.place());
            let allowed = t.ite(
                t.is_zero(place.based_on),
                t.bool(!exceeds(access, own.memory.other)),
                t.bool(!exceeds(access, own.memory.argument)),
            );
            breaks_memory =
                t.or(breaks_memory, t.not(t.or(allowed, blocks::is_local(t, place.block))));
            for position in 0..self.world.arguments.len() {
                let parameter = self.parameter_attributes(position);
                if exceeds(access, parameter.access)
                    || (parameter.nofree && access.write && !callee.nofree)
                {
                    self.parameter_risk(
                        "a parameter's promise about its memory",
                        position,
                        self.is_based_on(place, position),
                    );
                }
            }
        }
        self.silent_risk("the function's `memory` attribute", None, breaks_memory);
        let is_quiet =
            site.call.intrinsic.is_some() || callee.memory == MemoryEffects::all(ModRef::NONE);
        let promises = [
            ("`nofree`", own.nofree && !callee.nofree && callee.memory.any().write),
            ("`nosync`", own.nosync && !callee.nosync && !is_quiet),
            ("`norecurse`", own.norecurse && !callee.norecurse && !callee.nocallback && !is_quiet),
        ];
        for (promise, _) in promises.into_iter().filter(|&(_, at_risk)| at_risk) {
            self.silent_risk(promise, None, Term::TRUE);
        }
        if callee.memory.other != ModRef::NONE {
            for position in 0..self.world.arguments.len() {
                if self.parameter_attributes(position).noalias {
                    self.silent_risk(
                        "`noalias` on a parameter",
                        Some(t.bv(32, position as u128)),
                        Term::TRUE,
                    );
                    self.assume("A callee does not touch the object behind a `noalias` parameter unless it is given a pointer into it.");
                }
            }
        }
        if site.instruction.metadata.tbaa.is_some()
            || !site.instruction.metadata.noalias_scopes.is_empty()
            || !site.instruction.metadata.alias_scopes.is_empty()
        {
            self.risk("aliasing metadata on a call", None, Term::TRUE);
        }
    }
}
