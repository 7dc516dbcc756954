//! What an inlined callee did, and which of its promises that may have broken.

use crate::ledger::tag;
use lockstep_ir::{FunctionId, Intrinsic, LibraryFunction};
use lockstep_model::{Amount, Caveat, Claim, Enforcement, Promise, Side};
use lockstep_term::Term;

use super::Executor;
use crate::access::bulk::is_volatile;
use crate::blocks;
use crate::call::CallSite;
use crate::claims::claims_with;
use crate::memory::aliasing::AccessRecord;
use crate::memory::history::Write;
use crate::value::Value;

/// How many accesses, events, functional calls and writes came before the callee.
pub(super) struct Start([usize; 4]);

impl Start {
    pub fn of(run: &Executor) -> Self {
        let writes = run.memory().history.all_writes().count();
        Start([run.accesses().all.len(), run.events().len(), run.functional_calls().len(), writes])
    }
}

/// When a callee did each kind of thing to what is not its own.
pub(super) struct Activity {
    /// Constants aside, which `memory` does not count.
    reads: Term,
    reads_anything: Term,
    writes: Term,
    calls: Term,
    /// It read or wrote a stack block.
    uses_stack: Term,
    /// It may have let a pointer out, or looked at an address.
    leaks: bool,
    loops: bool,
    /// It may call `free` or its kin, which leaves no footprint.
    frees: bool,

    /// What it accessed, stored and called. On that it depends whether a promise is kept.
    footprint: Vec<Term>,
}

