//! Making types, sending them and asking about them.

use std::hint::black_box;

use dtpack::{Datatype, Distribution, Order, Result};
use dtpack_bench::Buffer;
use dtpack_bench::report::SUBJECT;

use crate::{Suite, layout};

const DESCRIPTIONS: [(&str, &str); 3] = [
    ("a struct of 4 fields", "tiny/record"),
    ("a struct of 2,000 patches", "nests/patches@256K"),
    ("a list of 30,000 places", "lists/shuffled_f64@256K"),
];

/// The other way to send a type is as text.
pub fn flattening(suite: &mut Suite) {
    for (case, name) in DESCRIPTIONS {
        let datatype = layout(name).datatype;
        let (flat, text) = (datatype.flatten(), datatype.to_string());
        assert!(Datatype::unflatten(&flat).unwrap().to_string() == text, "{case} changes when flattened");
        suite.time("flatten", case, SUBJECT, || datatype.flatten());
        suite.time("flatten", case, "print", || datatype.to_string());
        suite.time("unflatten", case, SUBJECT, || Datatype::unflatten(&flat).unwrap());
        suite.time("unflatten", case, "parse", || text.parse::<Datatype>().unwrap());
    }
}

/// Each question is held against the transfer that it would accompany.
pub fn introspection(suite: &mut Suite) {
    for (case, name) in DESCRIPTIONS {
        let layout = layout(name);
        let ((typed, mut packed), datatype) = (layout.buffers(), || black_box(&layout.datatype));
        let signature = datatype().signature(1).unwrap();
        let all_but_one = datatype().size() - 8;
        assert!(
            datatype().can_receive(1, signature) && !Datatype::of::<u8>().can_receive(1 << 20, signature)
        );
        assert_eq!(datatype().elements_in(all_but_one), Some(signature.elements() - 1));
        let rebuilt = datatype().dialect().build(datatype().constructor()).unwrap();
        assert_eq!(rebuilt.signature(1).unwrap(), signature);

        suite.time("constructor", case, SUBJECT, || datatype().constructor());
        suite.time("elements_in", case, SUBJECT, || datatype().elements_in(all_but_one));
        suite.time("signature and match", case, SUBJECT, || {
            datatype().can_receive(1, datatype().signature(1).unwrap())
        });
        for group in ["constructor", "elements_in", "signature and match"] {
            suite.time(group, case, "pack", || layout.items().pack(&typed, &mut packed).unwrap());
        }
    }
}

/// Rank 0's share of a square matrix, dealt in blocks of 4 by 4 over 2 by 2 ranks, with ragged edges.
pub fn darray(suite: &mut Suite) {
    for side in [18, 362, 3466] {
        let cyclic = [Distribution::Cyclic(Some(4)); 2];
        let share =
            Datatype::darray(Order::C, &[side; 2], &cyclic, &[2, 2], 0, &Datatype::of::<f64>()).unwrap();
        let matrix = Buffer::noise(8 * side * side, 0);
        let by_hand = |packed: &mut Vec<[u8; 8]>| {
            packed.clear();
            for row in matrix.as_chunks().0.chunks(8 * side).flat_map(|band| band.chunks(side).take(4)) {
                let (pairs, edge) = row.as_chunks::<8>();
                for pair in pairs {
                    packed.extend_from_slice(&pair[..4]);
                }
                packed.extend_from_slice(&edge[..edge.len().min(4)]);
            }
        };
        let (case, mut packed) = (format!("side {side}"), Vec::new());
        by_hand(&mut packed);
        assert!(share.pack_to_vec(&matrix).unwrap() == packed.as_flattened(), "darray of {case} is wrong");
        suite.time("darray pack", &case, SUBJECT, || share.pack(&matrix, packed.as_flattened_mut()).unwrap());
        suite.time("darray pack", &case, "hand loop", || by_hand(black_box(&mut packed)));
    }
}

pub fn single_use(suite: &mut Suite) {
    let number = Datatype::of::<f64>();
    for side in [8, 180] {
        let count = side * side;
        let places: Vec<_> = (0..count).map(|i| i * 7919 % (2 * count - 1)).collect();
        once(suite, &format!("vector of {count}"), || Datatype::vector(count, 1, 2, &number));
        once(suite, &format!("subarray of {count}"), || {
            Datatype::subarray(Order::C, &[side + 2, side + 2, 3], &[side, side, 1], &[1; 3], &number)
        });
        once(suite, &format!("list of {count}"), || Datatype::indexed_block(1, &places, &number));
        once(suite, &format!("darray of {count}"), || {
            Datatype::darray(
                Order::C,
                &[2 * side; 2],
                &[Distribution::Cyclic(Some(3)); 2],
                &[2, 2],
                0,
                &number,
            )
        });
    }
}

fn once(suite: &mut Suite, case: &str, create: impl Fn() -> Result<Datatype>) {
    let kept = create().unwrap();
    let typed = Buffer::noise((kept.true_lb() + kept.true_extent()) as usize, 0);
    let mut packed = kept.pack_to_vec(&typed).unwrap();
    assert!(kept.pack_to_vec(&typed).unwrap() == packed, "{case} packs differently when used again");
    suite
        .time("create and pack once", case, SUBJECT, || create().unwrap().pack(&typed, &mut packed).unwrap());
    suite.time("create and pack once", case, "pack again", || kept.pack(&typed, &mut packed).unwrap());
}
