//! Candidates for what holds each time two loops meet.

use lockstep_ir::Type;
use lockstep_model::Side::{self, Source, Target};
use lockstep_prove::{Comparison, Expr, Fact, Operator};

use super::profile::{Profile, Variable};

/// The most plain values to try for one variable, and the most limits to compare one with.
const MOST_RIVALS: usize = 6;
const MOST_LIMITS: usize = 4;

/// One lane of a variable that moves by a fixed step.
#[derive(Clone)]
struct Counter {
    value: Expr,
    step: i128,
    width: u32,
}

/// The facts for a loop of the source that runs `ratio` times for each iteration of the target's. The first is about the
/// counter that sets the pace, if there is one.
pub(super) fn of_pair(source: &Profile, target: &Profile, ratio: u32) -> Vec<Fact> {
    let theirs = counters(Target, target, 1);
    let mut ranked: Vec<(i32, &Variable, Vec<Expr>)> = Vec::new();
    for (position, variable) in source.variables.iter().enumerate() {
        let mut rivals: Vec<(i32, Expr)> = (target.variables.iter().enumerate())
            .filter_map(|(at, other)| {
                Some((
                    likeness((source, variable), (target, other), ratio)?
                        - position.abs_diff(at).min(3) as i32,
                    other,
                ))
            })
            .flat_map(|(score, other)| {
                conversions(other, &variable.ty)
                    .into_iter()
                    .zip(0..)
                    .map(move |(it, rank)| (score - rank, it))
            })
            .chain(reductions(variable, target).filter(|_| ratio > 1).map(|it| (20, it)))
            .collect();
        rivals.sort_by_key(|rival| -rival.0);
        let score =
            rivals.first().map_or(0, |best| best.0) + if variable.step.is_some() { 100 } else { 0 };
        let mut values: Vec<Expr> =
            rivals.into_iter().take(MOST_RIVALS).map(|rival| rival.1).collect();
        values.extend(theirs.first().and_then(|counter| as_narrow_index(variable, ratio, counter)));
        values.extend(
            theirs.iter().take(3).filter_map(|counter| in_terms_of(variable, ratio, counter)),
        );
        values.extend(variable.step.is_none().then(|| entry(own(variable))));
        ranked.push((score, variable, values));
    }
    ranked.sort_by_key(|it| -it.0);
    let mut facts = Vec::new();
    for (_, variable, values) in ranked {
        facts
            .extend(values.into_iter().map(|value| Fact::Defines { variable: variable.id, value }));
    }
    facts.extend(memory(source, target));
    if let Some(pace) = theirs.first().filter(|it| it.step.abs() == 1 && is_emptied(source, target))
    {
        facts.push(Fact::Fills { count: scaled(progress(pace), pace.step, pace.width) });
    }
    facts.extend(proportions(&[theirs, counters(Source, source, ratio)].concat()));
    facts.extend(bounds(Target, target));
    // An index that the target does without, as when it moves a pointer, has limits that only the source knows.
    let has_twin =
        |own: &Variable| target.variables.iter().any(|it| (&it.ty, it.step) == (&own.ty, own.step));
    if ratio == 1 && source.variables.iter().any(|it| it.step.is_some() && !has_twin(it)) {
        facts.extend(bounds(Source, source));
    }
    for (at, first) in target.variables.iter().enumerate() {
        let twins = target.variables[..at]
            .iter()
            .filter(|it| (&it.ty, it.step, &it.start) == (&first.ty, first.step, &first.start));
        facts.extend(twins.filter(|_| ratio == 1).map(|it| {
            Fact::Holds(
                Expr::Variable(Target, first.id),
                Comparison::Equal,
                Expr::Variable(Target, it.id),
            )
        }));
    }
    facts
}

/// Whether the target's loop is the source's without the store that fills an array.
pub(super) fn is_emptied(source: &Profile, target: &Profile) -> bool {
    use lockstep_ir::Opcode::{Call, Store};
    source.accesses.iter().any(|it| it.writes && it.stride.is_some_and(|it| it != 0))
        && !target.instructions().any(|it| matches!(it.1.opcode, Store(_) | Call(_)))
}