impl Activity {
    /// What the current frame has done.
    pub fn since(run: &Executor, Start([accesses, events, functional, writes]): Start) -> Activity {
        let (t, view, function) = (run.t, run.view(), run.frame.function);
        let is_own = |block| {
            view.per_block(block, |at, _| t.bool(at >= run.frame.first_local), |_| Term::FALSE)
        };
        let outer = run.accesses().all[accesses..]
            .iter()
            .map(|it| (it, t.and(it.taken, t.not(is_own(it.region.block)))));
        let outer: Vec<_> = outer.collect();
        let calls = run.events()[events..].iter().chain(&run.functional_calls()[functional..]);
        let id =
            run.module.find_function(&function.name).expect("a frame's function is in its module");
        let callees = run.module.with_callees(id).into_iter().map(|id| run.module.function(id));
        let library_calls: Vec<LibraryFunction> = callees
            .flat_map(|function| {
                function
                    .instructions
                    .iter()
                    .filter_map(|it| run.module.library_function(function, it))
            })
            .collect();
        let leaks = |instruction: &lockstep_ir::Instruction| {
            use lockstep_ir::Opcode::{Call, GetElementPtr, Load, Phi, Select, Store};
            let is_pointer = |operand: &lockstep_ir::Operand| {
                operand.ty.lane_types().iter().any(|it| it.address_space().is_some())
            };
            match &instruction.opcode {
                Load(access) | Store(access) if access.volatile => true,
                Load(_) | GetElementPtr { .. } | Phi { .. } | Select => false,
                Store(_) => is_pointer(&instruction.operands[0]),
                Call(call) if call.intrinsic == Some(Intrinsic::Memset) => is_volatile(instruction),
                Call(call)
                    if matches!(
                        call.intrinsic,
                        Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)
                    ) =>
                {
                    false
                }
                Call(_) => instruction.arguments().iter().any(is_pointer),
                _ => instruction.operands.iter().any(is_pointer),
            }
        };
        let mut footprint = Vec::new();
        for (AccessRecord { region, based_on, .. }, taken) in &outer {
            footprint.extend([*taken, region.block, region.offset, region.size, *based_on]);
        }
        for call in calls.clone() {
            footprint.extend([call.taken, call.key]);
            footprint.extend(call.arguments.iter().flat_map(|it| it.terms()));
        }
        for (_, write) in run.memory().history.all_writes().skip(writes) {
            if let Write::Bytes(_, bytes) = write {
                footprint.extend(bytes.iter().flat_map(|it| [it.word, it.provenance, it.based_on]));
            }
        }
        let is_constant =
            |block| t.and(t.not(blocks::is_local(t, block)), view.is_read_only(block));
        Activity {
            reads: t.or_all(
                outer
                    .iter()
                    .filter(|it| !it.0.writes)
                    .map(|it| t.and(it.1, t.not(is_constant(it.0.region.block)))),
            ),
            reads_anything: t.or_all(outer.iter().filter(|it| !it.0.writes).map(|it| it.1)),
            writes: t.or_all(outer.iter().filter(|it| it.0.writes).map(|it| it.1)),
            calls: t.or(t.bool(!library_calls.is_empty()), t.or_all(calls.map(|call| call.taken))),
            uses_stack: t
                .or_all(outer.iter().map(|it| t.and(it.1, view.is_on_stack(it.0.region.block)))),
            leaks: function.instructions.iter().any(leaks),
            frees: library_calls.iter().any(|it| {
                matches!(
                    it,
                    LibraryFunction::Free
                        | LibraryFunction::Delete { .. }
                        | LibraryFunction::Realloc
                )
            }),
            footprint,
            loops: run
                .frame
                .plan
                .parts
                .iter()
                .any(|part| matches!(part, lockstep_ir::Part::Region(_)))
                || function.instructions.iter().any(|it| {
                    it.called_function().is_some_and(|id| !run.module.function(id).is_declaration())
                }),
        }
    }

    /// A callee's promises are not enforced inside it. One that its activity could have broken is a risk, which the
    /// source shares if it makes the same call of the same function.
    pub fn risk_promises(
        &self,
        run: &mut Executor,
        id: FunctionId,
        site: &CallSite,
        result: &Value,
    ) {
        use Promise::*;
        let (t, callee) = (run.t, run.module.function(id));
        let mut claims =
            claims_with(&site.attributes, &[Enforcement::Checked, Enforcement::Matched]);
        // The callee's own frame enforces these only of its own calls.
        let at_site = &site.attributes.function;
        let whole = [
            (Tail, site.is_tail_call()),
            (WillReturn, at_site.willreturn),
            (MustProgress, site.call.attributes.function.mustprogress),
            (NoUnwind, at_site.nounwind),
        ];
        claims.extend(whole.into_iter().filter(|it| it.1).map(|it| (0, Claim::whole(it.0))));
        let metadata = &site.instruction.metadata;
        if metadata.tbaa.is_some()
            || !metadata.alias_scopes.is_empty()
            || !metadata.noalias_scopes.is_empty()
        {
            claims.push((
                0,
                Claim { promise: AliasScopes, amount: Amount::Text(format!("{metadata:?}")) },
            ));
        }
        let lanes = site.arguments.iter().flat_map(|value| &value.lanes);
        let name =
            run.world.effects.uninterpreted(&format!("callee {}", callee.name), &[t.zero(1)], 32);
        let is_own = run.side == Side::Source
            || !callee.linkage.is_local()
            || run.world.is_unchanged(&callee.name);
        let subject: Vec<Term> =
            [name, t.bool(is_own)].into_iter().chain(lanes.map(|lane| lane.bits)).collect();
        run.carry_metadata(&subject, Term::TRUE);
        let Activity { reads, writes, calls, uses_stack, leaks, loops, ref footprint, .. } = *self;
        let is_caught = run.is_invoking() || run.has_handler();
        let number = run.ledger.number_call(t, site.instruction);
        let has_copies = site.attributes.parameters.iter().any(|it| it.byval.is_some());
        let of_every_call =
            claims_with(&callee.attributes, &[Enforcement::Checked, Enforcement::Matched]);
        for (slot, claim) in claims {
            let is_at_risk = match (claim.promise, &claim.amount) {
                // A `byval` copy is the caller's memory.
                (Memory | Access, _) if has_copies => Term::TRUE,
                (Memory | Access, &Amount::Excludes(bits)) => {
                    const READS: u64 = 0b0100_0001;
                    let reads = if claim.promise == Access { self.reads_anything } else { reads };
                    let of = |mask: u64, happens| t.and(t.bool(bits & mask != 0), happens);
                    t.or_all([calls, of(READS, reads), of(READS << 1, writes)])
                }
                (Processor, _) => Term::FALSE,

                (NoFree | NoFreeParameter | NoSync | NoCallback | NoUnwind, _) => calls,
                (NoRecurse | WillReturn | MustProgress, _) => t.or(calls, t.bool(loops)),
                (Tail, _) => t.or(
                    uses_stack,
                    t.and(calls, t.bool(run.memory().locals.iter().any(|it| !it.on_heap))),
                ),
                (Captures, _) => t.bool(leaks),
                (Returned, _) => t.bool(site.arguments[slot - 2].lanes != result.lanes),
                (AliasScopes, _) => t.or_all([calls, writes, reads]),
                (NoAlias | DeadOnReturn, _) if slot != 1 => t.or(calls, writes),
                (DeadOnUnwind, _) => calls,
                _ => Term::TRUE,
            };
            if is_at_risk != Term::FALSE {
                run.note_about(Caveat::AttributeInPart, claim.promise, is_at_risk);
                run.note(Caveat::CalleesAgree, t.bool(!callee.linkage.is_local()));
                let is_general = of_every_call.iter().any(|it| it.0 == slot && it.1.covers(&claim));
                let which = [tag(t, slot), if is_general { tag(t, 0) } else { number }];
                let details: Vec<Term> = match claim.promise {
                    // The caller may go on to read what is left undefined, so the source's like call vouches for nothing.
                    DeadOnReturn | Initializes => vec![tag(t, run.side as usize)],
                    NoFree | NoFreeParameter if self.frees => vec![tag(t, run.side as usize)],
                    NoAlias if slot > 1 => {
                        // Through two parameters that point into one object, the footprints look alike.
                        let block = |it: &Value| {
                            it.lanes.first().and_then(|it| it.origin).map(|it| it.block)
                        };
                        let others = site
                            .arguments
                            .iter()
                            .enumerate()
                            .filter(|it| it.0 != slot - 2)
                            .filter_map(|it| block(it.1));
                        let is_shared = t.or_all(others.filter_map(|it| {
                            Some(blocks::same(t, it, block(&site.arguments[slot - 2])?))
                        }));
                        [&[t.and(t.bool(run.side == Side::Target), is_shared)], &footprint[..]]
                            .concat()
                    }
                    DeadOnUnwind if is_caught => vec![tag(t, run.side as usize)],
                    _ => result
                        .lanes
                        .iter()
                        .flat_map(|it| it.terms())
                        .chain(footprint.iter().copied())
                        .collect(),
                };
                run.note_about(
                    Caveat::KeptPromise,
                    AliasScopes,
                    t.bool(claim.promise == AliasScopes),
                );
                run.may_break(claim, &[&which, &subject[..], &details].concat(), is_at_risk);
            }
        }
    }
}
