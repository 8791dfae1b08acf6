//! Pack and unpack, through each way in.

use std::io::{Read, Write};
use std::mem::MaybeUninit;
use std::ptr;

use dtpack::{Datatype, Error};

use super::memory::{Memory, same_stream};
use super::scene::Scene;
use crate::{Case, Edge, Typemap};

/// Whole transfers move the right bytes and no others.
pub fn whole(case: &Case) {
    Scene::play(case, Memory::for_slices, |scene, items| {
        assert_eq!(items.packed_size(), Ok(scene.packed.len()));
        let packs_first = scene.rng.bool();
        for packs in [packs_first, !packs_first] {
            if packs {
                scene.pack(scene.all(), |typed, out| items.pack(&typed.bytes, out).unwrap());
            } else {
                scene.unpack(scene.all(), |stream, typed| {
                    items.unpack(stream, &mut typed.bytes).map(|()| stream.len()).unwrap()
                });
                scene.expect_unpacked("at once");
            }
        }
        same_stream(&items.pack_to_vec(&scene.typed.bytes).unwrap(), &scene.packed, &scene.label);

        let mut roomy = vec![MaybeUninit::new(0xa5); scene.packed.len() + 64];
        same_stream(items.pack_uninit(&scene.typed.bytes, &mut roomy).unwrap(), &scene.packed, &scene.label);
        // SAFETY: every byte was initialised above.
        let untouched = |byte: &MaybeUninit<u8>| unsafe { byte.assume_init() } == 0xa5;
        assert!(roomy[scene.packed.len()..].iter().all(untouched), "{}: wrote past the end", scene.label);
    });
}

/// A shorter form of [`whole`] and [`pieces`], for many megabytes: all but the ends of the stream are one piece.
pub fn large(case: &Case) {
    Scene::play_at(&[Edge::End], case, Memory::for_slices, |scene, items| {
        let size = scene.packed.len();
        scene.pack(scene.all(), |typed, out| items.pack(&typed.bytes, out).unwrap());
        let cuts = [0, size / 50 + 1, size - 3, size];
        for piece in cuts.windows(2).map(|pair| pair[0]..pair[1]) {
            let start = piece.start;
            scene.pack(piece, |typed, out| items.pack_at(&typed.bytes, start, out).unwrap());
        }
        for piece in cuts.windows(2).map(|pair| pair[0]..pair[1]) {
            let start = piece.start;
            scene.unpack(piece, |stream, typed| items.unpack_at(stream, start, &mut typed.bytes).unwrap());
        }
        scene.expect_unpacked("a large type");
    });
}

/// A transfer can stop and start at any byte, and a piece touches only its own bytes.
pub fn pieces(case: &Case) {
    Scene::play(case, Memory::for_slices, |scene, items| {
        let mut pieces = scene.pieces();
        if scene.rng.bool() {
            // So that either direction can be the type's first use.
            let start = scene.rng.usize(..=scene.packed.len());
            let rest = start..scene.packed.len();
            scene.pack(rest, |typed, out| items.pack_at(&typed.bytes, start, out).unwrap());
        }
        for piece in pieces.clone() {
            let start = piece.start;
            scene.unpack(piece, |stream, typed| items.unpack_at(stream, start, &mut typed.bytes).unwrap());
        }
        scene.expect_unpacked("in pieces");

        scene.rng.shuffle(&mut pieces);
        for piece in pieces.clone() {
            let start = piece.start;
            scene.pack(piece, |typed, out| items.pack_at(&typed.bytes, start, out).unwrap());
        }

        let Some(piece) = pieces.pop() else { return };
        let (start, part) = (piece.start, &scene.incoming[piece.clone()]);
        let expected = scene.typed.after(|bytes, origin| scene.map.unpack(part, start, bytes, origin));
        scene
            .unpack(piece.clone(), |stream, typed| items.unpack_at(stream, start, &mut typed.bytes).unwrap());
        scene.typed.expect(&expected, &format!("{}: unpacking only {piece:?}", scene.label));
    });
}