/// The facts for a loop that the target has deleted, or replaced by a call or a formula.
pub(super) fn of_lone_loop(source: &Profile) -> Vec<Fact> {
    let all = counters(Source, source, 1);
    let mut facts = Vec::new();
    if let Some(pace) = all.first() {
        let others = source.variables.iter().filter(|&it| own(it) != pace.value);
        facts.extend(others.filter_map(|it| {
            Some(Fact::Defines { variable: it.id, value: in_terms_of(it, 1, pace)? })
        }));
        if pace.step.abs() == 1 && source.accesses.iter().any(|it| it.writes) {
            facts.push(Fact::Fills { count: scaled(progress(pace), pace.step, pace.width) });
        }
        // Each iteration of a bit count takes one bit off a variable.
        for variable in
            source.variables.iter().filter(|it| it.step.is_none() && matches!(it.ty, Type::Int(_)))
        {
            let bits = resize(Expr::Popcount(own(variable).into()), pace.width, false);
            let total =
                binary(Operator::Add, pace.value.clone(), scaled(bits, pace.step, pace.width));
            facts.push(Fact::Holds(total.clone(), Comparison::Equal, entry(total)));
        }
    }
    let steady = source.variables.iter().filter(|it| it.step.is_none());
    facts.extend(steady.map(|it| Fact::Holds(own(it), Comparison::Equal, entry(own(it)))));
    facts.extend(proportions(&all).chain(bounds(Source, source)));
    facts
}

fn own(variable: &Variable) -> Expr {
    Expr::Variable(Source, variable.id)
}

fn entry(of: Expr) -> Expr {
    Expr::Entry(of.into())
}

fn binary(operator: Operator, left: Expr, right: Expr) -> Expr {
    Expr::Binary(operator, left.into(), right.into())
}

fn resize(of: Expr, width: u32, signed: bool) -> Expr {
    Expr::Resize { of: of.into(), width, signed }
}

fn scaled(of: Expr, factor: i128, width: u32) -> Expr {
    if factor == 1 {
        of
    } else {
        binary(Operator::Mul, of, Expr::Constant { width, value: factor })
    }
}

/// How far it has come.
fn progress(counter: &Counter) -> Expr {
    binary(Operator::Sub, counter.value.clone(), entry(counter.value.clone()))
}

/// Integers before pointers, then the finest and the widest first. `ratio` scales their steps.
fn counters(side: Side, profile: &Profile, ratio: u32) -> Vec<Counter> {
    let mut moving: Vec<&Variable> =
        profile.variables.iter().filter(|it| it.step.is_some()).collect();
    moving.sort_by_key(|it| {
        (
            it.ty.is_vector(),
            it.step.map(i128::abs),
            it.ty.int_width().is_none(),
            std::cmp::Reverse(it.width),
        )
    });
    let lanes = |variable: &Variable| {
        let (whole, step) =
            (Expr::Variable(side, variable.id), variable.step.unwrap_or(0) * i128::from(ratio));
        let lanes: Vec<Expr> = match variable.ty.is_vector() {
            true => (0..variable.ty.lane_count() as usize)
                .map(|lane| Expr::Lane(whole.clone().into(), lane))
                .collect(),
            false => vec![whole],
        };
        lanes
            .into_iter()
            .map(|value| Counter { value, step, width: variable.width })
            .collect::<Vec<_>>()
    };
    moving.into_iter().flat_map(lanes).collect()
}

/// How likely it is that the target's variable is the source's. `None` if they move differently.
fn likeness(
    (source, own): (&Profile, &Variable),
    (target, other): (&Profile, &Variable),
    ratio: u32,
) -> Option<i32> {
    let steps = [own.step.map(|step| step * i128::from(ratio)), other.step];
    if steps[0] != steps[1] && !steps.contains(&None) {
        return None;
    }
    let names = [(source, own), (target, other)]
        .map(|(profile, it)| &profile.function.instruction(it.id).name);
    let stem = |name: &str| {
        name.split('.').next().filter(|it| it.chars().any(char::is_alphabetic)).map(str::to_owned)
    };
    let alike = own.outline.iter().zip(&other.outline).take_while(|(a, b)| a == b).count();
    let low_bits =
        |it: &Variable| it.start.as_ref().and_then(|start| start.to_u64()).map(|bits| bits as u32);
    let signs = [
        (steps[0] == steps[1], 10),
        (own.ty == other.ty, 3),
        (names[0] == names[1] && stem(names[0]).is_some(), 6),
        (stem(names[0]).is_some() && stem(names[0]) == stem(names[1]), 3),
        (low_bits(own) == low_bits(other), 5),
        (own.indexes == other.indexes, 6),
        (own.outline == other.outline, 4),
    ];
    Some(signs.iter().filter(|it| it.0).map(|it| it.1).sum::<i32>() + alike.min(6) as i32)
}

