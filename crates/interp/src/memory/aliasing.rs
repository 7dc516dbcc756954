//! Pairs of accesses that `noalias`, `!tbaa` or alias scopes make undefined.

use lockstep_ir::{AliasScope, InstructionMetadata, Metadata, Value};

use crate::machine::{Machine, Op};
use crate::memory::access::{Direction, Place};
use crate::run::DoubtKind;
use crate::runs::Runs;
use crate::value::Pointer;

/// The bytes of one block that accesses of one kind have touched.
pub(crate) struct Accesses<'p> {
    /// The `noalias` parameter that they are based on.
    exclusive: Option<u32>,
    tags: Option<&'p InstructionMetadata>,
    direction: Direction,
    wildcard: bool,
    line: u32,
    touched: Runs<bool>,
}

impl<'p> Machine<'p> {
    /// Records an access, or says which earlier one it conflicts with.
    pub fn remember_access(
        &mut self,
        op: Op<'p>,
        pointer: Pointer,
        place: &Place,
        direction: Direction,
    ) -> Option<String> {
        if !op.code.restricts_aliasing || self.frames.len() > 1 {
            return None;
        }
        let function = self.program.function;
        let exclusive = place
            .parameter
            .filter(|position| function.attributes.parameters[*position as usize].noalias);
        let tags = op.metadata.filter(|tags| {
            tags.tbaa.is_some() || !tags.alias_scopes.is_empty() || !tags.noalias_scopes.is_empty()
        });
        let wildcard = pointer.block.is_none() && place.parameter.is_none();
        let history = self.accesses.entry(place.block).or_default();

        let conflict = history.iter().find(|earlier| {
            let apart = earlier.exclusive != exclusive
                || earlier.tags.zip(tags).is_some_and(|(a, b)| !a.may_alias(b));
            (direction == Direction::Write || earlier.direction == Direction::Write)
                && apart
                && earlier.touched.within(place.range.clone()).any(|run| run.1)
        });
        if let Some(earlier) = conflict {
            let why =
                match exclusive.or(earlier.exclusive).filter(|_| earlier.exclusive != exclusive) {
                    Some(position) => format!(
                        "only one is based on the noalias {}",
                        function.parameters[position as usize].name
                    ),
                    None => "their metadata says that they do not alias".to_owned(),
                };
            let problem = format!(
                "overlaps the {} at line {}, and {why}",
                earlier.direction.noun(),
                earlier.line
            );
            if wildcard || earlier.wildcard {
                self.doubt(op, DoubtKind::Unsettled, || {
                    "which parameter a pointer made from an integer is based on".to_owned()
                });
            }
            return Some(problem);
        }

        let kind = (exclusive, tags, direction, wildcard);
        let position = history
            .iter()
            .position(|each| (each.exclusive, each.tags, each.direction, each.wildcard) == kind);
        let position = position.unwrap_or_else(|| {
            history.push(Accesses {
                exclusive,
                tags,
                direction,
                wildcard,
                line: op.line,
                touched: Runs::new(false),
            });
            history.len() - 1
        });
        history[position].touched.fill(place.range.clone(), true);
        None
    }

    /// Each declaration starts its scopes afresh, so the accesses made under them so far no longer count.
    pub fn declare_scopes(&mut self, op: Op<'p>) {
        let Value::Metadata(list) = &op.operands[0].value else { return };
        let Metadata::Node(list) = **list else { return };
        let members = &self.program.module.node(list).members;
        let declared = |scope: &AliasScope| {
            members.iter().any(|member| member.1 == Metadata::Node(scope.scope))
        };
        for history in self.accesses.values_mut() {
            history.retain(|each| {
                !each.tags.is_some_and(|tags| {
                    tags.alias_scopes.iter().chain(&tags.noalias_scopes).any(declared)
                })
            });
        }
    }
}
