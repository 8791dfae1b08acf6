//! Where each peer is known to differ. A question is not put to a peer about a type that has such a trait.

use dtpack::{Constructor, Datatype, Distribution, Element};

use crate::{Case, Spec, Typemap};

/// What a peer is asked about a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Question {
    Bounds,
    Pack,
    External32,
}

impl Question {
    /// Every question, in order.
    pub const ALL: [Self; 3] = [Self::Bounds, Self::Pack, Self::External32];
}

/// One way in which a peer differs.
pub struct Fault {
    /// The difference, in words.
    pub what: &'static str,
    /// The first question that goes wrong; the later ones depend on it.
    pub from: Question,
    /// A type on which the peer shows it.
    pub example: &'static str,
    /// Whether the outermost call of a type brings it about.
    in_call: fn(&Datatype) -> bool,
}

impl Fault {
    /// Whether the answer about this case may be wrong.
    pub fn spoils(&self, question: Question, case: &Case) -> bool {
        let count = if self.from == Question::Bounds { 1 } else { case.count };
        question >= self.from && within(&Datatype::contig(count, &case.datatype()).unwrap(), &self.in_call)
    }
}

fn within(datatype: &Datatype, in_call: &dyn Fn(&Datatype) -> bool) -> bool {
    in_call(datatype) || children(datatype).iter().any(|child| within(child, in_call))
}

fn children(datatype: &Datatype) -> Vec<Datatype> {
    let mut children = Vec::new();
    datatype.constructor().map(|child| children.push(child));
    children
}

const LONG_DOUBLE_PADDING: Fault = Fault {
    what: "the padding of long double is not copied",
    from: Question::Pack,
    example: "vector(2,1,2,ld)",
    in_call: |t| {
        use Element::*;
        matches!(t.constructor(), Constructor::Basic(LongDouble | ComplexLongDouble | LongDoubleInt))
    },
};

const WIDE_CHARACTERS: Fault = Fault {
    what: "wchar_t does not become its low two bytes in external32",
    from: Question::External32,
    example: "wchar",
    in_call: |t| t.elements().any(|element| element == Element::WChar),
};

/// Those of Open MPI 5.0.
pub const OPEN_MPI: &[Fault] = &[
    Fault {
        what: "a type without data is refused, or has the wrong bounds and moves its parent's",
        from: Question::Bounds,
        example: "struct([1,1],[0,100],[i32,contig(0,f64)])",
        in_call: |t| t.size() == 0,
    },
    Fault {
        what: "a stride of -1 bytes is taken for a stride of one extent",
        from: Question::Bounds,
        example: "hvector(2,1,-1,i32)",
        in_call: |t| match t.constructor() {
            Constructor::Hvector { count: 2.., stride: -1, .. } => true,
            Constructor::Vector { count: 2.., stride, child, .. } if stride * child.extent() == -1 => true,
            _ => children(t).iter().any(|child| child.extent() == -1),
        },
    },
    Fault {
        what: "the extent is padded after each block, and the padding then counts as data",
        from: Question::Bounds,
        example: "struct([1,1,1],[4,2,0],[i32,i16,i16])",
        in_call: |t| !has_markers(t) && padded_block_by_block(t) != t.extent(),
    },
    Fault {
        what: "the stride between complex numbers is rounded to a multiple of their size",
        from: Question::Pack,
        example: "hvector(2,1,24,c128)",
        in_call: |t| {
            let map = Typemap::of(&Spec::of(t), t.dialect());
            [(Element::C64, 8), (Element::C128, 16)].iter().any(|&(complex, size)| {
                let offsets =
                    map.entries.iter().filter(|entry| entry.element == complex).map(|entry| entry.offset);
                offsets.clone().zip(offsets.skip(1)).any(|(a, b)| (b - a) % size != 0)
            })
        },
    },
    LONG_DOUBLE_PADDING,
    WIDE_CHARACTERS,
];

