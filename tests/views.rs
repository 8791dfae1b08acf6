//! `ndarray`'s views, against iterating them.

use dtpack::{Error, Op, Pack};
use ndarray::{ArcArray, Array, ArrayD, ArrayViewMutD, Axis, Slice, array, s};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// An axis's length, how many elements are cut from its start, and its step.
type Cut = (usize, usize, isize);

/// Both sides of the size at which iteration gives way to a plan are common.
fn cuts_and_order() -> impl Strategy<Value = (Vec<Cut>, Vec<usize>)> {
    (0..=4usize).prop_flat_map(|axes| {
        let longest = [1, 20_000, 240, 50, 22][axes];
        let cut = (1..=longest as usize, 0..=1usize, prop::sample::select(vec![1, 1, 1, -1, 2, -3]));
        (prop::collection::vec(cut, axes), Just((0..axes).collect::<Vec<_>>()).prop_shuffle())
    })
}

fn view_of<'a, T>(array: &'a mut ArrayD<T>, cuts: &[Cut], order: &[usize]) -> ArrayViewMutD<'a, T> {
    let sliced = array.slice_each_axis_mut(|axis| {
        let (_, start, step) = cuts[axis.axis.index()];
        Slice::new(start as isize, None, step)
    });
    sliced.permuted_axes(order)
}

fn check<T>(cuts: &[Cut], order: &[usize], value: fn(usize) -> T)
where
    T: dtpack::Record + bytemuck::Pod + PartialEq + std::fmt::Debug,
{
    let shape: Vec<usize> = cuts.iter().map(|cut| cut.0).collect();
    let mut source =
        ArrayD::from_shape_vec(&shape[..], (1..=shape.iter().product()).map(value).collect()).unwrap();
    let view = view_of(&mut source, cuts, order);
    let elements: Vec<T> = view.iter().copied().collect();
    let whole: &[u8] = bytemuck::cast_slice(&elements);
    assert_eq!(view.pack_to_vec().unwrap(), whole);

    let (split, mut tail) = (whole.len() / 3, vec![0; whole.len()]);
    let moved = view.pack_at(split, &mut tail).unwrap();
    assert_eq!(tail[..moved], whole[split..]);

    let [mut expected, mut at_once, mut in_pieces] =
        [(); 3].map(|()| ArrayD::from_elem(&shape[..], value(0)));
    view_of(&mut expected, cuts, order).assign(&view);
    view_of(&mut at_once, cuts, order).unpack(whole).unwrap();
    view_of(&mut in_pieces, cuts, order).unpack_at(&whole[split..], split).unwrap();
    view_of(&mut in_pieces, cuts, order).unpack_at(&whole[..split], 0).unwrap();
    assert_eq!((&at_once, &in_pieces), (&expected, &expected));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn views_move_in_logical_order((cuts, order) in cuts_and_order()) {
        check(&cuts, &order, |n| n as f64);
        check(&cuts, &order, |n| [n as u8, (n >> 8) as u8, 9]);
    }
}

#[test]
fn halos_of_every_width_are_summed_and_copied() {
    for (side, width) in [12, 70].into_iter().flat_map(|side| (1..=5).map(move |width| (side, width))) {
        let mut grid = Array::from_shape_fn([side; 3], |(z, y, x)| (10_000 * z + 100 * y + x) as f64);
        let mut expected = grid.clone();
        let (low, high) = (s![1.., ..;-1, ..width], s![1.., .., side - width..]);
        let face = grid.slice(low).to_owned();
        expected.slice_mut(high).scaled_add(1.0, &face);
        expected.slice_mut(low).assign(&(&grid.slice(high) + &face));

        let packed = grid.slice(low).pack_to_vec().unwrap();
        let (mut low, mut high) = grid.multi_slice_mut((low, high));
        high.records_mut().reduce(Op::Sum).unpack(&packed).unwrap();
        high.records().copy_to(&mut low.records_mut()).unwrap();
        assert_eq!(grid, expected);
    }
}

#[test]
fn a_broadcast_repeats_its_elements() {
    for rows in [2, 5000] {
        assert_eq!(array![1u8, 2].broadcast((rows, 2)).unwrap().pack_to_vec().unwrap(), [1, 2].repeat(rows));
    }
    let one = array![1u64];
    let endless = one.broadcast(isize::MAX as usize).unwrap();
    assert!(matches!(endless.pack_to_vec(), Err(Error::Overflow { .. })));
}

#[test]
fn unpacking_a_shared_array_leaves_its_clones() {
    let original = ArcArray::from_elem((70, 70), 1u8).reversed_axes();
    let mut clone = original.clone();
    clone.unpack(&[2; 4900]).unwrap();
    assert!(original.iter().all(|&x| x == 1) && clone.iter().all(|&x| x == 2));
}

#[test]
fn threads_can_fill_interleaved_views() {
    let mut pairs = Array::<u8, _>::zeros((5000, 2));
    let (mut left, mut right) = pairs.view_mut().split_at(Axis(1), 1);
    std::thread::scope(|scope| {
        scope.spawn(|| left.unpack(&[1; 5000]).unwrap());
        right.slice_mut(s![..;-1, ..]).unpack(&[2; 5000]).unwrap();
    });
    assert_eq!(pairs.as_slice().unwrap(), [1, 2].repeat(5000));
}
