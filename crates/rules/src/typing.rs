//! The ways to fill in a rule's open types, narrowest first.

use crate::rule::{Op, Rule};
use crate::types::{Class, Constraint, Scalar, Ty, Types};
use lockstep_ir::{FloatKind, Type};
use num_bigint::{BigInt, Sign};

/// No type is tried above this many bits.
const WIDEST: u32 = 4096;
/// With several open types, at most this many typings are tried at a width, out of at most `MOST_CANDIDATES`.
const MOST_TYPINGS: usize = 256;
const MOST_CANDIDATES: usize = 20_000;
const FLOATS: [FloatKind; 5] =
    [FloatKind::Half, FloatKind::BFloat, FloatKind::Float, FloatKind::Double, FloatKind::Fp128];

/// The widths that are checked where nothing proves them all.
pub fn usual_widths() -> impl Iterator<Item = u32> {
    (1..=64).chain([128])
}

/// One concrete type for each of a rule's types.
#[derive(Clone, Debug)]
pub struct Typing {
    /// By class; `void` for those that are not open.
    chosen: Vec<Type>,
    /// Some literal fits only as an unsigned number, so the rule makes no claim here.
    pub is_marginal: bool,
}

/// The typings whose widest open type has one width.
pub struct Level {
    pub typings: Vec<Typing>,
    /// There are too many, and these are a sample.
    pub is_sample: bool,
}

/// All the typings of a rule.
pub struct Typings<'r> {
    rule: &'r Rule,
    types: &'r Types,
    /// The open classes of values, which are enumerated.
    open: Vec<Class>,
    /// The open classes that only hold counts and extensions within constant expressions. They get room to spare.
    roomy: Vec<Class>,
    /// By class: the fewest bits that hold its literals as signed numbers.
    signed_bits: Vec<u32>,
    lowest: Vec<u32>,
    highest: Vec<u32>,
    /// The widest of the fixed types of values.
    widest_fixed: u32,
}

impl Typing {
    pub(crate) fn of(&self, types: &Types, ty: Ty) -> Type {
        let scalar = match types.scalar(ty) {
            Scalar::Any | Scalar::AnyInt | Scalar::AnyFloat => self.chosen[types.class(ty)].clone(),
            Scalar::Int(bits) => Type::Int(*bits),
            Scalar::Float(kind) => Type::Float(*kind),
            Scalar::Void => Type::Void,
            Scalar::Array(count, element) => Type::array((*count).into(), self.of(types, *element)),
            Scalar::Struct(fields) => {
                Type::structure(fields.iter().map(|&field| self.of(types, field)).collect())
            }
        };
        types.lanes(ty).map_or(scalar.clone(), |count| Type::vector(count, scalar))
    }

    /// Those of one lane; zero for an aggregate.
    pub(crate) fn bits(&self, types: &Types, ty: Ty) -> u32 {
        let class = types.class(ty);
        fixed_bits(types.of_class(class)).unwrap_or_else(|| bits(&self.chosen[class]))
    }
}

fn bits(ty: &Type) -> u32 {
    ty.int_width().or(ty.float_kind().map(FloatKind::bits)).unwrap_or(0)
}

fn fixed_bits(scalar: &Scalar) -> Option<u32> {
    match scalar {
        Scalar::Any | Scalar::AnyInt | Scalar::AnyFloat => None,
        Scalar::Int(bits) => Some(*bits),
        Scalar::Float(kind) => Some(kind.bits()),
        _ => Some(0),
    }
}

pub(crate) fn signed_bits(value: &BigInt) -> u32 {
    let magnitude = if value.sign() == Sign::Minus { !value } else { value.clone() };
    magnitude.bits() as u32 + 1
}

