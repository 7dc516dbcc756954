//! Block numbers, and the properties of the non-local blocks.

use std::cell::RefCell;
use std::collections::BTreeMap;

use lockstep_term::{Function, Op, Sort, Term, Terms};
use rustc_hash::FxHashMap;

use crate::value::{BASED_ON_BITS, Lane, Origin};

/// The tag of the pointers that are based on a parameter, unless there are too many parameters to tell apart.
pub fn based_on(position: usize) -> Option<u128> {
    Some(position as u128 + 1).filter(|&tag| is_tracked(tag))
}

/// The top two bits of a block number tell non-local blocks, the wildcard and locals apart.
pub const BLOCK_BITS: u32 = 16;

pub const NON_LOCAL_BITS: u32 = BLOCK_BITS - 2;

pub const NULL: u64 = 0;

pub const WILDCARD: u64 = 1 << NON_LOCAL_BITS;

/// The provenance of the bytes of a wildcard pointer, which tells them from those of an integer.
pub const STORED_WILDCARD: u64 = WILDCARD + 1;

pub const FIRST_LOCAL: u64 = 2 << NON_LOCAL_BITS;

/// The pointer came by a way that loses track of the parameter it is based on.
pub const BASED_ON_UNKNOWN: u128 = (1 << BASED_ON_BITS) - 1;

/// The tag below [`BASED_ON_UNKNOWN`] means the same. Two pointers that differ in this may differ in what they are based on.
pub fn is_tracked(tag: u128) -> bool {
    tag | 1 != BASED_ON_UNKNOWN
}

pub fn is_untracked(t: &Terms, tag: Term) -> Term {
    let high = |case| t.extract(case, BASED_ON_BITS - 1, 1);
    map_cases(t, tag, |case| t.eq(high(case), t.ones(BASED_ON_BITS - 1)))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockClass<'a> {
    Null,
    Wildcard,
    Global(&'a str),
    Outside,
    Local,
}

/// What the modules say about a global's block.
#[derive(Clone, Copy)]
pub struct Declared {
    pub size: u64,
    /// It is declared with no size, as `extern char a[]` is.
    pub may_be_larger: bool,
    /// It lies in an address space where null is a valid address.
    pub may_be_null: bool,
    pub align: u64,
    pub read_only: bool,
}

pub struct Blocks<'a> {
    t: &'a Terms,
    pub pointer_bits: u32,
    pub index_bits: u32,
    pub null_is_valid: bool,
    pub declared: RefCell<BTreeMap<u64, Declared>>,
    pub base: Function,
    pub size: Function,
    pub read_only: Function,
    pub on_heap: Function,
    pub dead: Function,
    pub owner: Function,
}

impl<'a> Blocks<'a> {
    pub fn new(t: &'a Terms, pointer_bits: u32, index_bits: u32, null_is_valid: bool) -> Self {
        let (block, address) = ([Sort::BitVec(BLOCK_BITS)], Sort::BitVec(pointer_bits));
        Blocks {
            t,
            pointer_bits,
            index_bits,
            null_is_valid,
            declared: RefCell::default(),
            base: t.function("block_base", &block, address),
            size: t.function("block_size", &block, address),
            read_only: t.function("block_is_read_only", &block, Sort::Bool),
            on_heap: t.function("block_is_on_heap", &block, Sort::Bool),
            dead: t.function("block_is_dead", &block, Sort::Bool),
            owner: t.function("block_at", &[address], Sort::BitVec(NON_LOCAL_BITS)),
        }
    }

    pub fn number(&self, number: u64) -> Term {
        self.t.bv(BLOCK_BITS, number.into())
    }

    /// A fresh variable for any non-local block.
    pub fn unknown(&self, name: &str) -> Term {
        self.t.zext(self.t.var(name, Sort::BitVec(NON_LOCAL_BITS)), BLOCK_BITS)
    }

    pub fn offset(&self, bytes: u64) -> Term {
        self.t.bv(self.pointer_bits, bytes.into())
    }

    /// Every block is smaller than this.
    pub fn size_limit(&self) -> u64 {
        1 << (self.index_bits - 1)
    }

    /// A pointer with null or wildcard provenance, whose offset is its address.
    pub fn pointer_without_base(&self, block: u64, address: Term) -> Lane {
        let based_on =
            self.t.bv(BASED_ON_BITS, if block == WILDCARD { BASED_ON_UNKNOWN } else { 0 });
        Lane::pointer(
            address,
            Term::FALSE,
            Origin { block: self.number(block), offset: address, based_on },
        )
    }

    /// What is known of a block whose number is a constant. A number that no block has on this side counts as null.
    fn known(&self, block: Term) -> Option<Declared> {
        match self.t.as_u64(block)? {
            NULL | WILDCARD.. => Some(Declared {
                size: 0,
                may_be_larger: false,
                may_be_null: true,
                align: 0,
                read_only: true,
            }),
            number => self.declared.borrow().get(&number).copied(),
        }
    }

