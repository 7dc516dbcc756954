//! What the functions that are running have promised about memory, and which accesses break that.

mod aliasing;

use std::collections::BTreeMap;
use std::ops::Range;

use lockstep_ir::{
    AliasScope, CallAttributes, CaptureSet, Function, InstructionMetadata, MetadataId, ModRef,
    ValueAttributes,
};
use smallvec::SmallVec;

use crate::block::{Block, BlockKind, Direction, Place};
use crate::contract::aliasing::{History, Manner};
use crate::runs::Runs;
use crate::value::{Basis, BlockId};

/// One contract for each function that is running, the outermost first.
#[derive(Default)]
pub(crate) struct Contracts<'p> {
    running: Vec<Contract<'p>>,
    /// For each basis, the one that its argument had, and the block that it points into.
    origins: Vec<(Option<Basis>, Option<BlockId>)>,
}

/// The promises of one call of a function, and what it has done that they concern.
pub(crate) struct Contract<'p> {
    pub function: &'p Function,
    pub attributes: &'p CallAttributes,
    /// The blocks from this one on were made during the call.
    pub first_local: BlockId,
    /// The locals that die when it ends.
    pub stack: Vec<BlockId>,
    /// The caller's stack, if the call is `tail`.
    off_limits: Vec<BlockId>,
    /// The attachments of the call, which bind the callee's accesses in the caller's contract.
    call_tags: Option<&'p InstructionMetadata>,
    first_basis: u32,
    restricts_aliasing: bool,
    history: History<'p>,
    /// By parameter, the bytes that its `initializes` names and that have not been written through it.
    pub unwritten: BTreeMap<(usize, BlockId), Runs<bool>>,
    /// What has been written during the call by any route, if some memory is write-only.
    pub written: Option<BTreeMap<BlockId, Runs<bool>>>,
    /// By parameter, the bytes written through it, if they die when the function ends.
    pub doomed: BTreeMap<(usize, BlockId), Runs<bool>>,
}

/// How a function is entered.
pub(crate) struct Entry<'p> {
    pub function: &'p Function,
    pub attributes: &'p CallAttributes,
    pub first_local: BlockId,
    pub off_limits: Vec<BlockId>,
    pub call_tags: Option<&'p InstructionMetadata>,
    pub restricts_aliasing: bool,
}

pub(crate) struct Access<'p> {
    pub place: Place,
    pub direction: Direction,
    pub tags: Option<&'p InstructionMetadata>,
    pub wildcard: bool,
    pub line: u32,
}

/// An access that overlaps an earlier one, against a promise.
pub(crate) struct Conflict {
    pub problem: String,
    /// One of the two goes through a pointer that was made from an integer of unknown origin.
    pub wildcard: bool,
    /// If one of the two is a read, the parameter of the pair's function that it is based on.
    pub read_through: Option<Option<usize>>,
}

impl<'p> Contract<'p> {
    pub fn parameter(&self, position: usize) -> &'p ValueAttributes {
        &self.attributes.parameters[position]
    }

    fn is_write_only(&self, id: BlockId, block: &Block, through: Option<usize>) -> bool {
        self.written.is_some()
            && self.forbids(id, block, through, Direction::Read).is_some()
            && self.forbids(id, block, through, Direction::Write).is_none()
    }

    fn forbids(
        &self,
        id: BlockId,
        block: &Block,
        through: Option<usize>,
        direction: Direction,
    ) -> Option<String> {
        if self.off_limits.contains(&id) {
            return Some("is on the stack of a function that has made a tail call".to_owned());
        }
        if let Some(position) =
            through.filter(|at| !direction.allowed_by(self.parameter(*at).access))
        {
            let name = &self.function.parameters[position].name;
            return Some(format!(
                "goes through {name}, whose attributes allow no {}",
                direction.noun()
            ));
        }
        let memory = self.attributes.function.memory;
        let allowed = id >= self.first_local
            || block.read_only
            || match through {
                Some(position) => {
                    self.parameter(position).byval.is_some()
                        || direction.allowed_by(memory.argument)
                }
                None => {
                    direction.allowed_by(memory.other)
                        || (block.kind == BlockKind::Outside && direction.allowed_by(memory.errno))
                }
            };
        (!allowed).then(|| "is ruled out by the function's memory attribute".to_owned())
    }
}

