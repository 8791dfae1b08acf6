#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| dtpack_oracle::fuzz::notation(bytes));
