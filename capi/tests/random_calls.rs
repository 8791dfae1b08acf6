//! Seeded sequences of C calls. This is one test, since each sequence has the library to itself.

mod calls;

#[test]
fn random_sequences_agree_with_the_model() {
    let cases = std::env::var("PROPTEST_CASES").map_or(1000, |cases| cases.parse().unwrap());
    for seed in 0..cases {
        let mut bytes = [0; 1500];
        fastrand::Rng::with_seed(seed).fill(&mut bytes);
        println!("seed {seed}");
        calls::run(&bytes);
    }
}