impl<'p> Contracts<'p> {
    pub fn enter(&mut self, entry: Entry<'p>) {
        let Entry { function, attributes, first_local, off_limits, call_tags, restricts_aliasing } =
            entry;
        let first_basis = self.origins.len() as u32;
        self.origins.resize(self.origins.len() + function.parameters.len(), (None, None));
        let memory = attributes.function.memory;
        let mut allowed = attributes.parameters.iter().map(|it| it.access).chain([
            memory.argument,
            memory.other,
            memory.errno,
        ]);
        self.running.push(Contract {
            written: allowed.any(|it| it == ModRef::WRITE).then(BTreeMap::new),
            function,
            attributes,
            first_local,
            off_limits,
            call_tags,
            first_basis,
            restricts_aliasing: restricts_aliasing
                || attributes.parameters.iter().any(|each| each.noalias),
            stack: Vec::new(),
            history: History::default(),
            unwritten: BTreeMap::new(),
            doomed: BTreeMap::new(),
        });
    }

    /// The basis of a parameter of the innermost function, whose argument has the basis `outer` and points to `place`.
    pub fn bind(
        &mut self,
        position: usize,
        outer: Option<Basis>,
        place: Option<(BlockId, u64)>,
    ) -> Basis {
        let last = self.running.len() - 1;
        let contract = &mut self.running[last];
        let basis = Basis(contract.first_basis + position as u32);
        self.origins[basis.0 as usize] = (outer, place.map(|place| place.0));
        if let Some((id, offset)) = place {
            for range in initialised_ranges(contract.parameter(position), offset) {
                contract
                    .unwritten
                    .entry((position, id))
                    .or_insert_with(|| Runs::new(false))
                    .fill(range, true);
            }
        }
        basis
    }

