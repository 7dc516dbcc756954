//! Tells a client how a call is getting on.

use rmcp::model::{ProgressNotificationParam, ProgressToken};
use rmcp::{Peer, RoleServer};
use std::time::Duration;
use tokio::sync::mpsc::UnboundedReceiver;

/// Clients give up on a call that is silent for long, as one that waits for its turn would be.
const LONGEST_SILENCE: Duration = Duration::from_secs(2);

pub enum Event {
    /// This many more functions will be checked.
    Planned(usize),
    /// With the function's name and headline.
    Finished(String),
}

/// Ends when the call does. The count is of functions, and creeps up between two, since it must always grow.
pub async fn report(
    mut events: UnboundedReceiver<Event>,
    peer: &Peer<RoleServer>,
    token: ProgressToken,
) {
    let (mut total, mut done, mut since_last) = (0, 0, 0.0);
    loop {
        let message = match tokio::time::timeout(LONGEST_SILENCE, events.recv()).await {
            Ok(None) => return,
            Ok(Some(Event::Finished(message))) => {
                (done, since_last) = (done + 1, 0.0);
                message
            }
            event => {
                if let Ok(Some(Event::Planned(more))) = event {
                    total += more;
                }
                since_last += 1.0;
                format!("Functions checked: {done}")
            }
        };
        let progress = done as f64 + since_last / (since_last + 100.0);
        let mut notice =
            ProgressNotificationParam::new(token.clone(), progress).with_message(message);
        notice.total = Some(total as f64).filter(|&total| total >= progress);
        // A client that has gone cancels the call.
        let _ = peer.notify_progress(notice).await;
    }
}
