//! Typed handles into the vectors of a module or a function, and positions in the text.

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            /// The handle of the item at this position.
            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            /// The position in the vector that owns the item.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// A block of one function.
    BlockId,
    /// An instruction of one function, and its result. Ids follow the order of the text.
    InstructionId,
    /// A defined or declared function of one module.
    FunctionId,
    /// A global variable of one module.
    GlobalId,
    /// An `alias` or `ifunc` of one module.
    AliasId,
    /// A metadata node of one module. Not the number that the text gives it.
    MetadataId,
    /// A loop of one function.
    LoopId,
}

/// Byte offsets into the text that was parsed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The offsets as a range for slicing.
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}
