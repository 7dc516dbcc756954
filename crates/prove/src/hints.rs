//! Guesses at how the source can choose so as to do what the target does.
//!
//! A wrong guess costs only time: any values of the source's choices give one of its real behaviours.

use lockstep_ir::Function;
use lockstep_term::{FloatFormat, Substitution, Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};

use lockstep_encode::choice::{Leaf, SiteChoice};
use lockstep_encode::{ChoiceKind, Position, Run, Site, Step, is_quiet, resize_payload};

use crate::{Encoding, Obligations};

/// Above this many pairs, undef choices are matched by their order alone.
const MAX_COMPARISONS: usize = 1 << 20;

/// Above this many choices, a guess no longer builds on the earlier ones.
const MAX_CHAINED_CHOICES: usize = 2048;

/// The guesses differ in what they try where the target gives no lead.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guess {
    Likeliest,
    Contrary,
}

/// An undef choice, with what its uses look like in the text.
struct Undef<'f> {
    variable: Term,
    leaf: Leaf,
    second_look: bool,
    /// That of its outermost use.
    epoch: u32,
    /// Innermost first: each user's opcode and name, and the operand.
    uses: Vec<(&'static str, &'f str, Position)>,
}

impl Undef<'_> {
    fn likeness(&self, other: &Undef) -> i64 {
        let opcodes = |a: &&(&str, &str, Position), b: &&(&str, &str, Position)| a.0 == b.0;
        let from_leaf = self.uses.iter().zip(&other.uses).take_while(|(a, b)| opcodes(a, b));
        let from_root =
            self.uses.iter().rev().zip(other.uses.iter().rev()).take_while(|(a, b)| opcodes(a, b));
        let along: usize =
            from_leaf.chain(from_root).map(|(a, b)| 4 + usize::from(a.2 == b.2)).sum();
        let names = self
            .uses
            .iter()
            .take(8)
            .filter(|a| !a.1.is_empty() && other.uses.iter().take(8).any(|b| a.1 == b.1))
            .count();
        let same_root = self.uses.last().map(|user| user.0) == other.uses.last().map(|user| user.0);
        (along
            + 3 * names
            + 40 * usize::from(same_root)
            + 20 * usize::from(self.leaf.index == other.leaf.index)) as i64
    }
}

