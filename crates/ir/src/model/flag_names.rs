//! The boolean fields that are spelled in the IR as they are named here, for the parser and the printer to share.

use crate::{AllocKind, FastMath, Flags, FunctionAttributes, ValueAttributes};

macro_rules! flag_names {
    ($($owner:ident: $($field:ident)*;)*) => {$(
        impl $owner {
            /// The keywords of the boolean fields that are set.
            pub fn keywords(&self) -> impl Iterator<Item = &'static str> + use<> {
                [$((stringify!($field), self.$field)),*].into_iter().filter(|flag| flag.1).map(|flag| flag.0)
            }

            /// Sets the field with this keyword, and says whether there is one.
            pub(crate) fn set(&mut self, keyword: &str) -> bool {
                match keyword { $(stringify!($field) => self.$field = true,)* _ => return false }
                true
            }
        }
    )*};
}

flag_names! {
    Flags: inbounds nusw nuw nsw exact disjoint nneg samesign;
    FastMath: reassoc nnan ninf nsz arcp contract afn;
    AllocKind: alloc realloc free uninitialized zeroed aligned;
    ValueAttributes: noundef nonnull noalias returned writable dead_on_unwind dead_on_return nofree allocalign allocptr
        zeroext signext;
    FunctionAttributes: willreturn mustprogress nounwind noreturn nofree nosync norecurse nocallback speculatable convergent
        returns_twice builtin nobuiltin null_pointer_is_valid strictfp;
}

/// The words of `nofpclass` with their masks, unions first.
pub(crate) const FLOAT_CLASSES: [(&str, u16); 16] = [
    ("all", 0x3ff),
    ("nan", 0x3),
    ("inf", 0x204),
    ("norm", 0x108),
    ("sub", 0x90),
    ("zero", 0x60),
    ("snan", 0x1),
    ("qnan", 0x2),
    ("ninf", 0x4),
    ("nnorm", 0x8),
    ("nsub", 0x10),
    ("nzero", 0x20),
    ("pzero", 0x40),
    ("psub", 0x80),
    ("pnorm", 0x100),
    ("pinf", 0x200),
];
