//! Uses of values, and the choices that those make.

use lockstep_ir::{self as ir, Type};
use lockstep_model::{Caveat, Side};
use lockstep_term::Term;
use lockstep_term::{Bv, Substitution};

use super::Cursor;
use crate::blocks::{NULL, WILDCARD};
use crate::choice::{ChoiceKind, Leaf, Position, SiteChoice, Step};
use crate::settings::Result;
use crate::value::{IF_WHOLLY_UNDEF, Lane, Value, any_poison, input_set};
use crate::world::Input;
use crate::world::common::{Purpose, kind};

/// Each use copies the undef choices under it, so their number can double with every instruction.
const MAX_UNDEF_USES: usize = 200_000;

impl Cursor<'_, '_> {
    /// Makes a choice at the current site. `outcome` turns its variable into the bits that come of it.
    pub fn choose(
        &mut self,
        kind: ChoiceKind,
        index: usize,
        width: u32,
        subject: Term,
        outcome: impl FnOnce(Term) -> Term,
    ) -> Term {
        let shared = if kind == ChoiceKind::Nan { self.choices.first_nan } else { None };
        // LLVM duplicates operations, although each copy may give another NaN.
        let shared = shared.filter(|_| self.side == Side::Target);
        let is_relaxed = self.world.settings.relaxed.contains(&Caveat::EqualNans);
        let variable = shared
            .filter(|_| is_relaxed)
            .unwrap_or_else(|| self.choice_variable(kind.name(), index as u32, subject, width));
        self.note(Caveat::EqualNans, self.t.bool(shared.is_some()));
        if kind == ChoiceKind::Nan {
            self.choices.first_nan.get_or_insert(variable);
        }
        let outcome = outcome(variable);
        let choice = SiteChoice {
            kind,
            site: self.site,
            index: index as u32,
            variable,
            subject,
            outcome,
            payloads: None,
        };
        self.choices.at_sites.push(choice);
        outcome
    }

    /// Notes that the undef choices of this use are there for others to see.
    pub fn observe(&mut self, value: &Value) {
        self.choices.pin(value);
        self.observed_undefs.extend(value.undefs.iter().map(|&id| self.choices.variable(id)));
    }

    pub fn look(&mut self, value: &Value, position: Position, second_look: bool) -> Result<Value> {
        if value.undefs.is_empty() {
            return Ok(value.clone());
        }
        if self.choices.use_count() > MAX_UNDEF_USES {
            return Err(self.too_large("the number of uses of a value that may be undef"));
        }
        self.meter.spend(value.undefs.len() as u64)?;
        let step = Step { site: self.site, position, second_look };
        let (t, world, side, epoch) = (self.t, self.world, self.side, self.state.epoch());
        let freezes = self.current().is_some_and(|it| it.opcode == ir::Opcode::Freeze);
        // A frozen value must not share its variable with one that the other side leaves undef.
        if freezes && world.settings.shadows {
            self.choices.pin(value);
        }
        let name = if freezes { "frozen" } else { "undef" };
        let index =
            kind((self.current().map(|it| it.opcode.keyword()), position, second_look)) as u32;
        let copy = |subject| {
            world.common.variable(
                t,
                side,
                Purpose { name, index, subject, width: t.width(subject), epoch },
            )
        };
        Ok(self.choices.look(t, value, step, self.state.defined_inputs, copy))
    }

