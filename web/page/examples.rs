//! The files of web/examples.

use crate::document::Document;
use lockstep_check::Verdict;
use serde::Deserialize;
use std::sync::LazyLock;

#[derive(Deserialize)]
pub struct Example {
    pub id: String,
    pub group: String,
    pub teaches: String,
    title: String,
    expect: Verdict,
    flags: String,
    source: String,
    target: String,
}

pub static EXAMPLES: LazyLock<Vec<Example>> = LazyLock::new(|| {
    serde_json::from_str(&crate::host::examples()).expect("web/bundle writes the examples")
});

pub fn find(id: &str) -> Option<&'static Example> {
    EXAMPLES.iter().find(|example| example.id == id)
}

impl Example {
    /// The names of unequal pairs end in `!`.
    pub fn name(&self) -> String {
        format!("{}{}", self.title, if self.expect == Verdict::Incorrect { "!" } else { "" })
    }

    pub fn document(&self) -> Document {
        let options = lockstep_remote::flags::parse(&self.flags).options;
        Document {
            source: self.source.clone(),
            target: self.target.clone(),
            options,
            ..Document::default()
        }
    }
}
