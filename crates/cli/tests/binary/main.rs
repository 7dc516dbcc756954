//! Drives the built binary as its users do. It needs z3, opt-22, llvm-as-22, llvm-dis-22 and clang-22 on PATH.
#![cfg(all(unix, feature = "mcp", feature = "verify-docs", feature = "web"))]

mod backends;
mod c;
mod c_contracts;
mod c_everyday;
mod c_examples;
mod c_headers;
mod chains;
mod ci;
mod docs;
#[cfg(target_os = "linux")]
mod limits;
mod links;
mod llvm_tests;
mod mcp;
mod mock;
mod passes;
mod pasted;
#[cfg(target_os = "linux")]
mod processes;
mod spellings;
mod support;
mod typescript;
mod verify;