    pub fn leave(&mut self) -> Option<Contract<'p>> {
        self.running.pop()
    }

    pub fn running(&self) -> &[Contract<'p>] {
        &self.running
    }

    pub fn innermost(&self) -> &Contract<'p> {
        &self.running[self.running.len() - 1]
    }

    pub fn innermost_mut(&mut self) -> &mut Contract<'p> {
        let last = self.running.len() - 1;
        &mut self.running[last]
    }

    pub fn block_of(&self, basis: Basis) -> Option<BlockId> {
        self.origins[basis.0 as usize].1
    }

    /// For each contract, the parameter that a pointer with this basis is based on.
    fn positions(&self, mut basis: Option<Basis>) -> SmallVec<[Option<usize>; 4]> {
        let position = |contract: &Contract| {
            let end = contract.first_basis + contract.function.parameters.len() as u32;
            while let Some(inner) = basis.filter(|basis| basis.0 >= end) {
                basis = self.origins[inner.0 as usize].0;
            }
            Some(basis?.0.checked_sub(contract.first_basis)? as usize)
        };
        let mut positions: SmallVec<_> = self.running.iter().rev().map(position).collect();
        positions.reverse();
        positions
    }

    fn through(
        &self,
        basis: Option<Basis>,
    ) -> impl Iterator<Item = (&Contract<'p>, Option<usize>)> {
        self.running.iter().zip(self.positions(basis))
    }

    /// The parameter of the pair's function that a pointer is based on.
    pub fn outermost_parameter(&self, basis: Option<Basis>) -> Option<usize> {
        *self.positions(basis).first()?
    }

    pub fn innermost_parameter(&self, basis: Option<Basis>) -> Option<usize> {
        *self.positions(basis).last()?
    }

    /// The attributes of every parameter that a pointer is based on.
    pub fn parameters(&self, basis: Option<Basis>) -> impl Iterator<Item = &'p ValueAttributes> {
        self.through(basis).filter_map(|(contract, position)| Some(contract.parameter(position?)))
    }

    /// What may be captured of a pointer, other than by returning it.
    pub fn capturable(&self, basis: Option<Basis>) -> CaptureSet {
        self.parameters(basis).fold(CaptureSet::ALL, |all, each| all.intersect(each.captures.other))
    }

    /// Why an access through a pointer with this basis is ruled out, whatever came before it.
    pub fn forbids(
        &self,
        id: BlockId,
        block: &Block,
        basis: Option<Basis>,
        direction: Direction,
    ) -> Option<String> {
        if direction == Direction::Write && block.read_only {
            return Some("is in read-only memory".to_owned());
        }
        self.through(basis)
            .find_map(|(contract, through)| contract.forbids(id, block, through, direction))
    }

    /// As `forbids`, for an access whose value is known: a read of write-only memory only gives poison until it is written.
    pub fn forbids_own(
        &self,
        place: &Place,
        block: &Block,
        direction: Direction,
    ) -> Option<String> {
        if direction == Direction::Write {
            return self.forbids(place.block, block, place.basis, direction);
        }
        self.through(place.basis)
            .filter(|(contract, through)| !contract.is_write_only(place.block, block, *through))
            .find_map(|(contract, through)| {
                contract.forbids(place.block, block, through, direction)
            })
    }

    pub fn forbids_free(&self, id: BlockId, block: &Block, basis: Option<Basis>) -> Option<String> {
        let nofree = self.through(basis).any(|(contract, through)| {
            id < contract.first_local
                && (contract.attributes.function.nofree
                    || through.is_some_and(|at| contract.parameter(at).nofree))
        });
        match nofree {
            true => Some("is ruled out by nofree".to_owned()),
            false => self.forbids(id, block, basis, Direction::Write),
        }
    }

    /// Whether a parameter's attributes say that this block outlasts every callee.
    pub fn keeps_alive(&self, id: BlockId) -> bool {
        self.running.iter().any(|contract| {
            (contract.first_basis..).zip(&contract.attributes.parameters).any(
                |(basis, attributes)| {
                    (attributes.dereferenceable > 0
                        || attributes.nofree
                        || attributes.sret.is_some())
                        && self.block_of(Basis(basis)) == Some(id)
                },
            )
        })
    }

    /// Whether two `noalias` parameters of the pair's function point into the block.
    pub fn is_claimed_twice(&self, id: BlockId) -> bool {
        let parameters = self
            .running
            .iter()
            .take(1)
            .flat_map(|it| (it.first_basis..).zip(&it.attributes.parameters));
        parameters.filter(|it| it.1.noalias && self.block_of(Basis(it.0)) == Some(id)).count() > 1
    }

    /// The manner of an access in each contract whose aliasing rules it concerns.
    fn manners(&self, access: &Access<'p>) -> SmallVec<[(usize, Manner<'p>); 2]> {
        let tbaa = access.tags.and_then(|tags| tags.tbaa.as_ref());
        let concerns =
            |depth: usize| self.running[depth].restricts_aliasing || (depth == 0 && tbaa.is_some());
        if !(0..self.running.len()).any(concerns) {
            return SmallVec::new();
        }
        let positions = self.positions(access.place.basis);
        let manner = |depth: usize| {
            let tags = self.running.get(depth + 1).map_or(access.tags, |callee| callee.call_tags);
            let manner = Manner {
                exclusive: positions[depth].filter(|at| self.running[depth].parameter(*at).noalias),
                tags: tags.filter(|tags| has_alias_tags(tags)),
                tbaa: tbaa.filter(|_| depth == 0),
                direction: access.direction,
                wildcard: access.wildcard,
                parameter: positions[0],
            };
            (depth, manner)
        };
        (0..self.running.len()).filter(|depth| concerns(*depth)).map(manner).collect()
    }

    pub fn conflict(&self, access: &Access<'p>) -> Option<Conflict> {
        self.manners(access).into_iter().find_map(|(depth, manner)| {
            let contract = &self.running[depth];
            let earlier = contract.history.conflict(manner, &access.place)?;
            let (line, earlier) = (earlier.line, earlier.manner);
            let why = match manner.exclusive.or(earlier.exclusive) {
                Some(position) if manner.exclusive != earlier.exclusive => {
                    format!(
                        "only one is based on the noalias {}",
                        contract.function.parameters[position].name
                    )
                }
                _ => "their metadata says that they do not alias".to_owned(),
            };
            let read = [manner, earlier].into_iter().find(|each| each.direction == Direction::Read);
            Some(Conflict {
                problem: format!(
                    "overlaps the {} at line {line}, and {why}",
                    earlier.direction.noun()
                ),
                wildcard: manner.wildcard || earlier.wildcard,
                read_through: read.map(|read| read.parameter),
            })
        })
    }

    pub fn record(&mut self, access: &Access<'p>) {
        for (depth, manner) in self.manners(access) {
            self.running[depth].history.record(manner, &access.place, access.line);
        }
        if access.direction == Direction::Write {
            self.record_write(&access.place);
        }
    }

    pub fn record_write(&mut self, place: &Place) {
        let positions = self.positions(place.basis);
        for (contract, position) in self.running.iter_mut().zip(positions) {
            if let Some(written) = &mut contract.written {
                let runs = written.entry(place.block).or_insert_with(|| Runs::new(false));
                runs.fill(place.range.clone(), true);
            }
            let Some(position) = position else { continue };
            let (key, attributes) = ((position, place.block), contract.parameter(position));
            if let Some(unwritten) = contract.unwritten.get_mut(&key) {
                unwritten.fill(place.range.clone(), false);
            }
            if attributes.dead_on_return || attributes.dead_on_unwind {
                contract
                    .doomed
                    .entry(key)
                    .or_insert_with(|| Runs::new(false))
                    .fill(place.range.clone(), true);
            }
        }
    }

    /// Whether an `initializes` names some part of the block that has not been written.
    pub fn awaits_write(&self, block: BlockId) -> bool {
        let mut all = self.running.iter().flat_map(|contract| &contract.unwritten);
        all.any(|(key, runs)| key.1 == block && runs.within(0..u64::MAX).any(|run| run.1))
    }

    /// The parts of a place that must be written before they are read through this pointer.
    pub fn unwritten(&self, place: &Place, block: &Block) -> Vec<Range<u64>> {
        if self.running.iter().all(|it| it.unwritten.is_empty() && it.written.is_none()) {
            return Vec::new();
        }
        let nothing = Runs::new(false);
        let write_only = (self.through(place.basis).filter(|_| !block.read_only))
            .filter(|(it, through)| {
                place.block < it.first_local && it.is_write_only(place.block, block, *through)
            })
            .filter_map(|(it, _)| Some(it.written.as_ref()?.get(&place.block).unwrap_or(&nothing)))
            .flat_map(|runs| runs.within(place.range.clone()))
            .filter_map(|(range, written)| (!written).then_some(range));
        self.through(place.basis)
            .filter_map(|(contract, position)| contract.unwritten.get(&(position?, place.block)))
            .flat_map(|runs| runs.within(place.range.clone()))
            .filter_map(|(range, unwritten)| unwritten.then_some(range))
            .chain(write_only)
            .collect()
    }

    /// A block that starts a new lifetime holds a new object.
    pub fn forget_block(&mut self, id: BlockId) {
        self.running.iter_mut().for_each(|contract| contract.history.forget_block(id));
    }

    /// Each declaration starts its scopes afresh, so the accesses made under them so far no longer count.
    pub fn declare_scopes(&mut self, is_declared: impl Fn(MetadataId) -> bool) {
        let declared = |scope: &AliasScope| is_declared(scope.scope);
        if let Some(contract) = self.running.last_mut() {
            contract.history.forget_tagged(|tags| {
                tags.alias_scopes.iter().chain(&tags.noalias_scopes).any(declared)
            });
        }
    }

    /// Whether aliasing rules that are not those of the pair's parameters may keep a callee from reading some memory.
    pub fn may_hide_memory(&self, call_tags: Option<&InstructionMetadata>) -> bool {
        call_tags.is_some_and(has_alias_tags)
            || self.running.iter().skip(1).any(|contract| {
                contract.call_tags.is_some_and(has_alias_tags)
                    || contract.attributes.parameters.iter().any(|each| each.noalias)
            })
    }
}

fn has_alias_tags(tags: &InstructionMetadata) -> bool {
    tags.tbaa.is_some() || !tags.alias_scopes.is_empty() || !tags.noalias_scopes.is_empty()
}

/// The offsets that `initializes` names for a pointer at `offset`.
pub(crate) fn initialised_ranges(
    attributes: &ValueAttributes,
    offset: u64,
) -> impl Iterator<Item = Range<u64>> {
    attributes.initializes.iter().map(move |(from, to)| {
        offset.saturating_add_signed(*from)..offset.saturating_add_signed(*to)
    })
}