impl Encoding<'_> {
    /// Terms over the target's choices and the inputs, for each of the source's choices in `formulas`.
    pub fn instantiation(
        &self,
        obligations: &Obligations,
        formulas: &[Term],

        guess: Guess,
    ) -> Vec<(Term, Term)> {
        let t = self.world.terms;
        let mut live: FxHashSet<Term> = t.free_variables(formulas).into_iter().collect();
        if !obligations.source_choices.iter().any(|choice| live.contains(choice)) {
            return Vec::new();
        }
        let seen_again: Vec<Term> = obligations
            .second_looks
            .iter()
            .filter(|(_, again)| live.contains(again))
            .map(|&(first, _)| first)
            .collect();
        live.extend(seen_again);
        let goals = self.goals();
        let mut pairs = Vec::new();
        pairs.extend(self.source.locals().iter().filter_map(|local| local.choice));
        self.match_undefs(&live, &goals, guess, &mut pairs);
        self.match_site_choices(&goals, guess, &mut pairs);
        let mut again = Substitution::new(obligations.second_looks.iter().copied());
        let copies: Vec<_> = pairs
            .iter()
            .map(|&(choice, term)| (again.apply(t, choice), again.apply(t, term)))
            .collect();
        let mut known: FxHashMap<Term, Term> = copies.into_iter().collect();
        known.extend(pairs);
        let choices = obligations.source_choices.iter().filter(|choice| live.contains(choice));
        // A guess may mention a choice that it has no value for. Zero serves for that.
        let mut zeros = Substitution::new(
            obligations.source_choices.iter().map(|&choice| (choice, t.zero(t.width(choice)))),
        );
        choices
            .map(|choice| (*choice, zeros.apply(t, known.get(choice).copied().unwrap_or(*choice))))
            .collect()
    }

    /// For each source variable that shows in a result, an argument or a store: the bits that the target shows there.
    fn goals(&self) -> FxHashMap<Term, Term> {
        let t = self.world.terms;

        let mut goals = FxHashMap::default();
        for (source, target) in self.source.shown().into_iter().zip(self.target.shown()) {
            for (source, target) in source.into_iter().zip(target) {
                for variable in t.free_variables(&[source]) {
                    goals.entry(variable).or_insert(target);
                }
            }
        }
        goals
    }

    fn match_undefs(
        &self,
        live: &FxHashSet<Term>,
        goals: &FxHashMap<Term, Term>,
        guess: Guess,
        pairs: &mut Vec<(Term, Term)>,
    ) {
        let t = self.world.terms;
        let sources = undefs(&self.source, self.world.source.function(), live);
        let targets = undefs(&self.target, self.world.target.function(), live);
        let is_large = sources.len() * targets.len() > MAX_COMPARISONS;

        let origin = |undef: &Undef| {
            let input = undef.leaf.input.map(|(_, is_undef)| (is_undef, undef.leaf.index));
            (input, t.width(undef.variable))
        };
        let mut by_origin: FxHashMap<_, Vec<(&Undef, i64)>> = FxHashMap::default();
        targets
            .iter()
            .for_each(|target| by_origin.entry(origin(target)).or_default().push((target, 0)));
        let mut source_counts: FxHashMap<_, usize> = FxHashMap::default();
        sources.iter().for_each(|source| *source_counts.entry(origin(source)).or_default() += 1);
        for source in &sources {
            // As many uses on each side are most likely the same ones, rearranged.
            let is_permutation = by_origin.get(&origin(source)).map(Vec::len)
                == Some(source_counts[&origin(source)]);
            let cost_of_reuse = if is_permutation { 500 } else { 12 };
            let candidates = by_origin.get_mut(&origin(source)).into_iter().flatten();
            let score = |(target, times_used): &(&Undef, i64)| {
                1000 * i64::from(target.second_look == source.second_look)
                    + 2000 * i64::from(target.epoch == source.epoch)
                    + if is_large { 0 } else { source.likeness(target) }
                    - cost_of_reuse * times_used
            };
            let partner =
                candidates.min_by_key(|candidate| -score(candidate)).map(|(target, times_used)| {
                    *times_used += 1;
                    target.variable
                });
            let width = t.width(source.variable);
            let goal = goals.get(&source.variable).copied().filter(|&goal| t.width(goal) == width);
            let plain = source.leaf.input.and_then(|(input, _)| {
                Some(
                    self.world.arguments.get(input as usize)?.lanes[source.leaf.index as usize]
                        .bits,
                )
            });
            let extreme = if source.second_look { t.ones(width) } else { t.zero(width) };
            let term = match guess {
                Guess::Likeliest => partner.or(plain).or(goal),
                Guess::Contrary => goal.filter(|_| partner.is_none()),
            };
            pairs.push((source.variable, term.unwrap_or(extreme)));
        }
    }

    fn match_site_choices(
        &self,
        goals: &FxHashMap<Term, Term>,
        guess: Guess,
        pairs: &mut Vec<(Term, Term)>,
    ) {
        let (t, targets) = (self.world.terms, &self.target.choices.at_sites);
        let frozen = targets
            .iter()
            .filter(|choice| choice.kind == ChoiceKind::Freeze && !t.is_const(choice.subject));
        let mut as_frozen =
            Substitution::new(frozen.map(|choice| (choice.subject, choice.outcome)));
        let (mut known, mut used) =
            (Substitution::new(pairs.iter().copied()), vec![false; targets.len()]);
        for source in &self.source.choices.at_sites {
            let (subject, width) = (known.apply(t, source.subject), t.width(source.variable));
            let alike = |target: &SiteChoice| {
                target.kind == source.kind && t.sort(target.outcome) == t.sort(source.outcome)
            };
            let candidates = || targets.iter().enumerate().filter(|(_, target)| alike(target));
            let twin = candidates()
                .filter(|(_, target)| target.subject == subject)
                .min_by_key(|&(at, _)| used[at]);
            let partner = twin.or_else(|| {
                candidates().find(|&(at, target)| !used[at] && target.index == source.index)
            });
            if let Some((at, _)) = partner {
                used[at] = true;
            }
            let (twin, partner) = (twin.map(|(_, twin)| twin), partner.map(|(_, partner)| partner));
            let shown = goals.get(&source.variable).copied();
            let goal =
                twin.map(|twin| twin.outcome).or(shown).or(partner.map(|partner| partner.outcome));
            let goal_of_width = goal.filter(|&goal| t.width(goal) == width);
            let contrary = t.bool(guess == Guess::Contrary);
            let sign =
                t.bool_to_bv(t.xor(contrary, goal.map_or(Term::FALSE, |goal| t.sign_bit(goal))));
            let term = match (source.kind, &source.payloads) {
                (ChoiceKind::Nan, Some((format, payloads))) => {
                    let payloads: Vec<Term> =
                        payloads.iter().map(|&payload| known.apply(t, payload)).collect();
                    match twin.filter(|twin| {
                        guess == Guess::Likeliest
                            && twin.payloads.as_ref().is_some_and(|(_, theirs)| *theirs == payloads)
                    }) {
                        Some(twin) => twin.variable,
                        None => t.concat(
                            sign,
                            goal.map_or(t.zero(3), |goal| aim_nan(t, *format, &payloads, goal)),
                        ),
                    }
                }
                (ChoiceKind::Zero, _) => twin
                    .filter(|_| guess == Guess::Likeliest)
                    .map_or(t.concat(sign, sign), |twin| twin.variable),
                (ChoiceKind::Freeze, _) if twin.is_none() && guess == Guess::Likeliest => {
                    as_frozen.apply(t, subject)
                }
                (ChoiceKind::Freeze, _) => goal_of_width.unwrap_or(t.zero(width)),
                _ => match partner.filter(|partner| t.width(partner.variable) == width) {
                    Some(partner) => partner.variable,
                    None => goal_of_width
                        .filter(|_| {
                            source.kind == ChoiceKind::Result && t.width(source.outcome) == width
                        })
                        .unwrap_or(t.zext(t.bool_to_bv(contrary), width)),
                },
            };
            pairs.push((source.variable, term));
            // Rebuilding costs a walk, so a large run does without.
            if targets.len() + pairs.len() <= MAX_CHAINED_CHOICES {
                known = Substitution::new(pairs.iter().copied());
            }
        }
    }
}

