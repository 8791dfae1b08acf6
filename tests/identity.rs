//! Equality, hashes and tags of types.

use std::hash::{BuildHasher, RandomState};

use dtpack::{Constructor, Datatype, Direction, Op};
use dtpack_oracle::{Domain, bounds_of, cases, for_all};

#[test]
fn types_are_equal_when_their_descriptions_are() {
    let (domain, hasher) = (Domain { budget: 16, ..Domain::TREES }, RandomState::new());
    for_all(1500, (cases(domain), cases(domain)), |(first, second)| {
        let (a, again, b) = (first.datatype(), first.datatype(), second.datatype());
        assert!(a == again && hasher.hash_one(&a) == hasher.hash_one(&again));
        let is_same = a.dialect() == b.dialect() && a.to_string() == b.to_string();
        assert_eq!(a == b, is_same);
        assert_eq!(hasher.hash_one(&a) == hasher.hash_one(&b), a.to_string() == b.to_string());
    });
}

#[test]
fn sharing_does_not_count_and_is_never_expanded() {
    let parse = |text: &str| text.parse::<Datatype>().unwrap();
    let shared = parse("t=blkindx(1,[0,2],i8);struct([1,1],[0,8],[t,t])");
    let apart = parse("struct([1,1],[0,8],[blkindx(1,[0,2],i8),blkindx(1,[0,2],i8)])");
    let hasher = RandomState::new();
    assert!(shared == apart && hasher.hash_one(&shared) == hasher.hash_one(&apart));
    assert_ne!(shared, parse("struct([1,1],[0,8],[blkindx(1,[0,2],i8),blkindx(1,[2,0],i8)])"));

    let double = |half: Datatype, _| Datatype::structure(&[0, 0], &[0, 0], &[&half, &half]).unwrap();
    let [a, b, c] = ["i8", "i8", "u8"].map(|leaf| (0..2000).fold(parse(leaf), double));
    assert!(a == b && a != c && hasher.hash_one(&a) == hasher.hash_one(&b));
}

#[test]
fn tags_change_nothing_but_equality() {
    for_all(600, cases(Domain { budget: 1 << 9, ..Domain::ANY_ABI }), |case| {
        let (plain, mut next) = (case.datatype(), 0);
        let tag_each = |_: &_, call| {
            next += 1;
            case.dialect.build(call)?.tagged(next)?.tagged(!next)
        };
        let tagged = case.spec.try_fold(tag_each).unwrap();
        assert_eq!((tagged.tag(), tagged.before_tag().unwrap().tag()), (Some(!next), Some(next)));
        assert!(tagged != plain && tagged != tagged.before_tag().unwrap() && plain.tag().is_none());
        let children: Constructor<_> = tagged.constructor().map(|child| assert!(child.tag().is_some()));
        assert_eq!(children, plain.constructor().map(drop));

        let facts = |datatype: &Datatype| {
            let items = datatype.items(case.count);
            let segments = items.segments(0).map(Vec::from_iter);
            let form = items.external32().explain(Direction::Pack).map(|plan| plan.normal_form);
            let described = (datatype.to_string(), datatype.flatten(), datatype.signature(3));
            (bounds_of(datatype), described, segments, form, Op::ALL.map(|op| datatype.supports(op)))
        };
        assert_eq!(facts(&tagged), facts(&plain));
    });
}
