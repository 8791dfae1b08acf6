//! What must not compile, and the reasons given. The messages are the same for every target.
#![cfg(all(target_arch = "x86_64", not(miri)))]

#[test]
fn unsound_records_are_refused_with_a_reason() {
    trybuild::TestCases::new().compile_fail("tests/refused/*.rs");
}
