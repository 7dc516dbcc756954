//! Sets the checker's memory: a stack like a native thread's, and the 2 GiB that a check may use.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "wasm32") {
        for binary in ["checker", "full"] {
            println!("cargo::rustc-link-arg-bin={binary}=-zstack-size={}", 8 << 20);
            println!("cargo::rustc-link-arg-bin={binary}=--max-memory={}", 2u64 << 30);
        }
    }
}
