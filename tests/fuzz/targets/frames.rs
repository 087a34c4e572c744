#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| slop_mcp_guard::testing::fuzz::frames(input));
