//! Pairs of accesses that `noalias`, `!tbaa` and alias scopes make undefined.

use lockstep_ir::InstructionMetadata;
use lockstep_term::{Term, Terms};

use super::based_on;
use super::blocks::{self, BASED_ON_UNKNOWN, overlap};
use super::history::Region;
use crate::executor::Executor;
use crate::run::{Doubt, Risk};
use crate::settings::{Result, Side};
use crate::value::BASED_ON_BITS;

pub(crate) struct AccessRecord<'a> {
    pub taken: Term,
    pub region: Region,
    pub based_on: Term,
    pub escaped_parameters: Vec<Term>,
    pub writes: bool,
    pub line: u32,
    pub metadata: &'a InstructionMetadata,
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
                self.undefined.push(clash(sure));
                if self.side == Side::Target
                    && !(earlier.writes && later.writes)
                    && clash(sure) != Term::FALSE
                {
                    let subject = "a load that breaks an aliasing rule, which LLVM allows itself when it moves loads".into();
                    self.run.doubts.push(Doubt {
                        arises: clash(sure),
                        line: if later.writes { earlier.line } else { later.line },
                        subject,
                    });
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