impl<'r> Typings<'r> {
    pub fn new(rule: &'r Rule) -> Self {
        let types = &rule.types;
        let count = types.class_count();
        let fixed = |class| fixed_bits(types.of_class(class));
        let mut lowest: Vec<u32> = (0..count).map(|class| fixed(class).unwrap_or(1)).collect();
        let mut highest: Vec<u32> =
            (0..count).map(|class| fixed(class).unwrap_or(WIDEST)).collect();
        let mut signed = vec![1; count];
        let (mut is_used, mut is_of_value) = (vec![false; count], vec![false; count]);
        for (id, node) in rule.nodes.iter().enumerate() {
            let is_value = matches!(node.op, Op::Input | Op::Symbol | Op::Undef | Op::Poison)
                || rule.source.contains(&id)
                || rule.target.contains(&id);
            let operands = node.operands.iter().filter(|_| is_value).map(|&id| rule.nodes[id].ty);
            let mut pending: Vec<Ty> = operands.chain([node.ty]).collect();
            while let Some(ty) = pending.pop() {
                is_used[types.class(ty)] = true;
                is_of_value[types.class(ty)] |= is_value;
                pending.extend(types.members(ty));
            }
            let class = types.class(node.ty);
            if let (Op::Int(value), None, false) = (&node.op, fixed(class), node.span.is_empty()) {
                let needed = signed_bits(value);
                signed[class] = signed[class].max(needed);
                lowest[class] = lowest[class].max(needed - u32::from(value.sign() == Sign::Plus));
            }
        }
        for _ in 0..=types.constraints.len() {
            for constraint in &types.constraints {
                match *constraint {
                    Constraint::Narrower(narrow, wide) => {
                        let (narrow, wide) = (types.class(narrow), types.class(wide));
                        is_of_value[narrow] = true;
                        lowest[wide] = lowest[wide].max(lowest[narrow] + 1);
                        highest[narrow] = highest[narrow].min(highest[wide].saturating_sub(1));
                    }
                    Constraint::SameSize(a, b) => {
                        for (from, to) in [(a, b), (b, a)] {
                            let lanes = |ty| types.lanes(ty).unwrap_or(1);
                            let most = highest[types.class(from)].saturating_mul(lanes(from));
                            let to_class = types.class(to);
                            highest[to_class] = highest[to_class].min(most / lanes(to));
                        }
                    }
                    Constraint::AtLeast(ty, bits) => {
                        lowest[types.class(ty)] = lowest[types.class(ty)].max(bits);
                    }
                    Constraint::WholePairsOfBytes(_) => {}
                }
            }
        }
        let is_open = |&class: &Class| is_used[class] && fixed(class).is_none();
        let (open, roomy) = (0..count)
            .filter(is_open)
            .partition(|&class| is_of_value[class] || *types.of_class(class) == Scalar::AnyFloat);
        let widest_fixed = (0..count).filter(|&class| is_of_value[class]).filter_map(fixed).max();
        let widest_fixed = widest_fixed.unwrap_or(1).max(1);
        Self { rule, types, open, roomy, signed_bits: signed, lowest, highest, widest_fixed }
    }

    fn is_float(&self, class: Class) -> bool {
        *self.types.of_class(class) == Scalar::AnyFloat
    }

    /// The open classes that give a typing its width: the integers, if there are any.
    fn leading(&self) -> Vec<Class> {
        let integers: Vec<_> = self.open.iter().copied().filter(|&c| !self.is_float(c)).collect();
        if integers.is_empty() { self.open.clone() } else { integers }
    }

    /// The widths to try, in order. Some may have no typing.
    pub fn widths(&self) -> Vec<u32> {
        let Some(least) = self.leading().iter().map(|&class| self.lowest[class]).max() else {
            return vec![self.widest_fixed];
        };
        let mut widths: Vec<u32> = usual_widths().chain(least..least + 8).collect();
        widths.retain(|width| (least..=WIDEST).contains(width));
        widths.sort_unstable();
        widths.dedup();
        widths
    }

    /// Whether [`Self::widths`] leaves out none that the rule allows.
    pub fn is_finite(&self) -> bool {
        self.open.iter().all(|&class| !self.is_float(class) && self.highest[class] <= 64)
    }

    pub fn open_count(&self) -> usize {
        self.open.len()
    }

    /// The fewest bits at which the rule makes its claim, for an open class.
    pub(crate) fn claimed_from(&self, class: Class) -> u32 {
        self.signed_bits[class]
    }

    /// The most bits that a literal of an open type needs.
    pub fn literal_bits(&self) -> u32 {
        self.open.iter().map(|&class| self.signed_bits[class]).max().unwrap_or(1)
    }

    pub fn at(&self, width: u32) -> Level {
        let leading = self.leading();
        let is_dense = (width as usize)
            .checked_pow(self.open.len() as u32)
            .is_some_and(|candidates| candidates <= MOST_CANDIDATES);
        let domain = |&class: &Class| -> Vec<Type> {
            let is_typical = |&bits: &u32| {
                is_dense
                    || bits.is_power_of_two()
                    || bits + 1 >= width
                    || bits == self.lowest[class]
            };
            if self.is_float(class) {
                let fits = |kind: &FloatKind| !leading.contains(&class) || kind.bits() <= width;
                return FLOATS.into_iter().filter(fits).map(Type::Float).collect();
            }
            let least = if leading.len() == 1 { width } else { 1 }.max(self.lowest[class]);
            (least..=width.min(self.highest[class])).filter(is_typical).map(Type::Int).collect()
        };
        let domains: Vec<Vec<Type>> = self.open.iter().map(domain).collect();
        let total = domains.iter().fold(1, |total: usize, next| total.saturating_mul(next.len()));
        let (mut typings, mut lacks_room) = (Vec::new(), false);
        // From the widest, since a typing must reach the width.
        for mut number in 0..total.min(MOST_CANDIDATES) {
            let mut chosen = vec![Type::Void; self.types.class_count()];
            for (&class, domain) in self.open.iter().zip(&domains) {
                chosen[class] = domain[domain.len() - 1 - number % domain.len()].clone();
                number /= domain.len();
            }
            let widest = leading.iter().map(|&class| bits(&chosen[class])).max();
            if widest.unwrap_or(self.widest_fixed) == width {
                match self.with_room(chosen) {
                    Some(chosen) => typings.extend(self.complete(chosen)),
                    None => lacks_room = true,
                }
            }
        }
        let stride = typings.len().div_ceil(MOST_TYPINGS).max(1);
        let is_sample = lacks_room
            || stride > 1
            || total > MOST_CANDIDATES
            || !(is_dense || leading.len() == 1);
        Level { typings: typings.into_iter().step_by(stride).collect(), is_sample }
    }

