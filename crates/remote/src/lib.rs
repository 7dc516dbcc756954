//! Compiler Explorer requests and alive-tv's output.
