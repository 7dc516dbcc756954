//! The Lockstep page.

fn main() {}
