//! The part of a run that owns its memory: every access, allocation and escape goes through it.

pub mod bulk;
pub mod checks;
mod escape;
mod heap;
mod invariants;
mod locals;
mod parameters;
pub mod pointer;
mod scopes;
pub mod strings;
mod transfer;

pub use self::locals::Home;
use lockstep_model::Side;
use lockstep_term::Term;

use crate::blocks;
use crate::bytes::Byte;
use crate::cursor::Cursor;
use crate::memory::aliasing::Accesses;
use crate::memory::history::{Node, Write};
use crate::memory::{Memory, Snapshot, View};
use crate::refinement::{Moment, Sides};
use crate::region::{Region, Spot};
use crate::run::Run;
use crate::settings::Result;
use crate::shadow::twins::Twins;
use crate::state::Edge;
use crate::value::Lane;

pub struct Accessor<'e, 'a> {
    cursor: Cursor<'e, 'a>,
    memory: Memory,
    accesses: Accesses<'a>,
    twins: Option<Twins<'e, 'a>>,
    unchanging: Vec<invariants::Unchanging>,
    /// Each result of `llvm.stacksave`, and how many locals there were.
    stack_marks: Vec<(Lane, usize)>,
    /// The first lane of each argument of the function that is checked.
    pub outermost_arguments: Vec<Lane>,
}

crate::cursor::builds_on!(Accessor, cursor: Cursor);

impl<'e, 'a> Accessor<'e, 'a> {
    pub fn new(cursor: Cursor<'e, 'a>) -> Self {
        let twins = cursor.shadowed().map(|target| Twins::new(cursor.world, target));
        Accessor {
            cursor,
            memory: Memory::default(),
            accesses: Accesses::default(),
            twins,
            unchanging: Vec::new(),
            stack_marks: Vec::new(),
            outermost_arguments: Vec::new(),
        }
    }

    pub fn finish(self) -> Run<'a> {
        Run { memory: self.memory, accesses: self.accesses, ..self.cursor.finish() }
    }

    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    pub fn accesses(&self) -> &Accesses<'a> {
        &self.accesses
    }

    pub fn view(&self) -> View<'_, 'a> {
        let leader = self.shadowed().map(|it| &it.memory);
        View { world: self.world, side: self.side, memory: &self.memory, leader }
    }

    /// One edge that stands for all of them. `None` if there are none.
    pub fn join(&mut self, edges: Vec<Edge>) -> Option<Edge> {
        let joined = Edge::join(self.t, &mut self.memory.history, edges);
        self.find_twins();
        joined
    }

    pub fn select_memory(
        &mut self,
        condition: Term,
        then: &Snapshot,
        otherwise: &Snapshot,
    ) -> Snapshot {
        Snapshot::select(self.t, &mut self.memory.history, condition, then, otherwise)
    }
}

impl Accessor<'_, '_> {
    /// Changes memory if `condition` holds.
    pub fn write(&mut self, write: Write, condition: Term) {
        let (before, taken) = (self.state.memory.contents, self.t.and(self.here(), condition));
        if taken != Term::FALSE {
            if let Write::Copy { to, from } = write {
                self.copy_holdings(from.block, to.block);
            }
            let is_undef = match &write {
                Write::Bytes(_, bytes) => bytes.iter().any(|it| !it.undefs.is_empty()),
                Write::Fill(_, byte) => !byte.undefs.is_empty(),
                _ => false,
            } || self.publishes_undef(&write);
            let history = &mut self.memory.history;
            history.holds_undef |= is_undef;
            self.cursor.state.memory.contents = history.append(before, taken, write, condition);
            self.find_twins();
        }
    }

    /// Whether it puts padding, or the undef of a constant, into memory that is not the function's own.
    fn publishes_undef(&self, write: &Write) -> bool {
        let t = self.t;
        let is_blank = |byte: &Byte| byte.uninitialised != Term::FALSE;
        let (to, has_blanks) = match write {
            Write::Bytes(to, bytes) => (to, bytes.iter().any(|it| it.uninitialised == Term::TRUE)),
            Write::Fill(to, byte) => (to, is_blank(byte)),
            Write::Copy { to, from } => {
                let numbers =
                    blocks::cases(t, from.block).into_iter().filter_map(|it| t.as_u64(it));
                (
                    to,
                    numbers
                        .filter_map(|it| self.world.globals.contents(it))
                        .flatten()
                        .any(is_blank),
                )
            }
            _ => return false,
        };
        has_blanks && blocks::is_local(t, to.block) != Term::TRUE
    }

    /// In a shadowed encoding, finds the twins of the new nodes.
    pub fn find_twins(&mut self) {
        if let Some(twins) = &mut self.twins {
            return twins.update(&mut self.memory);
        }
        while self.world.settings.shadows
            && let Some((id, node)) = self.memory.history.first_unexamined()
        {
            let history = &self.memory.history;
            let is_private = |region: Region| self.view().is_private(region.block) == Term::TRUE;
            let twin = match node {
                Node::Merge { then, otherwise, .. }
                    if history.twin(*then) == history.twin(*otherwise) =>
                {
                    history.twin(*then)
                }
                Node::Write { before, write, .. } if write.region().is_some_and(is_private) => {
                    history.twin(*before)
                }
                _ => Some(id),
            };
            self.memory.history.examine(twin);
        }
    }

    /// Takes over the contents of the target's memory, if a lemma shows that they refine the source's own.
    pub fn share_contents(&mut self, theirs: &Snapshot) -> Result<()> {
        let (own, tries_lemmas) = (self.state.memory.contents, self.tries_lemmas);
        let Some((target, twins)) = self.cursor.shadowed().zip(self.twins.as_mut()) else {
            return Ok(());
        };
        if !tries_lemmas || !twins.is_worth_trying(&mut self.memory, own, theirs.contents) {
            return Ok(());
        }
        let (memory, view) = (&target.memory, self.view());
        let sides = Sides::new(
            view,
            View { side: Side::Target, memory, leader: None, ..view },
            &self.meter,
        );
        let is_shared = |spot: Spot| self.t.not(view.is_private(spot.block));
        let refined =
            sides.contents_are_refined(&self.state.memory, theirs, Moment::Cut, is_shared)?;
        if self.holds_here(refined)
            && let Some(twins) = &mut self.twins
        {
            self.cursor.state.memory.contents = twins.adopt(&mut self.memory, own, theirs.contents);
        }
        Ok(())
    }
}
