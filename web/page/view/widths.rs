//! The strip of integer widths, which fills in as a rule or a scaled pair is found to hold at them.

use crate::check::Check;
use leptos::prelude::*;
use lockstep_check::Widths;

const WIDEST_IN_A_ROW: u32 = 64;
const WIDEST: u32 = 128;

pub fn strip(check: Check) -> AnyView {
    let found = Memo::new(move |_| {
        let so_far = check.widths_so_far.get().filter(|_| check.is_busy());
        so_far.map(|held| (held, Vec::new())).or_else(|| {
            let report = check.selection.get().filter(|_| check.is_current.get())?.report;
            Some((report.widths.clone()?, report.failing_widths.clone()))
        })
    });
    (move || found.get().map(|(held, failing)| cells(&held, &failing))).into_any()
}

fn cells(held: &Widths, failing: &[u32]) -> AnyView {
    let cell = |width: u32| {
        let (class, words) = match held {
            _ if failing.contains(&width) => ("fails", "fails"),
            Widths::Listed(held) if !held.contains(&width) => ("", "not checked"),
            _ => ("holds", "holds"),
        };
        let label = (width == 1 || width.is_multiple_of(8)).then(|| width.to_string());
        view! { <span class=class title=format!("i{width}: {words}") data-label=label></span> }
            .into_any()
    };
    let mut summary = format!("It holds {}", held.phrase());
    if !failing.is_empty() {
        summary += &format!(", but fails {}", Widths::Listed(failing.to_vec()).phrase());
    }
    let cells: Vec<_> = (1..=WIDEST_IN_A_ROW).chain([WIDEST]).map(cell).collect();
    view! { <div class="widths" role="img" aria-label=summary>{cells}</div> }.into_any()
}
