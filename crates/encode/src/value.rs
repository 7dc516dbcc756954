//! Symbolic values.

use lockstep_term::{Term, Terms};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct UseId(pub(crate) u32);

/// Cuts the bits of some lanes into lanes of another width. Each is poison if any lane that it overlaps is.
pub fn regroup(t: &Terms, lanes: &[Lane], width: u32, big_endian: bool) -> Vec<Lane> {
    let old = t.width(lanes[0].bits);
    let mut from_lowest = lanes.to_vec();
    if big_endian {
        from_lowest.reverse();
    }
    let cut = |low: u32| {
        let high = low + width - 1;
        let parts = (low / old..=high / old).rev().map(|lane| {
            let start = lane * old;
            t.extract(
                from_lowest[lane as usize].bits,
                high.min(start + old - 1) - start,
                low.max(start) - start,
            )
        });
        Lane::new(
            t.concat_all(parts),
            any_poison(t, &from_lowest[(low / old) as usize..=(high / old) as usize]),
        )
    };
    let mut result: Vec<Lane> =
        (0..old * lanes.len() as u32).step_by(width as usize).map(cut).collect();
    if big_endian {
        result.reverse();
    }
    result
}

/// One scalar of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lane {
    /// An integer, the pattern of a float, or the address of a pointer.
    pub bits: Term,
    pub poison: Term,
    pub origin: Option<Origin>,
    /// `bits`, but for which NaN it is. Arithmetic reads this, which keeps NaN choices out of the costly circuits.
    pub number: Term,
    /// `number`, but for the sign of a zero, which serves `nsz` arithmetic in the same way.
    pub loose_number: Term,
    /// Unless the lane is poison, `bits` extended with its sign to [`WIDE_BITS`]. It follows a counter that a proof has
    /// tied to a wider one through `nsw` arithmetic, so that the two sides' addresses are the same terms.
    pub wide: Option<Term>,
}

/// Where a pointer points. Its address is the block's base plus the offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    pub block: Term,
    pub offset: Term,
    /// One more than the position of the parameter that the pointer is based on, or 0.
    pub based_on: Term,
}

pub const BASED_ON_BITS: u32 = 8;

pub const WIDE_BITS: u32 = 64;

impl Lane {
    pub fn new(bits: Term, poison: Term) -> Lane {
        Lane { bits, poison, origin: None, number: bits, loose_number: bits, wide: None }
    }

    pub fn defined(bits: Term) -> Lane {
        Lane::new(bits, Term::FALSE)
    }

    pub fn pointer(address: Term, poison: Term, origin: Origin) -> Lane {
        Lane { origin: Some(origin), ..Lane::new(address, poison) }
    }

    /// The origin of a lane that the verifier has shown to be a pointer.
    pub fn place(self) -> Origin {
        self.origin.expect("a lane of pointer type has an origin")
    }

    pub fn poison_if(self, t: &Terms, condition: Term) -> Lane {
        Lane { poison: t.or(self.poison, condition), ..self }
    }

    pub fn select(t: &Terms, condition: Term, then: Lane, otherwise: Lane) -> Lane {
        // The bits of a poison lane do not matter, so the other's serve for both.
        let (first, second) = match (then.poison, otherwise.poison) {
            (Term::TRUE, _) => (otherwise, otherwise),
            (_, Term::TRUE) => (then, then),
            _ => (then, otherwise),
        };
        Lane {
            poison: t.ite(condition, then.poison, otherwise.poison),
            ..first.zip(second, |a, b| t.ite(condition, a, b))
        }
    }

    pub fn map(self, mut change: impl FnMut(Term) -> Term) -> Lane {
        self.zip(self, |term, _| change(term))
    }

    /// Changes the bits in a way that does not depend on which NaN or zero they are.
    pub fn map_bits(self, change: impl Fn(Term) -> Term) -> Lane {
        Lane {
            bits: change(self.bits),
            number: change(self.number),
            loose_number: change(self.loose_number),
            wide: None,
            ..self
        }
    }

    fn zip(self, other: Lane, mut join: impl FnMut(Term, Term) -> Term) -> Lane {
        let bits = join(self.bits, other.bits);
        let mut view = |a, b| if (a, b) == (self.bits, other.bits) { bits } else { join(a, b) };
        let (number, loose_number) =
            (view(self.number, other.number), view(self.loose_number, other.loose_number));
        let origin = self.origin.zip(other.origin).map(|(a, b)| Origin {
            block: join(a.block, b.block),
            offset: join(a.offset, b.offset),
            based_on: join(a.based_on, b.based_on),
        });
        let wide = self.wide.zip(other.wide).map(|(a, b)| join(a, b));
        Lane { bits, poison: join(self.poison, other.poison), origin, number, loose_number, wide }
    }

    /// The bits, extended with their sign.
    pub fn sign_extended(self, t: &Terms, width: u32) -> Term {
        self.wide.filter(|_| width == WIDE_BITS).unwrap_or_else(|| t.sext(self.bits, width))
    }

    /// The terms that make up what the lane holds.
    pub fn terms(self) -> impl Iterator<Item = Term> {
        [self.bits, self.poison]
            .into_iter()
            .chain(self.origin.into_iter().flat_map(|o| [o.block, o.offset]))
    }
}

/// Inputs that may be undef, one bit for each by its number.
pub type InputSet = u128;

/// The set that holds one input. Inputs past the last bit are in no set, which only costs speed.
pub fn input_set(input: u32) -> InputSet {
    InputSet::checked_shl(1, input).unwrap_or(0) & !IF_WHOLLY_UNDEF
}

/// In [`Value::varies_with`]: an input that is undef only in part may leave the value fixed.
pub const IF_WHOLLY_UNDEF: InputSet = 1 << 127;

/// The value of an argument, a constant or an instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Value {
    pub lanes: Vec<Lane>,
    /// The undef choices in the lanes. Each use of the value makes them anew.
    pub undefs: Vec<UseId>,
    /// If any of these inputs is undef, two uses can certainly differ.
    pub varies_with: InputSet,
}

impl Value {
    pub fn plain(lanes: Vec<Lane>) -> Value {
        Value { lanes, ..Value::default() }
    }

    pub fn scalar(lane: Lane) -> Value {
        Value::plain(vec![lane])
    }

    /// A result that inherits the undef choices of its operands.
    pub fn derived(lanes: Vec<Lane>, operands: &[Value]) -> Value {
        let undefs = operands.iter().flat_map(|operand| operand.undefs.iter().copied()).collect();
        Value { lanes, undefs, varies_with: 0 }
    }

    pub fn select(t: &Terms, condition: Term, then: &Value, otherwise: &Value) -> Value {
        if then == otherwise {
            return then.clone();
        }
        let lanes = then.lanes.iter().zip(&otherwise.lanes);
        let mut undefs = [&then.undefs[..], &otherwise.undefs[..]].concat();
        undefs.sort_unstable();
        undefs.dedup();
        Value {
            lanes: lanes.map(|(&a, &b)| Lane::select(t, condition, a, b)).collect(),
            undefs,
            varies_with: then.varies_with & otherwise.varies_with,
        }
    }
}

pub fn any_poison(t: &Terms, lanes: &[Lane]) -> Term {
    t.or_all(lanes.iter().map(|lane| lane.poison))
}