    /// Makes undef and poison undefined behaviour when `required` holds, and gives the first look.
    pub fn require_defined(
        &mut self,
        value: &Value,
        position: Position,
        required: Term,
    ) -> Result<Vec<Lane>> {
        let t = self.t;
        let first = self.look(value, position, false)?;
        let mut broken = vec![any_poison(t, &first.lanes)];
        if first.undefs.is_empty() {
            self.undefined_if(t.and(required, broken[0]));
            return Ok(first.lanes);
        }
        let second = self.look(value, position, true)?;
        broken.extend(first.lanes.iter().zip(&second.lanes).map(|(a, b)| t.ne(a.bits, b.bits)));
        let varying: Vec<Term> = (self.choices.inputs_of(&first))
            .filter(|&(input, _)| first.varies_with & input_set(input) != 0)
            .map(|(_, is_undef)| is_undef)
            .collect();
        let settled: Vec<_> = varying.iter().map(|&is_undef| (is_undef, Term::FALSE)).collect();
        let mut broken = t.or_all(broken);
        if self.other.is_some() {
            // The source is sure to have two looks that differ, so the solver need not find them.
            let (is_varying, by_extremes) =
                (t.or_all(varying), self.varies_between_extremes(&first, &settled));
            let needs_whole = t.and(t.bool(first.varies_with & IF_WHOLLY_UNDEF != 0), is_varying);
            self.note(Caveat::WhollyUndef, t.and(required, t.or(needs_whole, by_extremes)));
            let is_sure = t.or(is_varying, by_extremes);
            broken = t.or(is_sure, t.substitute(broken, &settled));
        }
        self.undefined_if(t.and(required, broken));
        if required != Term::TRUE {
            return Ok(first.lanes);
        }
        self.state.defined_inputs |= first.varies_with & !IF_WHOLLY_UNDEF;
        Ok(first.lanes.iter().map(|lane| lane.map(|term| t.substitute(term, &settled))).collect())
    }

    /// Whether some extreme values in the place of its undef choices make the value poison, or give it other bits.
    fn varies_between_extremes(&self, value: &Value, settled: &[(Term, Term)]) -> Term {
        const MOST_CHOICES: usize = 8;
        let (t, [lane]) = (self.t, &value.lanes[..]) else { return Term::FALSE };
        if value.undefs.len() > MOST_CHOICES || self.choices.inputs_of(value).next().is_none() {
            return Term::FALSE;
        }
        let extremes: [fn(u32) -> Bv; 5] =
            [Bv::zero, |width| Bv::new(width, 1), Bv::ones, Bv::signed_min, Bv::signed_max];
        let looks = extremes.map(|extreme| {
            let variables = value.undefs.iter().map(|&id| self.choices.variable(id));
            let chosen = variables.map(|it| (it, t.constant(extreme(t.width(it)))));
            let mut fixed = Substitution::new(chosen.chain(settled.iter().copied()));
            (fixed.apply(t, lane.bits), fixed.apply(t, lane.poison))
        });
        t.or_all(looks.map(|(bits, poison)| t.or(poison, t.ne(bits, looks[0].0))))
    }

    /// The value of an input, which each use sees anew if it is undef.
    pub fn input_value(&mut self, input: &Input, number: u32) -> Value {
        let mut value = Value::plain(input.lanes.clone());
        if input.is_undef != Term::FALSE {
            value.varies_with = input_set(number);
            for (lane, index) in value.lanes.iter_mut().zip(0..) {
                let variable =
                    self.choice_variable("undef", index, input.is_undef, self.t.width(lane.bits));
                let leaf =
                    Leaf { kind: ChoiceKind::Undef, index, input: Some((number, input.is_undef)) };
                value.undefs.push(self.choices.leaf(variable, leaf, None));
                let chosen = self.lane_without_provenance(variable, lane.origin.is_some());
                *lane = Lane::select(self.t, input.is_undef, chosen, *lane);
            }
        }
        value
    }

    pub fn lane_without_provenance(&self, bits: Term, is_pointer: bool) -> Lane {
        if is_pointer {
            self.world.blocks.pointer_without_base(NULL, bits)
        } else {
            Lane::defined(bits)
        }
    }

    /// Zero, or the null pointer.
    pub fn zero_lane(&self, ty: &Type) -> Lane {
        let zero = self.t.zero(self.world.width(ty));
        match ty.address_space() {
            Some(space) if self.null_is_valid(space) => {
                self.world.blocks.pointer_without_base(WILDCARD, zero)
            }
            space => self.lane_without_provenance(zero, space.is_some()),
        }
    }

    pub fn poison_lane(&self, ty: &Type) -> Lane {
        Lane { poison: Term::TRUE, ..self.zero_lane(ty) }
    }

    pub fn null_is_valid(&self, address_space: u32) -> bool {
        address_space != 0 || self.frame.function.attributes.function.null_pointer_is_valid
    }

    /// The variable of a choice. In the shadow, the source's is the target's for the like choice.
    pub(crate) fn choice_variable(
        &mut self,
        name: &'static str,
        index: u32,
        subject: Term,
        width: u32,
    ) -> Term {
        let purpose = Purpose { name, index, subject, width, epoch: self.state.epoch() };
        self.world.common.variable(self.t, self.side, purpose)
    }
}
