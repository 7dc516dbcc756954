//! All the instances of a rule or of a scaled pair, by width.

use super::instance::Instance;
use crate::host::Direction;
use crate::pair::Pair;
use crate::request::{Options, Relation};
use lockstep_rules::{Form, Goal, Purpose, Rule, Scaling, Side, Typings, Unscalable, lift, read};
use lockstep_term::Budget;

const POISON_IN_PRECONDITION: &str =
    "No value of which the precondition speaks is poison, or has undefined behaviour.";

pub(crate) struct Family<'a> {
    kind: Kind<'a>,
    options: Options,
    pub direction: Direction,
}

enum Kind<'a> {
    Rule(Box<Rule>),
    Pair(Scaling, [Side<'a>; 2]),
}

/// The instances at one width, each made when it is asked for.
pub(super) struct Level<'f> {
    pub instances: Box<dyn Iterator<Item = Instance> + 'f>,
    pub is_sample: bool,
}

/// A proof for every width, less what it leaves to ordinary checks.
pub(super) struct Proof {
    /// The widths below this one.
    pub from: u32,
    /// Marginal typings at larger widths are left out.
    pub skips_marginal: bool,
}

pub(super) fn sides<'a>(pair: &Pair<'a>) -> [Side<'a>; 2] {
    [pair.source, pair.target].map(|side| Side { module: side.module, function: side.function })
}

impl<'a> Family<'a> {
    pub fn of_rule(mut rule: Rule, options: &Options, direction: Direction) -> Self {
        if options.root_only {
            rule.keep_only_root();
        }
        Self { kind: Kind::Rule(Box::new(rule)), options: options.clone(), direction }
    }

    /// `pair` is as the request has it, whatever the direction.
    pub fn of_pair(
        pair: &Pair<'a>,
        options: &Options,
        direction: Direction,
    ) -> Result<Self, Unscalable> {
        let sides = sides(pair);
        let name = pair.source.module.function(pair.source.function).name.to_string();
        let options = Options { functions: vec![name], ..options.clone() };
        Ok(Self { kind: Kind::Pair(Scaling::new(sides)?, sides), options, direction })
    }

    pub(super) fn widths(&self) -> Vec<u32> {
        match &self.kind {
            Kind::Rule(rule) => Typings::new(rule).widths(),
            Kind::Pair(scaling, _) => scaling.widths(),
        }
    }

    /// For a pair, the width at which it was written.
    pub(super) fn own_width(&self) -> Option<u32> {
        if let Kind::Pair(scaling, _) = &self.kind { Some(scaling.own_width()) } else { None }
    }

    pub(super) fn is_finite(&self) -> bool {
        matches!(&self.kind, Kind::Rule(rule) if Typings::new(rule).is_finite())
    }

    /// Whether the instances cover poison in what the precondition speaks of, where that could matter.
    fn guards(&self, rule: &Rule) -> Option<bool> {
        let can_guard = self.direction == Direction::Forward && !rule.has_calls();
        (self.direction == Direction::Reverse && rule.speaks_of_values()
            || rule.may_notice_poison())
        .then_some(can_guard)
    }

    /// What the instances take for granted.
    pub(super) fn assumptions(&self) -> Vec<String> {
        let is_unguarded =
            matches!(&self.kind, Kind::Rule(rule) if self.guards(rule) == Some(false));
        Vec::from_iter(is_unguarded.then(|| POISON_IN_PRECONDITION.into()))
    }

    pub(super) fn at(&self, width: u32) -> Level<'_> {
        let rule = match &self.kind {
            Kind::Rule(rule) => rule,
            Kind::Pair(scaling, _) => {
                let instance = scaling.at(width).map(|texts| Instance::new(texts, &self.options));
                return Level {
                    instances: Box::new(instance.into_iter().filter(Instance::is_valid)),
                    is_sample: false,
                };
            }
        };
        let assumed = if self.direction == Direction::Forward {
            Form::Assumed
        } else {
            Form::AssumedInTarget
        };
        let mut forms = vec![(assumed, self.options.clone())];
        if self.guards(rule) == Some(true) {
            forms.push((
                Form::Guarded,
                Options { disable_undef_input: true, ..self.options.clone() },
            ));
        }
        let level = Typings::new(rule).at(width);
        let instances = level.typings.into_iter().flat_map(move |typing| {
            let each = forms.iter().flat_map(|(form, options)| {
                rule.lower(&typing, *form)
                    .into_iter()
                    .map(|lowered| Instance::of_rule(lowered, options))
            });
            let is_marginal = typing.is_marginal;
            each.zip(0..)
                .map(|(instance, index)| Instance { is_marginal, is_root: index == 0, ..instance })
                .collect::<Vec<_>>()
        });
        Level { instances: Box::new(instances), is_sample: level.is_sample }
    }

    /// A rule at a width that reads well, to be shown.
    pub fn sample(&self) -> Option<Instance> {
        let Kind::Rule(rule) = &self.kind else { return None };
        let lowered = rule.lower(&Typings::new(rule).near(8)?, Form::Assumed).into_iter().next()?;
        Some(Instance::of_rule(lowered, &self.options))
    }

    pub(super) fn prove(&self, budget: &Budget) -> Option<Proof> {
        if self.is_finite() || self.options.relation == Some(Relation::Equivalence) {
            return None;
        }
        let is_reversed = self.direction == Direction::Reverse;
        let goal = Goal {
            undef_inputs: !self.options.disable_undef_input,
            poison_inputs: !self.options.disable_poison_input,
            is_reversed,
        };
        match &self.kind {
            Kind::Rule(rule) => {
                let typings = Typings::new(rule);
                let skips_marginal = typings.open_count() > 1 && typings.literal_bits() > 1;
                let from = if skips_marginal { 1 } else { typings.literal_bits() };
                rule.holds_at_every_width(goal, budget).then_some(Proof { from, skips_marginal })
            }
            Kind::Pair(_, [source, target]) => {
                let text = lift(
                    if is_reversed { [*target, *source] } else { [*source, *target] },
                    Purpose::Proof,
                )?;
                let rule = read(&text).ok()?.pop()?.rule.ok()?;
                // At width 1 the narrowest type is `i1`, which the rule keeps apart from it.
                let from = Typings::new(&rule).literal_bits().max(2);
                let is_proved = from <= 64
                    && rule.holds_at_every_width(Goal { is_reversed: false, ..goal }, budget);
                is_proved.then_some(Proof { from, skips_marginal: false })
            }
        }
    }
}
