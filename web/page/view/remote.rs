//! The offers to ask Alive2, which say plainly where the code goes.

use super::controls::{button, code, nothing, paragraph};
use super::verdict::remote_answer;
use crate::remote::{Asking, Remote, may_help};
use leptos::prelude::*;
use leptos::task::spawn_local;

pub fn offer(remote: Remote) -> AnyView {
    let check = remote.workbench.check;
    let content = move || {
        let selection = check.selection.get().filter(|it| may_help(&it.request, &it.report))?;
        let results = check.results.get()?;
        let row = results.rows.get(selection.index)?.clone();
        let asking = row.asking.clone();
        let ask = move || spawn_local(remote.ask_about(results.clone(), row.clone()));
        let ask_once = button("primary", "Ask Alive2", ask.clone());
        let always = button("", "Always ask", move || {
            remote.workbench.settings.write().always_ask = true;
            ask();
        });
        let buttons = vec![
            ask_once,
            if remote.workbench.settings.read().always_ask { nothing() } else { always },
        ];
        Some(frame(remote, "Alive2 may be able to decide this.".into_any(), asking, buttons))
    };
    content.into_any()
}

pub fn passes_offer(remote: Remote) -> AnyView {
    let content = move || {
        let offer = remote
            .passes
            .get()
            .filter(|offer| offer.request == remote.workbench.check.request.get())?;
        if let Some(answer) = &offer.answer {
            return Some(view! { <div class="offer">{remote_answer(answer)}</div> }.into_any());
        }
        let lead = view! { "This link has one function, to be optimised with "{code(&offer.passes)}". Alive2 can run the passes and check the result." };
        let asking = offer.asking.clone();
        let run = button("primary", "Run the passes on Alive2", move || {
            spawn_local(remote.run_passes(offer.clone()))
        });
        Some(frame(remote, lead.into_any(), asking, vec![run]))
    };
    content.into_any()
}

fn frame(
    remote: Remote,
    lead: AnyView,
    asking: ArcRwSignal<Asking>,
    buttons: Vec<AnyView>,
) -> AnyView {
    let server = remote.workbench.settings.read().server().to_string();
    let failure = match asking.get() {
        Asking::Yes(_) => {
            let cancel = button("", "Cancel", move || asking.set(Asking::Cancelled));
            let text = paragraph("", format!("Asking {server}…"));
            return view! { <div class="offer"><div class="group">{text}{cancel}</div></div> }
                .into_any();
        }
        Asking::Failed(why) => Some(view! { <p class="why" role="alert">{why}</p> }),
        Asking::No | Asking::Cancelled => None,
    };
    view! {
        <div class="offer">
            <p>{lead}" "<strong>"Your code goes to a public server: "</strong>{code(server)}</p>
            {failure}
            <div class="group">{buttons}</div>
        </div>
    }
    .into_any()
}
