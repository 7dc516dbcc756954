//! The choices that a run makes, and the keys by which a replay finds them.

use lockstep_ir::InstructionId;
use lockstep_term::{FloatFormat, Substitution, Term, Terms};
use rustc_hash::FxHashMap;

use crate::value::{InputSet, UseId, Value, input_set};

/// One copy of an instruction in the unrolled function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    Entry,
    /// `visit` indexes [`crate::Run::visits`].
    Instruction {
        id: InstructionId,
        visit: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Position {
    Operand(u32),
    /// A load's look at memory.
    Memory,
    /// A call's or load's look at its own result.
    Result,
}

/// One use of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub site: Site,
    pub position: Position,
    pub second_look: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ChoiceKind {
    Undef,
    Uninitialised,
    Freeze,
    Nan,
    Zero,
    Fuse,
    Flush,
    AllocationFails,
    Result,
}

impl ChoiceKind {
    pub fn name(self) -> &'static str {
        match self {
            ChoiceKind::Undef => "undef",
            ChoiceKind::Uninitialised => "uninitialised",
            ChoiceKind::Freeze => "freeze",
            ChoiceKind::Nan => "nan",
            ChoiceKind::Zero => "zero",
            ChoiceKind::Fuse => "fuse",
            ChoiceKind::Flush => "flush",
            ChoiceKind::AllocationFails => "allocation_fails",
            ChoiceKind::Result => "result",
        }
    }
}

/// A choice, under one of its keys.
#[derive(Clone, Debug)]
pub struct Choice {
    pub kind: ChoiceKind,
    pub index: u32,
    /// Outermost use first.
    pub path: Vec<Step>,
    pub value: Term,
}

/// A choice that belongs to a site.
pub struct SiteChoice {
    pub kind: ChoiceKind,
    pub site: Site,
    pub index: u32,
    pub variable: Term,
    /// What the choice is about. A choice of the other side with the same subject is its likely partner.
    pub subject: Term,
    /// The bits that come of it.
    pub outcome: Term,
    /// For a NaN: the result's format, and the payload that each operand offers.
    pub payloads: Option<(FloatFormat, Vec<Term>)>,
}

/// Where an undef choice comes from.
#[derive(Clone, Copy, Debug)]
pub struct Leaf {
    pub kind: ChoiceKind,
    pub index: u32,
    /// The number of the input, and the variable that says whether it is undef.
    pub input: Option<(u32, Term)>,
}

/// An undef choice as some chain of uses sees it.
struct Use {
    variable: Term,
    leaf: Leaf,
    step: Option<Step>,
    inner: Option<UseId>,
    /// The first use of a value takes over its variables, which saves a copy. Later uses need their own.
    taken: bool,
}

#[derive(Default)]
pub struct Choices {
    pub at_sites: Vec<SiteChoice>,
    /// For each allocation that may fail: whether it is made, and how many come before it.
    allocations: Vec<(Term, Term)>,
    pub first_nan: Option<Term>,
    uses: Vec<Use>,
}

impl Choices {
    /// Whether some undef comes from the function itself, and not from an argument.
    pub fn has_own_undef(&self) -> bool {
        self.uses.iter().any(|it| it.leaf.input.is_none())
    }

    pub fn use_count(&self) -> usize {
        self.uses.len()
    }

    /// Records a new undef choice. Without a step it is a pattern that every use copies.
    pub fn leaf(&mut self, variable: Term, leaf: Leaf, step: Option<Step>) -> UseId {
        self.push(Use { variable, leaf, step, inner: None, taken: step.is_none() })
    }

    fn push(&mut self, entry: Use) -> UseId {
        self.uses.push(entry);
        UseId(self.uses.len() as u32 - 1)
    }

    fn get(&self, id: UseId) -> &Use {
        &self.uses[id.0 as usize]
    }

    pub fn variable(&self, id: UseId) -> Term {
        self.get(id).variable
    }

    /// The inputs whose undef choices are in the value, each with the variable that says whether it is undef.
    pub fn inputs_of(&self, value: &Value) -> impl Iterator<Item = (u32, Term)> {
        value.undefs.iter().filter_map(|&id| self.get(id).leaf.input)
    }

    /// Stops later uses from sharing the value's variables, since it is observed as it stands.
    pub fn pin(&mut self, value: &Value) {
        for id in &value.undefs {
            self.uses[id.0 as usize].taken = true;
        }
    }