    pub fn base(&self, block: Term) -> Term {
        match self.known(block) {
            Some(Declared { align: 0, .. }) => self.offset(0),
            known => aligned_down(
                self.t,
                self.t.apply(self.base, &[block]),
                known.map_or(1, |known| known.align),
            ),
        }
    }

    pub fn size(&self, block: Term) -> Term {
        let fixed = self.known(block).filter(|known| !known.may_be_larger);
        fixed.map_or_else(|| self.t.apply(self.size, &[block]), |known| self.offset(known.size))
    }

    pub fn is_read_only(&self, block: Term) -> Term {
        self.known(block).map_or_else(
            || self.t.apply(self.read_only, &[block]),
            |known| self.t.bool(known.read_only),
        )
    }

    pub fn is_on_heap(&self, block: Term) -> Term {
        self.known(block).map_or_else(|| self.t.apply(self.on_heap, &[block]), |_| Term::FALSE)
    }

    /// Whether it was freed before the function started.
    pub fn is_dead(&self, block: Term) -> Term {
        self.known(block).map_or_else(|| self.t.apply(self.dead, &[block]), |_| Term::FALSE)
    }

    /// The non-local block that holds an address.
    pub fn owner(&self, address: Term) -> Term {
        self.t.zext(self.t.apply(self.owner, &[address]), BLOCK_BITS)
    }
}

/// Whether two blocks are one. Comparing the classes apart lets most cases fold.
pub fn same(t: &Terms, a: Term, b: Term) -> Term {
    let class = |block| t.extract(block, BLOCK_BITS - 1, NON_LOCAL_BITS);
    if t.eq(class(a), class(b)) == Term::FALSE { Term::FALSE } else { t.eq(a, b) }
}

pub fn is(t: &Terms, block: Term, number: u64) -> Term {
    map_cases(t, block, |case| same(t, case, t.bv(BLOCK_BITS, number.into())))
}

pub fn is_local(t: &Terms, block: Term) -> Term {
    map_cases(t, block, |case| t.sign_bit(case))
}

/// The low bits that an alignment covers, which leave at least one over.
fn alignment_bits(t: &Terms, address: Term, align: u64) -> u32 {
    align.max(1).ilog2().min(t.width(address) - 1)
}

pub fn aligned_down(t: &Terms, address: Term, align: u64) -> Term {
    match alignment_bits(t, address, align) {
        0 => address,
        low => t.concat(t.extract(address, t.width(address) - 1, low), t.zero(low)),
    }
}

pub fn is_aligned(t: &Terms, address: Term, align: u64) -> Term {
    match alignment_bits(t, address, align) {
        _ if align.max(1).ilog2() >= t.width(address) => t.is_zero(address),
        0 => Term::TRUE,
        low => t.is_zero(t.trunc(address, low)),
    }
}

/// A number at this width, or the greatest one if it does not fit.
pub fn saturated(t: &Terms, number: Term, width: u32) -> Term {
    let narrow = t.zext(number, width);
    t.ite(t.eq(t.zext(narrow, t.width(number)), number), narrow, t.ones(width))
}

/// Whether `size` bytes from `start` hold the position.
pub fn covers(t: &Terms, start: Term, size: Term, position: Term) -> Term {
    t.ult(t.sub(position, start), size)
}

/// Whether two ranges, neither of them empty, share a byte.
pub fn overlap(t: &Terms, (a, a_size): (Term, Term), (b, b_size): (Term, Term)) -> Term {
    t.or(covers(t, a, a_size, b), covers(t, b, b_size, a))
}

/// Rebuilds a tree of `ite`s with each leaf changed.
pub fn map_cases(t: &Terms, root: Term, mut change: impl FnMut(Term) -> Term) -> Term {
    if t.op(root) != Op::Ite {
        return change(root);
    }
    let mut changed = FxHashMap::default();
    let mut pending = vec![root];
    while let Some(&term) = pending.last() {
        let result = match t.matches(term, Op::Ite) {
            _ if changed.contains_key(&term) => changed[&term],
            None => change(term),
            Some([condition, then, otherwise]) => {
                match (changed.get(&then), changed.get(&otherwise)) {
                    (Some(&then), Some(&otherwise)) => t.ite(condition, then, otherwise),
                    _ => {
                        pending.extend([then, otherwise]);
                        continue;
                    }
                }
            }
        };
        changed.insert(term, result);
        pending.pop();
    }
    changed[&root]
}

/// The leaves of a tree of `ite`s.
pub fn cases(t: &Terms, root: Term) -> Vec<Term> {
    let mut leaves = Vec::new();
    map_cases(t, root, |leaf| {
        leaves.push(leaf);
        Term::TRUE
    });
    leaves
}

/// The greatest leaf of a tree of `ite`s, if all are constants.
pub fn greatest_case(t: &Terms, root: Term) -> Option<u64> {
    cases(t, root).into_iter().try_fold(0, |greatest, case| Some(greatest.max(t.as_u64(case)?)))
}
