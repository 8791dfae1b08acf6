//! Sequences of C calls, chosen by bytes, that mix live, stale and invented handles.
//!
//! A model knows which handles are live. A call with any other must fail, and a live type must keep its
//! bounds, pack what its segment list says, and survive flattening.

#![allow(clippy::undocumented_unsafe_blocks, reason = "the one argument is in `run`")]

use std::mem::MaybeUninit;
use std::ptr::{self, null_mut};

use yaksa::*;

/// The typed buffer reaches this far to either side of its base.
const REACH: isize = 2048;
const NO_INFO: Info = Info(null_mut());
const PREDEFINED: u64 = 72;

/// Runs the calls that `bytes` describe. The library must not be in use, and is left finalized.
pub fn run(bytes: &[u8]) {
    let mut session = Session { bytes: bytes.iter(), users: 0, types: Vec::new(), infos: Vec::new() };
    // SAFETY: every pointer that the session passes is null or as large as the call needs.
    unsafe {
        session.init(NO_INFO);
        while session.bytes.len() > 0 {
            session.step();
        }
        while session.users > 0 {
            session.finalize();
        }
        for (info, live) in session.infos {
            assert_eq!(yaksa_info_free(info) == 0, live);
        }
    }
}

/// Size, lb, extent, true lb and true extent.
type Bounds = (usize, isize, isize, isize, isize);

struct Session<'b> {
    bytes: std::slice::Iter<'b, u8>,
    users: usize,
    /// Every handle that was ever made, with its bounds while it lives.
    types: Vec<(Type, Option<Bounds>)>,
    /// Likewise, with whether it lives.
    infos: Vec<(Info, bool)>,
}

/// What a call wrote through its result pointer, if it succeeded.
unsafe fn result_of<T>(call: impl FnOnce(Out<T>) -> i32) -> Option<T> {
    let mut result = MaybeUninit::uninit();
    let code = call(unsafe { Out::new(result.as_mut_ptr()) });
    let message = unsafe { std::ffi::CStr::from_ptr(dtpack_last_error()) }.to_string_lossy();
    assert!((0..4).contains(&code) && !message.contains("bug in dtpack"), "{code}: {message}");
    (code == 0).then(|| unsafe { result.assume_init() })
}

unsafe fn bounds(datatype: Type) -> Option<Bounds> {
    let (mut lb, mut true_lb) = (0, 0);
    unsafe {
        let size = result_of(|out| yaksa_type_get_size(datatype, out))?;
        let extent = result_of(|out| yaksa_type_get_extent(datatype, Out::new(&mut lb), out))?;
        let true_extent = result_of(|out| yaksa_type_get_true_extent(datatype, Out::new(&mut true_lb), out))?;
        Some((size, lb, extent, true_lb, true_extent))
    }
}