    /// The value as one use sees it. The inputs in `defined` are known not to be undef.
    /// `copy` gives the variable to use in place of one.
    pub fn look(
        &mut self,
        t: &Terms,
        value: &Value,
        step: Step,
        defined: InputSet,
        copy: impl Fn(Term) -> Term,
    ) -> Value {
        let mut renamed = FxHashMap::default();
        let mut live = Vec::new();
        for &id in &value.undefs {
            let entry = self.get(id);
            match entry.leaf.input {
                Some((input, is_undef)) if defined & input_set(input) != 0 => {
                    renamed.insert(is_undef, Term::FALSE);
                    continue;
                }
                _ if entry.taken => {
                    renamed.entry(entry.variable).or_insert_with(|| copy(entry.variable));
                }
                _ => {}
            }
            live.push(id);
        }
        let undefs = (live.into_iter())
            .map(|id| {
                self.uses[id.0 as usize].taken = true;
                let Use { variable, leaf, .. } = *self.get(id);
                let variable = renamed.get(&variable).copied().unwrap_or(variable);
                self.push(Use { variable, leaf, step: Some(step), inner: Some(id), taken: false })
            })
            .collect();
        let mut lanes = value.lanes.clone();
        if !renamed.is_empty() {
            let mut substitution = Substitution::new(renamed);
            lanes.iter_mut().for_each(|lane| *lane = lane.map(|term| substitution.apply(t, term)));
        }
        Value { lanes, undefs, varies_with: value.varies_with & !defined }
    }

    fn path(&self, id: UseId) -> Vec<Step> {
        let chain =
            std::iter::successors(Some(self.get(id)), |entry| entry.inner.map(|id| self.get(id)));
        chain.filter_map(|entry| entry.step).collect()
    }

    /// Each undef variable once, with its longest path, oldest first.
    pub fn undefs(&self) -> Vec<(Term, Leaf, Vec<Step>)> {
        let ids = (0..self.uses.len() as u32).map(UseId).filter(|&id| self.get(id).step.is_some());
        let last: std::collections::BTreeMap<Term, UseId> =
            ids.map(|id| (self.variable(id), id)).collect();
        last.into_iter()
            .map(|(variable, id)| (variable, self.get(id).leaf, self.path(id)))
            .collect()
    }

    pub fn variables(&self) -> impl Iterator<Item = Term> {
        self.at_sites
            .iter()
            .map(|choice| choice.variable)
            .chain(self.uses.iter().map(|entry| entry.variable))
    }

    /// Records an allocation, and gives how many come before it in a run.
    pub fn count_allocation(&mut self, t: &Terms, taken: Term) -> Term {
        let count = |sum, it: &(Term, Term)| t.add(sum, t.zext(t.bool_to_bv(it.0), 8));
        let position = self.allocations.iter().fold(t.zero(8), count);
        self.allocations.push((taken, position));
        position
    }

    pub fn allocation_fails_at(&self, t: &Terms, position: Term) -> Term {
        let failures =
            self.at_sites.iter().filter(|choice| choice.kind == ChoiceKind::AllocationFails);
        t.or_all(failures.zip(&self.allocations).map(|(choice, &(taken, own))| {
            t.and_all([taken, t.eq(own, position), t.bit(choice.outcome, 0)])
        }))
    }

    pub fn any_allocation_fails(&self, t: &Terms) -> Term {
        let failures =
            self.at_sites.iter().filter(|choice| choice.kind == ChoiceKind::AllocationFails);
        t.or_all(failures.map(|choice| t.bit(choice.outcome, 0)))
    }

    /// Every key of the choices whose variable is wanted.
    pub fn keyed(&self, wanted: impl Fn(Term) -> bool) -> Vec<Choice> {
        let at_sites =
            self.at_sites.iter().filter(|choice| wanted(choice.variable)).map(|choice| Choice {
                kind: choice.kind,
                index: choice.index,
                path: vec![Step {
                    site: choice.site,
                    position: Position::Operand(0),
                    second_look: false,
                }],
                value: if choice.kind == ChoiceKind::AllocationFails {
                    choice.outcome
                } else {
                    choice.variable
                },
            });
        let uses = (self.uses.iter().zip(0..))
            .filter(|(entry, _)| entry.step.is_some() && wanted(entry.variable));
        let uses = uses.map(|(entry, id)| Choice {
            kind: entry.leaf.kind,
            index: entry.leaf.index,
            path: self.path(UseId(id)),
            value: entry.variable,
        });
        at_sites.chain(uses).collect()
    }
}
