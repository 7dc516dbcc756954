//! Rewrite rules with symbolic constants and open types, as ordinary IR at each typing.
//!
//! ```
//! use lockstep_rules::{Form, Typings, read};
//!
//! let entries = read("%r = sub %x, C\n=>\n%r = add %x, -C").unwrap();
//! let rule = entries[0].rule.as_ref().unwrap();
//! let typing = Typings::new(rule).near(8).unwrap();
//! assert!(rule.lower(&typing, Form::Assumed)[0].readable().contains("%r = sub i8 %x, %C"));
//! ```

mod lift;
mod lower;
mod prove;
mod read;
mod rule;
mod scale;
mod suggest;
mod suggestion;
mod tokens;
mod types;
mod typing;

pub use lift::{Purpose, lift};
pub use lower::{Form, Lowered};
pub use prove::Goal;
pub use read::{Entry, Unsupported, read, read_lines};
pub use rule::Rule;
pub use scale::{Scaling, Side, Texts, Unscalable};
pub use suggest::{Failure, Judge, Judgement, Question, Replay, Subject};
pub use suggestion::{Suggestion, SuggestionKind};
pub use typing::{Level, Typing, Typings, usual_widths};
