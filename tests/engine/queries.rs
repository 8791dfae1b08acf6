//! Bounds and introspection of random types under every ABI.

use dtpack::{Abi, BoundsPolicy, Dialect, Distribution, Element, Order};
use dtpack_oracle::spec::{basic, darray};
use dtpack_oracle::{Case, Domain, Typemap, bounds_of, cases, check, for_all};

#[test]
fn bounds_follow_the_typemap() {
    for_all(6000, cases(Domain::TREES), check::bounds);
    for_all(1000, cases(Domain::ANY_ABI), check::bounds);
}

#[test]
fn a_type_reports_the_calls_that_made_it() {
    for_all(2000, cases(Domain::TREES), check::introspection);
    for_all(500, cases(Domain::ANY_ABI), check::introspection);
}

#[test]
fn elements_are_counted_at_every_byte() {
    for_all(1000, cases(Domain { budget: 1 << 11, ..Domain::ANY_ABI }), check::element_counts);
}

#[test]
fn the_ranks_of_a_darray_share_out_every_cell_once() {
    use Distribution::{Block, Cyclic};
    let (sizes, grid) = ([7, 10], [2, 3]);
    let dealings = [Block(None), Block(Some(5)), Cyclic(None), Cyclic(Some(3)), Cyclic(Some(20))];
    for order in [Order::C, Order::Fortran] {
        for dealing in dealings.iter().flat_map(|&rows| dealings.map(|columns| [rows, columns])) {
            let mut cells = Vec::new();
            for rank in 0..6 {
                let share = darray(order, &sizes, &dealing, &grid, rank, &basic(Element::U8));
                cells.extend(Typemap::of(&share, Dialect::NATIVE).entries.iter().map(|entry| entry.offset));
                check::bounds(&Case::new(share, 1));
            }
            cells.sort();
            assert_eq!(cells, Vec::from_iter(0..70), "{order:?} {dealing:?}");
        }
    }
}

/// Each answer is that of Yaksa 0.4, or for a darray that of MPICH 5.0.
#[test]
fn corners_of_the_yaksa_policy() {
    let yaksa = Dialect { abi: Abi::X86_64, bounds: BoundsPolicy::Yaksa };
    let corners = [
        ("subarray(F,[9],[0],[0],f32)", (0, 0, 36, 0, 0)),
        ("darray(C,[3],[block(4)],[2],1,i8)", (0, 0, 3, 0, 0)),
        ("darray(C,[4],[block(3)],[2],1,f32)", (4, 0, 16, 12, 4)),
        ("struct([1,1],[0,5],[i32,hindexed([1],[0],u32)])", (8, 0, 9, 0, 9)),
        ("struct([1,1],[0,5],[i32,hindexed([1,0],[0,0],i32)])", (8, 0, 12, 0, 9)),
    ];
    for (text, bounds) in corners {
        assert_eq!(bounds_of(&yaksa.parse(text).unwrap()), bounds, "{text}");
    }
}
