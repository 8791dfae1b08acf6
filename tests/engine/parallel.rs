//! Transfers split across threads give what one thread gives, which the other tests hold against the oracle.

use dtpack::{Datatype, Items, Op};

/// Each packs 3 MB or so from a buffer of `BUFFER` numbers.
const LAYOUTS: [(&str, usize); 6] = [
    ("vector(800001,1,2,i32)", 1),
    ("resized(0,16,struct([1,1,1],[8,0,14],[i32,i64,i16]))", 230_003),
    ("resized(0,4,vector(901,1,907,u32))", 903),
    ("contig(800001,i32)", 1),
    // In these two the order of writes matters.
    ("hvector(200001,4,4,i32)", 1),
    ("resized(0,0,contig(1000,i32))", 801),
];
const BUFFER: usize = 1 << 20;

fn agree(serial: Items, offset: usize) {
    let mut random = fastrand::Rng::with_seed(5);
    let typed: Vec<u64> = std::iter::repeat_with(|| random.u64(..)).take(BUFFER).collect();
    let mut stream = vec![0; serial.packed_size().unwrap() - offset];
    random.fill(&mut stream);
    let outcome = |items: Items| {
        let (mut packed, mut unpacked) = (stream.clone(), typed.clone());
        assert_eq!(items.pack_at(&typed, offset, &mut packed), Ok(stream.len()));
        assert_eq!(items.unpack_at(&stream, offset, &mut unpacked), Ok(stream.len()));
        (packed, unpacked)
    };
    assert!(outcome(serial.parallel()) == outcome(serial), "{serial:?}");
}

#[test]
fn shares_of_a_copy_add_up_to_the_whole() {
    let source = Vec::from_iter(0..2_000_000u32);
    let from: Datatype = "vector(800000,1,2,u32)".parse().unwrap();
    // In the last one the order of writes matters.
    for text in ["vector(800000,1,2,u32)", "vector(200000,4,5,u32)", "hvector(200000,4,4,u32)"] {
        let to: Datatype = text.parse().unwrap();
        let mut expected = vec![0u32; source.len()];
        to.unpack(&from.pack_to_vec(&source).unwrap(), &mut expected).unwrap();
        for (from, to) in [(from.items(1).parallel(), to.items(1)), (from.items(1), to.items(1).parallel())] {
            let mut target = vec![0u32; source.len()];
            assert_eq!(from.copy_to(&source, &to, &mut target), Ok(3_200_000));
            assert!(target == expected, "{text}");
        }
    }
}

#[test]
fn shares_add_up_to_the_whole() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    for (text, count) in LAYOUTS {
        let datatype: Datatype = text.parse().unwrap();
        let items = datatype.items(count);
        pool.install(|| {
            agree(items, 0);
            agree(items, 1001);
            agree(items.reduce(Op::Sum), 28);
            agree(items.external32(), 0);
        });
    }
}