/// The low three bits of a NaN choice that give the goal's payload if any operand offers it.
fn aim_nan(t: &Terms, format: FloatFormat, payloads: &[Term], goal: Term) -> Term {
    let goal_format =
        [format].into_iter().chain(FloatFormat::ALL).find(|other| other.width() == t.width(goal));
    let Some(goal_format) = goal_format else { return t.zero(3) };
    let width = format.fraction_bits().min(goal_format.fraction_bits());
    let wanted = resize_payload(t, t.trunc(goal, goal_format.fraction_bits()), width);
    let offers = payloads.iter().map(|&payload| resize_payload(t, payload, width)).zip(1..);
    let quietened = offers.clone().fold(t.zero(2), |rest, (payload, number)| {
        t.ite(t.eq(t.trunc(payload, width - 1), t.trunc(wanted, width - 1)), t.bv(2, number), rest)
    });
    let operand = offers.fold(quietened, |rest, (payload, number)| {
        t.ite(t.eq(payload, wanted), t.bv(2, number), rest)
    });
    t.concat(t.bool_to_bv(t.not(is_quiet(t, goal_format, goal))), operand)
}

fn undefs<'f>(run: &Run, function: &'f Function, live: &FxHashSet<Term>) -> Vec<Undef<'f>> {
    let describe = |step: &Step| {
        let user = match step.site {
            Site::Instruction { id, visit } if run.visits[visit as usize].block.is_some() => {
                Some(function.instruction(id))
            }
            _ => None,
        };
        (
            user.map_or("", |user| user.opcode.keyword()),
            user.map_or("", |user| &*user.name),
            step.position,
        )
    };
    let found = run.choices.undefs().into_iter().filter(|(variable, ..)| live.contains(variable));
    let undef = |(variable, leaf, path): (Term, Leaf, Vec<Step>)| Undef {
        variable,
        leaf,
        second_look: path[0].second_look,
        epoch: match path[0].site {
            Site::Instruction { visit, .. } => run.visits[visit as usize].epoch,
            Site::Entry => 0,
        },
        uses: path.iter().rev().map(describe).collect(),
    };
    found.map(undef).collect()
}
