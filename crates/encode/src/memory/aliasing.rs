//! Pairs of accesses that `noalias`, `!tbaa` and alias scopes make undefined.

use lockstep_ir::InstructionMetadata;
use lockstep_term::{Sort, Term, Terms};

use super::based_on;
use super::blocks::{self, BASED_ON_UNKNOWN, overlap};
use super::history::Region;
use crate::executor::Executor;
use crate::run::Risk;
use crate::settings::{Result, Side};
use crate::value::BASED_ON_BITS;

pub(crate) struct AccessRecord<'a> {
    pub taken: Term,
    pub region: Region,
    pub based_on: Term,
    pub escaped_parameters: Vec<Term>,
    pub writes: bool,
    pub line: u32,
    /// For a load of the target's: the variable that makes its result poison. See [`LoadClash`].
    pub spoiled: Option<Term>,
    pub metadata: &'a InstructionMetadata,
}

/// A load of the target's that breaks an aliasing rule. That is undefined if the source makes the load too. LLVM
/// speculates loads without regard to these rules, so a load of the target's own just gives poison.
pub(crate) struct LoadClash {
    pub arises: Term,
    pub spoiled: Term,
    pub region: Region,
    pub line: u32,
}

impl AccessRecord<'_> {
    pub fn is_tagged(&self) -> bool {
        self.metadata.tbaa.is_some()
            || !self.metadata.alias_scopes.is_empty()
            || !self.metadata.noalias_scopes.is_empty()
    }

    /// Whether this access is based on the parameter and the other is surely not, and whether the other may be too.
    fn excludes(&self, t: &Terms, other: &AccessRecord, position: usize) -> (Term, Term) {
        let has_tag = |access: &AccessRecord, tag| t.eq(access.based_on, t.bv(BASED_ON_BITS, tag));
        let Some(tag) = based_on(position) else { return (Term::FALSE, Term::FALSE) };
        let apart = t.and(has_tag(self, tag), t.not(has_tag(other, tag)));
        let unsure = t.and(has_tag(other, BASED_ON_UNKNOWN), other.escaped_parameters[position]);
        (t.and(apart, t.not(unsure)), t.and(apart, unsure))
    }
}

impl Executor<'_, '_> {
    /// When the load that was recorded last gives poison for breaking an aliasing rule.
    pub fn spoil_last_load(&mut self) -> Term {
        let has_noalias = (0..self.world.arguments.len())
            .any(|position| self.parameter_attributes(position).noalias);
        let last = self
            .run
            .accesses
            .last_mut()
            .filter(|load| self.side == Side::Target && (has_noalias || load.is_tagged()));
        last.map_or(Term::FALSE, |load| {
            *load.spoiled.insert(self.t.var("load_is_spoiled", Sort::Bool))
        })
    }

    pub fn forbid_aliasing(&mut self) -> Result<()> {
        let t = self.t;
        let positions = 0..self.world.arguments.len();
        let exclusive: Vec<usize> =
            positions.filter(|&position| self.parameter_attributes(position).noalias).collect();
        let accesses = &self.run.accesses;
        if exclusive.is_empty() && !accesses.iter().any(AccessRecord::is_tagged) {
            return Ok(());
        }
        for (index, later) in accesses.iter().enumerate() {
            for earlier in accesses[..index].iter().filter(|earlier| earlier.writes || later.writes)
            {
                self.meter.spend_on_term(t)?;
                let (a, b) = (earlier.region, later.region);
                let same_block = blocks::same(t, a.block, b.block);
                if same_block == Term::FALSE {
                    continue;
                }
                let by_parameter = exclusive.iter().flat_map(|&at| {
                    [earlier.excludes(t, later, at), later.excludes(t, earlier, at)]
                });
                let (sure, unsure): (Vec<_>, Vec<_>) = by_parameter.unzip();
                let sure =
                    t.or(t.bool(!earlier.metadata.may_alias(later.metadata)), t.or_all(sure));
                let clash = |forbidden| match forbidden {
                    Term::FALSE => Term::FALSE,
                    _ => t.and_all([
                        forbidden,
                        earlier.taken,
                        later.taken,
                        same_block,
                        overlap(t, (a.offset, a.size), (b.offset, b.size)),
                    ]),
                };
                let load =
                    [earlier, later].into_iter().find_map(|access| Some((access, access.spoiled?)));
                match load.filter(|_| clash(sure) != Term::FALSE) {
                    Some((load, spoiled)) => self.run.load_clashes.push(LoadClash {
                        arises: clash(sure),
                        spoiled,
                        region: load.region,
                        line: load.line,
                    }),
                    None => self.undefined.push(clash(sure)),
                }
                self.run.risks.push(Risk {
                    promise: "`noalias` on a parameter that escapes",
                    subject: None,
                    arises: clash(t.or_all(unsure)),
                    line: later.line,
                });
            }
        }
        Ok(())
    }
}