/// With `whole_elements`, a piece ends at the last boundary that fits, and cannot start between two.
pub fn whole_elements(case: &Case) {
    let boundaries = case.typemap().boundaries();
    let round_down = |offset| boundaries[boundaries.partition_point(|&boundary| boundary <= offset) - 1];
    Scene::play(case, Memory::for_slices, |scene, items| {
        let (items, pieces) = (items.whole_elements(), scene.pieces());
        for piece in &pieces {
            let (start, end) = (round_down(piece.start), round_down(piece.end));
            let mut out = vec![0; piece.end - start];
            let moved = items.pack_at(&scene.typed.bytes, start, &mut out).unwrap();
            same_stream(&out[..moved], &scene.packed[start..end], &scene.label);
            assert!(out[moved..].iter().all(|&byte| byte == 0), "packed a part of the element at {end}");
            if start < piece.start {
                let refusal = items.pack_at(&scene.typed.bytes, piece.start, &mut out);
                assert_eq!(refusal, Err(Error::InsideElement { offset: piece.start, start }));
            }
        }
        for piece in pieces {
            let (start, end) = (round_down(piece.start), round_down(piece.end));
            let offered = &scene.incoming[start..piece.end];
            assert_eq!(items.unpack_at(offered, start, &mut scene.typed.bytes), Ok(end - start));
        }
        scene.expect_unpacked("by whole elements");
    });
}

/// Cursors resume where they stopped, through their own methods and through `Read` and `Write`.
pub fn cursors(case: &Case) {
    Scene::play(case, Memory::for_slices, |scene, items| {
        let (pieces, size) = (scene.pieces(), scene.packed.len());
        let mut packer = items.packer(&scene.typed.bytes[..]).unwrap();
        for piece in &pieces {
            assert_eq!((packer.position(), packer.remaining()), (piece.start, size - piece.start));
            let mut out = vec![0; piece.len() + if piece.end == size { 9 } else { 0 }];
            let moved = match scene.rng.bool() {
                true => packer.pack(&mut out).unwrap(),
                false => packer.read(&mut out).unwrap(),
            };
            same_stream(&out[..moved], &scene.packed[piece.clone()], &scene.label);
        }
        assert_eq!((packer.read(&mut [0; 8]).unwrap(), packer.remaining()), (0, 0));

        let mut unpacker = items.unpacker(&mut scene.typed.bytes[..]).unwrap();
        for piece in pieces {
            assert_eq!((unpacker.position(), unpacker.remaining()), (piece.start, size - piece.start));
            let part = &scene.incoming[piece];
            match scene.rng.bool() {
                true => assert_eq!(unpacker.unpack(part), Ok(part.len())),
                false => unpacker.write_all(part).unwrap(),
            }
        }
        assert!(unpacker.write_all(&[0]).is_err(), "took more than the type holds");
        scene.expect_unpacked("through a cursor");
    });
}

/// The raw API touches no page without data, and takes displacements as addresses when the base is null.
pub fn raw(case: &Case) {
    let tight = |map: &Typemap, edge, rng: &mut _| Memory::new(map, map.span(), edge, rng);
    Scene::play(case, tight, |scene, _| {
        let address = scene.typed.with_base(|base| base.addr());
        let null = scene.rng.bool();
        let absolute = Datatype::hindexed_block(case.count, &[address as isize], &case.datatype()).unwrap();
        let datatype = scene.variant.of(&if null { absolute } else { case.datatype() });
        let items = datatype.items(if null { 1 } else { case.count }).allow_misaligned();
        let base = |base| if null { ptr::null_mut() } else { base };

        let cut = scene.rng.usize(..=scene.packed.len());
        for pieces in [vec![scene.all()], vec![0..cut, cut..scene.packed.len()]] {
            for piece in pieces.clone() {
                let (start, len) = (piece.start, piece.len());
                // SAFETY: the memory holds all the data, and `out` has `len` bytes.
                let pack =
                    |at, out: &mut [u8]| unsafe { items.pack_raw(base(at), start, out.as_mut_ptr(), len) };
                scene.pack(piece, |typed, out| typed.with_base(|at| pack(at, out)).unwrap());
            }
            for piece in pieces {
                let (start, len) = (piece.start, piece.len());
                // SAFETY: the memory holds all the data, and `part` has `len` bytes.
                let unpack =
                    |at, part: &[u8]| unsafe { items.unpack_raw(part.as_ptr(), len, base(at), start) };
                scene.unpack(piece, |part, typed| typed.with_base(|at| unpack(at, part)).unwrap());
            }
            scene.expect_unpacked(if null { "from a null base" } else { "through pointers" });
        }
    });
}