impl Session<'_> {
    fn byte(&mut self) -> usize {
        self.bytes.next().map_or(0, |&byte| byte.into())
    }

    /// Mostly small and positive, sometimes negative, rarely extreme.
    fn number(&mut self) -> isize {
        match self.byte() as isize {
            byte @ 0..200 => byte % 5,
            byte @ 200..250 => byte - 210,
            byte => [isize::MAX, isize::MIN, isize::MAX / 2, isize::MAX / 8, 1 << 16, 1 << 30]
                [byte as usize - 250],
        }
    }

    /// A handle, and whether it is live.
    fn datatype(&mut self) -> (Type, bool) {
        let (kind, choice) = (self.byte(), self.byte());
        let recent = self.types.iter().rev().nth(choice % 8);
        let handle = match (kind, recent) {
            (0..160, Some(&(handle, _))) => handle,
            (240.., Some(&(handle, _))) => Type(handle.0 ^ 1 << (choice % 64)),
            _ => Type(choice as u64 % 60),
        };
        let is_made = self.types.iter().any(|(made, bounds)| *made == handle && bounds.is_some());
        (handle, is_made || (self.users > 0 && handle.0 < PREDEFINED))
    }

    fn info(&mut self) -> (Info, bool) {
        match self.byte() {
            255 => (Info(ptr::without_provenance_mut(8)), false),
            choice => self.infos.iter().rev().nth(choice % 16).copied().unwrap_or((NO_INFO, true)),
        }
    }

    unsafe fn init(&mut self, info: Info) -> bool {
        let succeeded = unsafe { yaksa_init(info) } == 0;
        self.users += usize::from(succeeded);
        succeeded
    }

    unsafe fn finalize(&mut self) {
        assert_eq!(unsafe { yaksa_finalize() } == 0, self.users > 0);
        self.users = self.users.saturating_sub(1);
        if self.users == 0 {
            self.types.iter_mut().for_each(|(_, bounds)| *bounds = None);
        }
    }

    unsafe fn step(&mut self) {
        let (action, (datatype, is_live), (info, info_is_live)) = (self.byte(), self.datatype(), self.info());
        unsafe {
            let found = bounds(datatype);
            assert_eq!(found.is_some(), is_live);
            assert!(self.types.iter().all(|&(made, recorded)| made != datatype || recorded == found));
            match action {
                0..120 => {
                    let made = self.construct(action, datatype, info);
                    assert!(made.is_none() || (is_live && info_is_live));
                    self.record(made);
                }
                120..190 => self.transfer(datatype, found, info, info_is_live),
                190..205 => assert_eq!(self.through_flat_form(datatype).and_then(|copy| bounds(copy)), found),
                205..235 => {
                    let may_be_freed = is_live && !(1..PREDEFINED).contains(&datatype.0);
                    assert_eq!(yaksa_type_free(datatype) == 0, may_be_freed);
                    self.types
                        .iter_mut()
                        .filter(|(made, _)| *made == datatype)
                        .for_each(|entry| entry.1 = None);
                }
                235..241 => self.infos.push((result_of(|out| yaksa_info_create(out)).unwrap(), true)),
                241..245 => {
                    assert_eq!(yaksa_info_free(info) == 0, info_is_live);
                    self.infos.iter_mut().filter(|(made, _)| *made == info).for_each(|entry| entry.1 = false);
                }
                245..250 => assert_eq!(self.init(info), info_is_live),
                _ => self.finalize(),
            }
        }
    }

    unsafe fn record(&mut self, made: Option<Type>) {
        if let Some(made) = made.filter(|&made| made != Type::NULL) {
            assert!(made.0 >= PREDEFINED && self.types.iter().all(|&(earlier, _)| earlier != made));
            self.types.push((made, Some(unsafe { bounds(made) }.unwrap())));
        }
    }

    unsafe fn construct(&mut self, kind: usize, child: Type, info: Info) -> Option<Type> {
        let lists = [(); 3].map(|()| [(); 4].map(|()| self.number()));
        let [a, b, c] =
            lists.each_ref().map(|list| if self.byte() == 255 { ptr::null() } else { list.as_ptr() });
        let ([x, y, z, order], n) = (lists[2], self.number().min(4));
        let members = [child, self.datatype().0, child, self.datatype().0];
        unsafe {
            result_of(|out| match kind % 11 {
                0 => yaksa_type_create_dup(child, info, out),
                1 => yaksa_type_create_contig(x, child, info, out),
                2 => yaksa_type_create_vector(x, y, z, child, info, out),
                3 => yaksa_type_create_hvector(x, y, z, child, info, out),
                4 => yaksa_type_create_indexed_block(n, x, a, child, info, out),
                5 => yaksa_type_create_hindexed_block(n, x, a, child, info, out),
                6 => yaksa_type_create_indexed(n, a, b, child, info, out),
                7 => yaksa_type_create_hindexed(n, a, b, child, info, out),
                8 => yaksa_type_create_resized(child, x, y, info, out),
                9 => yaksa_type_create_struct(if n == 0 { 1 } else { n }, a, b, members.as_ptr(), info, out),
                _ => {
                    yaksa_type_create_subarray(n.max(-1) as i32, a, b, c, order as i32 % 3, child, info, out)
                }
            })
        }
    }

    unsafe fn through_flat_form(&mut self, datatype: Type) -> Option<Type> {
        unsafe {
            let mut flat = vec![0u8; result_of(|out| yaksa_flatten_size(datatype, out))?];
            assert_eq!(yaksa_flatten(datatype, flat.as_mut_ptr().cast()), 0);
            let copy = result_of(|out| yaksa_unflatten(out, flat.as_ptr().cast()));
            self.record(copy);
            copy
        }
    }

    unsafe fn transfer(&mut self, datatype: Type, found: Option<Bounds>, info: Info, info_is_live: bool) {
        let (count, offset, limit, op) =
            (self.byte() % 4, self.byte() % 4 * 4, self.byte(), self.byte() % 24);
        let op = if op < 12 { Operation(op as u64) } else { Operation::REPLACE };
        let (size, _, extent, true_lb, true_extent) = found.unwrap_or_default();
        if size > 4096
            || [extent, true_lb, true_extent].iter().any(|bound| bound.unsigned_abs() > REACH as usize / 4)
        {
            return;
        }
        let mut typed: Vec<u8> = (0..2 * REACH).map(|i| (i % 251) as u8).collect();
        let (original, mut packed) = (typed.clone(), vec![0u8; limit]);
        let (base, piece) = (typed.as_mut_ptr().wrapping_offset(REACH).cast(), packed.as_mut_ptr().cast());
        unsafe {
            let moved =
                result_of(|out| yaksa_pack(base, count, datatype, offset, piece, limit, out, info, op));
            let is_valid = found.is_some() && info_is_live;
            let Some(moved) = moved else {
                return assert!(
                    !(is_valid && offset == 0 && op == Operation::REPLACE) && packed == vec![0; limit]
                );
            };
            assert!(is_valid && moved <= limit);
            let back =
                result_of(|out| yaksa_unpack(piece, moved, base, count, datatype, offset, out, info, op));
            assert_eq!(back, Some(moved));
            if op == Operation::REPLACE && moved > 0 {
                assert_eq!(packed[..moved], gather(&original, count, datatype)[offset..][..moved]);
                assert_eq!(typed, original);
            }
        }
    }
}

/// The stream, by way of the segment list.
unsafe fn gather(typed: &[u8], count: usize, datatype: Type) -> Vec<u8> {
    unsafe {
        let length = result_of(|out| yaksa_iov_len(count, datatype, out)).unwrap();
        let mut list = vec![[0isize; 2]; length];
        let listed = result_of(|out| {
            yaksa_iov(ptr::null(), count, datatype, 0, list.as_mut_ptr().cast(), length, out)
        });
        assert_eq!(listed, Some(length));
        list.iter()
            .flat_map(|&[at, bytes]| &typed[(REACH + at) as usize..][..bytes as usize])
            .copied()
            .collect()
    }
}
