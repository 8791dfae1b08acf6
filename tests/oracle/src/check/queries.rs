//! What a type says about itself.

use std::collections::HashSet;

use dtpack::BoundsPolicy;

use crate::{Case, Spec, Typemap, bounds_of};

/// Size, bounds, alignment and the kinds of element.
pub fn bounds(case: &Case) {
    let (datatype, map) = (case.datatype(), Typemap::of(&case.spec, case.dialect));
    match case.dialect.bounds {
        BoundsPolicy::Standard => assert_eq!(bounds_of(&datatype), map.bounds()),
        BoundsPolicy::Yaksa => assert_eq!(datatype.size(), map.size() as u64),
    }
    assert_eq!(datatype.alignment(), map.alignment(), "alignment");
    assert_eq!(datatype.dialect(), case.dialect);
    let kinds: HashSet<_> = map.entries.iter().map(|entry| entry.element).collect();
    assert_eq!(datatype.elements().collect::<HashSet<_>>(), kinds);
    assert_eq!(datatype.elements().count(), kinds.len());
}

/// A type reports exactly the calls that made it.
pub fn introspection(case: &Case) {
    assert_eq!(Spec::of(&case.datatype()), case.spec);
}

/// `elements_in`, at every byte of the stream.
pub fn element_counts(case: &Case) {
    let (datatype, map) = (case.datatype(), case.typemap());
    let mut bytes = 0;
    assert_eq!(datatype.elements_in(0), Some(0));
    for (scalar, number) in map.scalars().zip(1..) {
        let end = bytes + map.abi.size_of(scalar.element) as u64;
        for inside in bytes + 1..end {
            assert_eq!(datatype.elements_in(inside), None, "in {inside} bytes");
        }
        assert_eq!(datatype.elements_in(end), Some(number), "in {end} bytes");
        bytes = end;
    }
}
