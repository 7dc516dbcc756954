//! The lockstep command line and MCP server.

fn main() {}
