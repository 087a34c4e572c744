#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| slop_mcp_guard::testing::fuzz::config(input));