    /// For each node, how far from zero it can be if no roomy type wraps.
    fn magnitudes(&self, typing: &Typing) -> Vec<f64> {
        use lockstep_ir::BinaryOp::*;
        use lockstep_ir::Intrinsic::{Ctlz, Ctpop, Cttz};
        let mut all: Vec<f64> = Vec::new();
        for node in &self.rule.nodes {
            let (of, own_bits) =
                (|at: usize| all[node.operands[at]], typing.bits(self.types, node.ty));
            let greatest = || node.operands.iter().map(|&id| all[id]).fold(0.0, f64::max);
            let most = match &node.op {
                Op::Int(value) => {
                    num_traits::ToPrimitive::to_f64(value.magnitude()).unwrap_or(f64::INFINITY)
                }
                Op::Width(ty) => typing.bits(self.types, *ty).into(),
                Op::Intrinsic { which: Ctlz | Cttz | Ctpop, .. } => own_bits.into(),
                Op::Binary(Add | Sub | Or | Xor) => of(0) + of(1),
                Op::Binary(Mul) => of(0) * of(1),
                Op::Binary(Shl) => of(0) * of(1).exp2(),
                _ if node.operands.is_empty() => f64::INFINITY,
                _ => greatest(),
            };
            let is_roomy = self.roomy.contains(&self.types.class(node.ty));
            all.push(if is_roomy { most } else { most.min(f64::from(own_bits).exp2() - 1.0) });
        }
        all
    }

    /// Chooses the roomy types. `None` if a constant expression needs more room than there is.
    fn with_room(&self, mut chosen: Vec<Type>) -> Option<Vec<Type>> {
        let widest = chosen.iter().map(bits).fold(self.widest_fixed, u32::max);
        for &class in &self.roomy {
            let room = (2 * widest + 2).max(self.lowest[class]).max(2 * self.signed_bits[class]);
            chosen[class] = Type::Int(room);
        }
        // Products and shifts may need more.
        let magnitudes = self.magnitudes(&Typing { chosen: chosen.clone(), is_marginal: false });
        for (node, most) in self.rule.nodes.iter().zip(magnitudes) {
            let class = self.types.class(node.ty);
            if self.roomy.contains(&class) {
                // One bit is for the sign, and one for what rounding loses.
                let needed = most.is_finite().then(|| (most + 1.0).log2().ceil() as u32 + 2)?;
                chosen[class] = Type::Int(bits(&chosen[class]).max(needed));
            }
        }
        Some(chosen)
    }

    fn complete(&self, chosen: Vec<Type>) -> Option<Typing> {
        let is_marginal = self.open.iter().any(|&c| bits(&chosen[c]) < self.signed_bits[c]);
        let typing = Typing { chosen, is_marginal };
        let bits = |ty| typing.bits(self.types, ty);
        let size = |ty| u64::from(bits(ty)) * u64::from(self.types.lanes(ty).unwrap_or(1));
        let holds = |constraint: &Constraint| match *constraint {
            Constraint::Narrower(narrow, wide) => bits(narrow) < bits(wide),
            Constraint::SameSize(a, b) => size(a) == size(b),
            Constraint::AtLeast(ty, least) => bits(ty) >= least,
            Constraint::WholePairsOfBytes(ty) => bits(ty) % 16 == 0,
        };
        self.types.constraints.iter().all(holds).then_some(typing)
    }

    /// The first typing at or above `width` at which the rule makes its claim, or else the last one below.
    pub fn near(&self, width: u32) -> Option<Typing> {
        let (above, below): (Vec<u32>, Vec<u32>) = self.widths().iter().partition(|&&w| w >= width);
        let claimed = |width| self.at(width).typings.into_iter().find(|found| !found.is_marginal);
        above.into_iter().chain(below.into_iter().rev()).find_map(claimed)
    }
}
