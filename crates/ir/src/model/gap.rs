//! What a tolerant reading of a text passed over.

use crate::{Span, Symbol};

/// A place where a module is less than, or more than, its text says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    pub kind: GapKind,
    /// The function or global that it concerns.
    pub symbol: Symbol,
    /// The word or name that is the cause.
    pub span: Span,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GapKind {
    /// The item holds something that is misspelt or of a newer LLVM.
    Unknown,
    /// The item needs a global, a type or metadata that the excerpt lacks.
    Undefined,
    /// The symbol is called without a declaration, and was given one with no attributes.
    UndeclaredCallee,
    /// The excerpt does not define the node of this attachment, so the item was read without it.
    DroppedAttachment,
    /// The function names an attribute group that its CHECK lines or its dump do not show.
    DroppedGroup,
    /// It accesses a global with more alignment than the text, which may be out of date there, gives it.
    StaleAlignment,
    /// It may depend on the data layout or on a declaration, and no dump shows the module.
    UnshownModule,
    /// The CHECK lines of the function do not spell all of it out.
    IncompleteChecks,
    /// The CHECK lines of the function hold under a data layout that the test does not state.
    UnknownLayout,
    /// The last dump of the function shows only a loop of it.
    PartlyDumped,
}

impl GapKind {
    /// Whether the module holds only a stand-in for the item, about which nothing may be concluded.
    pub fn leaves_item_unread(self) -> bool {
        matches!(
            self,
            Self::Unknown
                | Self::Undefined
                | Self::IncompleteChecks
                | Self::UnknownLayout
                | Self::PartlyDumped
        )
    }
}
