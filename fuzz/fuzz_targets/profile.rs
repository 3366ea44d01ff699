#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| dunnart_fuzz::profile(bytes));
