#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| slop_mcp_guard::fuzz::parameters(input));