/// The ways to make a value of this type from the target's variable.
fn conversions(from: &Variable, ty: &Type) -> Vec<Expr> {
    let value = Expr::Variable(Target, from.id);
    match (&from.ty, ty) {
        _ if from.ty == *ty => vec![value],
        (&Type::Int(wide), &Type::Int(width)) if wide > width => {
            vec![Expr::Narrow { of: value.clone().into(), width }, resize(value, width, false)]
        }
        (Type::Int(_), &Type::Int(width)) => {
            [false, true].map(|signed| resize(value.clone(), width, signed)).to_vec()
        }
        _ => Vec::new(),
    }
}

/// The target's reductions over several lanes or variables that the source's variable may be.
fn reductions<'p>(variable: &'p Variable, target: &'p Profile) -> impl Iterator<Item = Expr> + 'p {
    let parts =
        |reduction| target.variables.iter().filter(move |it| it.reduction == Some(reduction));
    target
        .variables
        .iter()
        .filter(|it| variable.step.is_none() && *it.ty.scalar() == variable.ty)
        .filter_map(move |first| {
            let reduction = first.reduction?;
            let is_first = parts(reduction).next()?.id == first.id
                && (first.ty.is_vector() || parts(reduction).count() > 1);
            is_first.then(|| {
                Expr::Reduce(
                    reduction.0,
                    parts(reduction).map(|it| Expr::Variable(Target, it.id)).collect(),
                )
            })
        })
}

/// The source's counter, as its first value and a multiple of another's progress.
fn in_terms_of(variable: &Variable, ratio: u32, counter: &Counter) -> Option<Expr> {
    let step = variable.step.filter(|_| !variable.ty.is_vector())? * i128::from(ratio);
    let factor = Some(step / counter.step).filter(|_| step % counter.step == 0)?;
    let distance = resize(
        scaled(progress(counter), counter.step.signum(), counter.width),
        variable.width,
        false,
    );
    Some(binary(
        Operator::Add,
        entry(own(variable)),
        scaled(distance, factor * counter.step.signum(), variable.width),
    ))
}

/// The same for an index that is narrower than the counter, and that is poison once it has overflowed.
fn as_narrow_index(variable: &Variable, ratio: u32, counter: &Counter) -> Option<Expr> {
    let (Type::Int(width), Some(step), 1) = (&variable.ty, variable.step, ratio) else {
        return None;
    };
    let start = resize(entry(own(variable)), counter.width, true);
    let moved = scaled(progress(counter), step / counter.step, counter.width);
    (*width < counter.width && step % counter.step == 0)
        .then(|| Expr::Narrow { of: binary(Operator::Add, start, moved).into(), width: *width })
}

/// Counters keep in proportion to the first.
fn proportions(counters: &[Counter]) -> impl Iterator<Item = Fact> {
    counters.iter().skip(1).map(|other| {
        let (first, width) = (&counters[0], other.width);
        let common = num_integer::gcd(first.step, other.step);
        let forward =
            resize(scaled(progress(first), first.step.signum(), first.width), width, false);
        let expected = scaled(forward, other.step / common, width);
        Fact::Holds(
            scaled(progress(other), first.step.abs() / common, width),
            Comparison::Equal,
            expected,
        )
    })
}

