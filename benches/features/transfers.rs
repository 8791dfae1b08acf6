//! Other ways to move a layout's bytes.

use std::io;
use std::mem::MaybeUninit;

use dtpack::{Datatype, Items, Segment};
use dtpack_bench::report::SUBJECT;
use dtpack_bench::{Buffer, DEFAULT_SEED, Size, catalogue};

use crate::{PIECE, Suite, layout};

pub fn pack_in_pieces(items: Items, typed: &[u8], packed: &mut [u8]) {
    let mut packer = items.packer(typed).unwrap();
    for piece in packed.chunks_mut(PIECE) {
        packer.pack(piece).unwrap();
    }
}

pub fn pieces(suite: &mut Suite) {
    let large = ["strided/alternate_f64@24M", "structs/particle@24M", "lists/f64_runs@24M"];
    let chosen = catalogue().filter(|entry| {
        entry.family == "applications" || entry.size == Size::Medium || large.contains(&&*entry.name)
    });
    for entry in chosen {
        let (case, layout) = (&entry.name, entry.build(DEFAULT_SEED));
        let ((typed, mut packed), items) = (layout.buffers(), layout.items());
        pack_in_pieces(items, &typed, &mut packed);
        assert!(*packed == layout.packed(&typed), "{case} packs wrong pieces");
        suite.time("8 KiB pieces", case, SUBJECT, || pack_in_pieces(items, &typed, &mut packed));
        suite.time("8 KiB pieces", case, "pack whole", || items.pack(&typed, &mut packed).unwrap());
    }
}

/// Lists every segment, a window at a time, and shows `each` the windows.
pub fn list_segments(items: Items, mut each: impl FnMut(&[MaybeUninit<Segment>])) {
    let mut window = [MaybeUninit::uninit(); 1024];
    for first in (0..items.segment_count().unwrap()).step_by(window.len()) {
        let listed = items.fill_segments(first, 0, &mut window).unwrap();
        each(&window[..listed]);
    }
}

pub fn segments(suite: &mut Suite) {
    for case in [
        "tiny/face",
        "applications/weather_halo",
        "strided/alternate_f64@256K",
        "structs/particle@256K",
        "lists/f64_runs@256K",
        "nests/five_loops@256K",
        "lists/f64_runs@24M",
    ] {
        let layout = layout(case);
        let ((typed, mut packed), items) = (layout.buffers(), layout.items());
        let mut gathered = Vec::<u8>::new();
        list_segments(items, |window| {
            // SAFETY: `fill_segments` initialised the window.
            for segment in unsafe { window.assume_init_ref() } {
                gathered.extend(&typed[segment.offset as usize..][..segment.len]);
            }
        });
        assert!(gathered == layout.packed(&typed), "{case} has wrong segments");
        suite.time("list segments", case, SUBJECT, || list_segments(items, |w| _ = std::hint::black_box(w)));
        suite.time("list segments", case, "pack", || items.pack(&typed, &mut packed).unwrap());
    }
}

/// Layouts of `f64`, copied to themselves, and to and from a plain stride.
pub fn copies(suite: &mut Suite) {
    for case in [
        "tiny/face",
        "strided/alternate_f64@16K",
        "strided/long_rows@256K",
        "lists/f64_runs@256K",
        "nests/thick_halo@256K",
        "transposes/square_f64@16K",
        "transposes/square_f64@256K",
        "strided/long_rows@24M",
        "transposes/square_f64@24M",
    ] {
        let layout = layout(case);
        let stride = Datatype::vector(layout.size() / 8, 1, 2, &Datatype::of::<f64>()).unwrap();
        let shaped = (layout.items(), layout.buffers().0.len());
        let strided = (stride.items(1), stride.extent() as usize);
        copy(suite, "copy to the same layout", case, shaped, shaped);
        copy(suite, "copy to a stride", case, shaped, strided);
        copy(suite, "copy from a stride", case, strided, shaped);
    }
}

/// Each side comes with the length of its buffer.
fn copy(suite: &mut Suite, group: &str, case: &str, from: (Items, usize), to: (Items, usize)) {
    let (source, mut target) = (Buffer::noise(from.1, 0), Buffer::noise(to.1, 2));
    let (from, to) = (from.0, to.0);
    let mut stage = Buffer::noise(from.packed_size().unwrap(), 1);
    let mut staged = |target: &mut [u8]| {
        from.pack(&source, &mut stage).unwrap();
        to.unpack(&stage, target).unwrap();
    };
    let mut expected = Buffer::noise(target.len(), 2);
    staged(&mut expected);
    from.copy_to(&source, &to, &mut target).unwrap();
    assert!(*target == *expected, "{group} is wrong for {case}");
    suite.time(group, case, SUBJECT, || from.copy_to(&source, &to, &mut target).unwrap());
    suite.time(group, case, "pack, then unpack", || staged(&mut target));
}

pub fn io_adapters(suite: &mut Suite) {
    for case in ["tiny/face", "structs/particle@256K", "lists/f64_runs@256K", "strided/alternate_f64@24M"] {
        let layout = layout(case);
        let ((mut typed, mut packed), items) = (layout.buffers(), layout.items());
        let write = |packed: &[u8], typed: &mut [u8]| {
            io::copy(&mut &*packed, &mut items.unpacker(typed).unwrap()).unwrap()
        };
        let expected = layout.unpacked(&packed, &typed);
        write(&packed, &mut typed);
        assert!(*typed == expected, "{case} is written wrongly");
        suite.time("io copy from a slice", case, SUBJECT, || write(&packed, &mut typed));
        suite.time("io copy from a slice", case, "unpack", || items.unpack(&packed, &mut typed).unwrap());

        let mut file = Vec::with_capacity(layout.size());
        let read = |file: &mut Vec<u8>| {
            file.clear();
            io::copy(&mut items.packer(&typed).unwrap(), file).unwrap()
        };
        read(&mut file);
        assert!(file == *packed, "{case} is read wrongly");
        suite.time("io copy to a Vec", case, SUBJECT, || read(&mut file));
        suite.time("io copy to a Vec", case, "pack", || items.pack(&typed, &mut packed).unwrap());
    }
}

pub fn threads(suite: &mut Suite) {
    for case in [
        "tiny/face",
        "strided/alternate_f64@16K",
        "structs/particle@256K",
        "strided/alternate_f64@24M",
        "structs/particle@24M",
        "lists/shuffled_f64@24M",
        "nests/thick_halo@24M",
        "transposes/square_f64@24M",
    ] {
        let layout = layout(case);
        let ((mut typed, mut packed), serial) = (layout.buffers(), layout.items());
        let expected = layout.unpacked(&packed, &typed);
        serial.parallel().unpack(&packed, &mut typed).unwrap();
        assert!(*typed == expected, "{case} unpacks wrong bytes in parallel");
        assert!(
            serial.parallel().pack_to_vec(&typed).unwrap() == *packed,
            "{case} packs wrong bytes in parallel"
        );
        for (contestant, items) in [(SUBJECT, serial.parallel()), ("one thread", serial)] {
            suite.time("parallel pack", case, contestant, || items.pack(&typed, &mut packed).unwrap());
            suite.time("parallel unpack", case, contestant, || items.unpack(&packed, &mut typed).unwrap());
        }
    }
}
