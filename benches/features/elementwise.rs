//! Transfers that look inside the elements: reductions and external32.

use std::hint::black_box;

use bytemuck::Pod;
use dtpack::{Datatype, Op, Primitive};
use dtpack_bench::Buffer;
use dtpack_bench::report::SUBJECT;

use crate::{Suite, layout};

pub fn sums(suite: &mut Suite) {
    for case in [
        "tiny/column",
        "applications/stencil_x",
        "strided/alternate_f64@16K",
        "strided/short_rows@256K",
        "strided/long_rows@256K",
        "lists/shuffled_f64@256K",
        "lists/f64_runs@256K",
        "nests/thick_halo@256K",
        "transposes/square_f64@256K",
        "strided/alternate_f64@24M",
    ] {
        let layout = layout(case);
        let ((typed, packed), items) = (layout.buffers(), layout.items().reduce(Op::Sum));
        let (mut typed, packed) = (typed.with_numbers::<f64>(), packed.with_numbers::<f64>());
        let mut expected = typed.to_vec();
        layout.sum_by_hand(&packed, &mut expected);
        items.unpack(&packed, &mut typed).unwrap();
        assert!(*typed == expected, "{case} has wrong sums");
        suite.time("sum of f64", case, SUBJECT, || items.unpack(&packed, &mut typed).unwrap());
        suite.time("sum of f64", case, "hand loop", || layout.sum_by_hand(&packed, &mut typed));
    }
}

pub fn other_reductions(suite: &mut Suite) {
    reduce_array(suite, "i32 max", Op::Max, i32::max);
    reduce_array(suite, "f32 min", Op::Min, |old: f32, new| if old < new { old } else { new });
    reduce_array(suite, "i16 product", Op::Prod, i16::wrapping_mul);
    reduce_array(suite, "i8 xor", Op::BitXor, |old: i8, new| old ^ new);
}

fn reduce_array<T: Primitive + Pod + From<i8>>(
    suite: &mut Suite,
    name: &str,
    op: Op,
    combine: impl Fn(T, T) -> T,
) {
    let by_hand = |packed: &[u8], typed: &mut [u8]| {
        for (old, &new) in bytemuck::cast_slice_mut(typed).iter_mut().zip(bytemuck::cast_slice(packed)) {
            *old = combine(*old, new);
        }
    };
    for (size, bytes) in [("64 bytes", 64), ("256 KiB", 256 << 10)] {
        let (case, element) = (format!("{size}/{name}"), Datatype::of::<T>());
        let items = element.items(bytes / size_of::<T>()).reduce(op);
        let [mut typed, packed, mut expected] =
            [0, 1, 0].map(|n| Buffer::noise(bytes, n).with_numbers::<T>());
        by_hand(&packed, &mut expected);
        items.unpack(&packed, &mut typed).unwrap();
        assert!(*typed == *expected, "{case} is wrong");
        suite.time("reduce an array", &case, SUBJECT, || items.unpack(&packed, &mut typed).unwrap());
        suite.time("reduce an array", &case, "hand loop", || by_hand(&packed, black_box(&mut typed)));
    }
}

pub fn external32(suite: &mut Suite) {
    // Each layout comes with the widths of the elements that repeat in its stream.
    for (case, widths) in [
        ("tiny/face", &[8][..]),
        ("applications/weather_halo", &[4]),
        ("strided/audio_channel@16K", &[2]),
        ("strided/three_of_four_f32@256K", &[4]),
        ("strided/long_rows@256K", &[8]),
        ("structs/padded@16K", &[2, 4, 1, 8]),
        ("structs/key_value@256K", &[4, 8]),
        ("lists/ascending_f32@256K", &[4]),
        ("lists/f64_runs@256K", &[8]),
        ("nests/thick_halo@256K", &[8]),
        ("transposes/square_f64@256K", &[8]),
        ("strided/alternate_f64@24M", &[8]),
    ] {
        let layout = layout(case);
        let ((mut typed, mut packed), native) = (layout.buffers(), layout.items());
        let portable = native.external32();
        let expected = layout.unpacked(&big_endian(&packed, widths), &typed);
        portable.unpack(&packed, &mut typed).unwrap();
        assert!(*typed == expected, "{case} unpacks wrong external32");
        assert!(portable.pack_to_vec(&typed).unwrap() == *packed, "{case} packs wrong external32");
        for (contestant, items) in [(SUBJECT, portable), ("native", native)] {
            suite.time("external32 pack", case, contestant, || items.pack(&typed, &mut packed).unwrap());
            suite.time("external32 unpack", case, contestant, || items.unpack(&packed, &mut typed).unwrap());
        }
    }
}

fn big_endian(stream: &[u8], widths: &[usize]) -> Vec<u8> {
    let mut stream = stream.to_vec();
    if cfg!(target_endian = "little") {
        for mut rest in stream.chunks_mut(widths.iter().sum()) {
            for &width in widths {
                rest.split_off_mut(..width).unwrap().reverse();
            }
        }
    }
    stream
}