/// What the source keeps in memory, and the target in a variable or not at all.
fn memory(source: &Profile, target: &Profile) -> Vec<Fact> {
    let mut facts = Vec::new();
    let count = |profile: &Profile, writes| {
        profile.accesses.iter().filter(|it| it.writes == writes && it.stride == Some(0)).count()
    };
    let loads = |profile: &Profile| {
        profile
            .instructions()
            .filter(|it| matches!(it.1.opcode, lockstep_ir::Opcode::Load(_)))
            .count()
    };
    for (at, access) in source.accesses.iter().enumerate() {
        let is_again = source.accesses[..at]
            .iter()
            .any(|it| (it.place, it.writes) == (access.place, access.writes));
        let holders = target
            .variables
            .iter()
            .filter(|it| it.ty == access.ty && it.step.is_none_or(|_| access.stride == Some(0)));
        let holders = holders.take(MOST_RIVALS).map(|it| Expr::Variable(Target, it.id));
        let is_kept = target
            .accesses
            .iter()
            .any(|it| it.writes && it.place.1 == access.place.1 && it.ty == access.ty);
        if is_again
            || (access.writes
                && (access.stride != Some(0)
                    || is_kept
                    || count(target, true) >= count(source, true)))
        {
            continue;
        } else if access.writes {
            let stores = |value: Expr| {
                [false, true].map(|loosely| Fact::Stores {
                    access: access.id,
                    value: value.clone(),
                    loosely,
                })
            };
            facts.extend(holders.flat_map(stores));
        } else if loads(target) < loads(source) {
            let loaded = Expr::Loaded(access.id);
            let values = holders.chain((access.stride == Some(0)).then(|| entry(loaded.clone())));
            facts.extend(values.map(|value| Fact::Holds(loaded.clone(), Comparison::Equal, value)));
        }
    }
    facts
}

/// Where each variable lies, and which way it moves.
fn bounds(side: Side, profile: &Profile) -> Vec<Fact> {
    use Comparison::{AtLeast, AtMost, Equal, Greater, Less};
    let mut facts = Vec::new();
    for variable in &profile.variables {
        let (value, width) = (Expr::Variable(side, variable.id), variable.width);
        facts.push(Fact::IsNotPoison(value.clone()));
        if variable.step.is_none() && side == Target {
            facts.push(Fact::Holds(value.clone(), Equal, entry(value.clone())));
        }
        if !matches!(variable.ty, Type::Int(2..) | Type::Ptr(_))
            || variable.reduction.is_some() && !profile.is_compared(variable)
        {
            continue;
        }
        let signs: &[bool] =
            if variable.ty.int_width().is_some() { &[false, true] } else { &[false] };
        let zero = Expr::Constant { width, value: 0 };
        let fitting = profile.limits.iter().filter(|it| it.ty == variable.ty).take(MOST_LIMITS);
        let mut limits: Vec<Expr> = fitting.map(|limit| Expr::Outer(side, limit.clone())).collect();
        let others = profile
            .variables
            .iter()
            .filter(|it| it.id < variable.id && it.ty == variable.ty && profile.is_compared(it));
        limits.extend(
            others
                .filter(|_| profile.is_compared(variable))
                .take(2)
                .map(|it| Expr::Variable(side, it.id)),
        );
        let (rises, falls) =
            (variable.step.is_none_or(|it| it > 0), variable.step.is_none_or(|it| it < 0));
        for &signed in signs {
            let upward = [Less { signed }, AtMost { signed }].into_iter().filter(|_| rises);
            let orders: Vec<Comparison> = upward
                .chain([Greater { signed }, AtLeast { signed }].into_iter().filter(|_| falls))
                .collect();
            for limit in &limits {
                facts.extend(
                    orders.iter().map(|&order| Fact::Holds(value.clone(), order, limit.clone())),
                );
            }
            facts.extend(
                rises.then(|| Fact::Holds(value.clone(), AtLeast { signed }, entry(value.clone()))),
            );
            facts.extend(
                falls.then(|| Fact::Holds(value.clone(), AtMost { signed }, entry(value.clone()))),
            );
            facts.extend(
                orders
                    .iter()
                    .filter(|it| matches!(it, Less { .. } | Greater { .. }))
                    .map(|&it| Fact::Advances(value.clone(), it)),
            );
            if variable.ty.int_width().is_some() {
                facts.push(Fact::Holds(
                    value.clone(),
                    if signed { AtLeast { signed } } else { Greater { signed } },
                    zero.clone(),
                ));
            }
        }
        if let Some(step) = variable.step.map(i128::abs).filter(|&step| step % 2 == 0) {
            let mask = Expr::Constant { width, value: (step & -step) - 1 };
            for start in limits.into_iter().chain([entry(value.clone())]) {
                let rest = binary(
                    Operator::And,
                    binary(Operator::Sub, value.clone(), start),
                    mask.clone(),
                );
                facts.push(Fact::Holds(rest, Equal, zero.clone()));
            }
        }
    }
    facts
}
