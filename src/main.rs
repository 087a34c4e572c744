//! The program. Its code is in the library, where the tests and the benchmark can reach it.

fn main() {
    std::process::exit(slop_mcp_guard::run(std::env::args_os().skip(1).collect()))
}