/// Those of MPICH 5.0.
pub const MPICH: &[Fault] = &[
    Fault {
        what: "arrays are built from other calls, so one without data has other bounds than Yaksa's own",
        from: Question::Bounds,
        example: "subarray(C,[4],[2],[0],resized(0,8,contig(0,i32)))",
        in_call: |t| matches!(t.constructor(), Constructor::Subarray { .. }) && t.size() == 0,
    },
    Fault {
        what: "the true bounds of a darray are too wide where a rank gets less than one cyclic block",
        from: Question::Bounds,
        example: "darray(C,[1],[cyclic(2)],[1],0,hindexed([1],[8],i32))",
        in_call: |t| match t.constructor() {
            Constructor::Darray { sizes, distributions, grid, rank, .. } => (0..sizes.len()).any(|d| {
                let coordinate = rank / grid[d + 1..].iter().product::<i64>() % grid[d];
                matches!(distributions[d], Distribution::Cyclic(Some(block))
                    if (1..block).contains(&(sizes[d] - coordinate * block)))
            }),
            _ => false,
        },
    },
    Fault {
        what: "Yaksa is given wchar_t as an integer, so a struct of the two is not padded",
        from: Question::Bounds,
        example: "struct([1,1],[0,5],[wchar,i32])",
        in_call: |t| {
            let is_word = |element| matches!(element, Element::WChar | Element::I32 | Element::U32);
            matches!(t.constructor(), Constructor::Struct { .. })
                && t.elements().all(is_word)
                && t.elements().count() > 1
                && t.elements().any(|element| element == Element::WChar)
        },
    },
    Fault {
        what: "packing a struct crashes on a member whose blocks are all empty",
        from: Question::Pack,
        example: "struct([1,1],[0,8],[vector(1,0,1,vector(2,1,2,i32)),i32])",
        in_call: |t| {
            let emptied = |t: &Datatype| t.size() == 0 && children(t).iter().any(|child| child.size() > 0);
            matches!(t.constructor(), Constructor::Struct { .. }) && within(t, &emptied)
        },
    },
    Fault {
        what: "consecutive copies of a contig step by its child's extent, which is wrong if that is negative",
        from: Question::Pack,
        example: "contig(2,contig(3,resized(6,-9,contig(4,i8))))",
        in_call: |t| children(t).iter().any(|child| child.extent() < 0) && is_contig(t),
    },
    LONG_DOUBLE_PADDING,
    WIDE_CHARACTERS,
    Fault {
        what: "external32 crashes on a type without data",
        from: Question::External32,
        example: "hvector(0,2,8,i8)",
        in_call: |t| t.size() == 0,
    },
    Fault {
        what: "external32 fails on a type with several kinds of element, and on pairs",
        from: Question::External32,
        example: "struct([1,1],[0,8],[i32,f64])",
        in_call: |t| t.elements().count() > 1 || t.elements().any(|element| element.name().ends_with("_int")),
    },
];

/// Whether Yaksa turns the call into a contig of several copies.
fn is_contig(datatype: &Datatype) -> bool {
    match datatype.constructor() {
        Constructor::Subarray { .. } | Constructor::Darray { .. } => true,
        _ => matches!(blocks(datatype)[..], [(0, 2.., _)]),
    }
}

fn has_markers(datatype: &Datatype) -> bool {
    use Constructor::*;
    matches!(datatype.constructor(), Resized { .. } | Subarray { .. } | Darray { .. })
        || blocks(datatype).iter().any(|(_, _, child)| has_markers(child))
}

fn padded_block_by_block(datatype: &Datatype) -> i64 {
    let mut blocks = blocks(datatype);
    if matches!(datatype.constructor(), Constructor::Vector { .. } | Constructor::Hvector { .. }) {
        // A vector is added in one step, as if from its lowest block.
        blocks.sort_by_key(|block| block.0);
    }
    let (mut lb, mut ub, mut align) = (i64::MAX, i64::MIN, 1);
    for (at, copies, child) in &blocks {
        lb = lb.min(at + child.lb());
        align = align.max(child.alignment());
        ub = ub.max(at + child.lb() + copies * child.extent());
        ub = lb + ((ub - lb) as usize).next_multiple_of(align) as i64;
    }
    if blocks.is_empty() { datatype.extent() } else { ub - lb }
}

/// The byte displacement, the length and the child of each block that is not empty. Arrays list none.
fn blocks(datatype: &Datatype) -> Vec<(i64, i64, Datatype)> {
    use Constructor::*;
    let call = datatype.constructor();
    let unit = match &call {
        Vector { child, .. } | Indexed { child, .. } | IndexedBlock { child, .. } => child.extent(),
        _ => 1,
    };
    let (displacements, lengths) = match call {
        Contig { count, .. } => (vec![0], vec![count]),
        Vector { count, block, stride, .. } | Hvector { count, block, stride, .. } => {
            ((0..count).map(|i| i * stride).collect(), vec![block])
        }
        IndexedBlock { block, displacements, .. } | HindexedBlock { block, displacements, .. } => {
            (displacements, vec![block])
        }
        Indexed { blocks, displacements, .. }
        | Hindexed { blocks, displacements, .. }
        | Struct { blocks, displacements, .. } => (displacements, blocks),
        _ => return Vec::new(),
    };
    let contents = lengths.into_iter().cycle().zip(children(datatype).into_iter().cycle());
    let blocks = displacements.iter().zip(contents).map(|(at, (length, child))| (at * unit, length, child));
    blocks.filter(|block| block.1 > 0).collect()
}
