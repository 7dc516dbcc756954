//! Set-up, build and test chores.

fn main() {}
