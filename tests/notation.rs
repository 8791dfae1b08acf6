//! Types as text: printing, parsing, other spellings and mistakes.

use dtpack::{Abi, BoundsPolicy, Datatype, Dialect, Distribution, Element, MAX_DEPTH, Order};
use dtpack_oracle::{Domain, Spec, bounds_of, cases, for_all};

fn parse(text: &str) -> Datatype {
    text.parse().unwrap_or_else(|error| panic!("{text}: {error}"))
}

fn mistake(text: &str) -> String {
    text.parse::<Datatype>().expect_err(text).to_string()
}

#[test]
fn each_constructor_prints_and_parses() -> dtpack::Result<()> {
    use Distribution::*;
    let int = &Datatype::of::<i32>();
    let dealing = [Cyclic(Some(2)), Block(None), Undistributed, Block(Some(9)), Cyclic(None)];
    let none: [i64; 0] = [];
    for (built, text) in [
        (Datatype::contig(3, int)?, "contig(3,i32)"),
        (Datatype::vector(4, 2, -5, int)?, "vector(4,2,-5,i32)"),
        (Datatype::hvector(1, 2, i64::MIN, int)?, "hvector(1,2,-9223372036854775808,i32)"),
        (Datatype::indexed(&[2, 0], &[7, -1], int)?, "indexed([2,0],[7,-1],i32)"),
        (Datatype::hindexed(&none, &none, int)?, "hindexed([],[],i32)"),
        (
            Datatype::indexed_block(2, &[9, 4], &Datatype::resized(1, 0, int)?)?,
            "blkindx(2,[9,4],resized(1,0,i32))",
        ),
        (Datatype::hindexed_block(3, &[8], int)?, "blkhindx(3,[8],i32)"),
        (
            Datatype::structure(&[1, 2], &[0, 8], &[int, &Datatype::of::<f64>()])?,
            "struct([1,2],[0,8],[i32,f64])",
        ),
        (Datatype::structure(&none, &none, &[int; 0])?, "struct([],[],[])"),
        (
            Datatype::subarray(Order::Fortran, &[6, 5], &[3, 2], &[1, 0], int)?,
            "subarray(F,[6,5],[3,2],[1,0],i32)",
        ),
        (
            Datatype::darray(Order::C, &[7, 4, 2, 5, 3], &dealing, &[2, 2, 1, 1, 3], 5, int)?,
            "darray(C,[7,4,2,5,3],[cyclic(2),block,none,block(9),cyclic],[2,2,1,1,3],5,i32)",
        ),
    ] {
        assert_eq!(built.to_string(), text);
        assert_eq!(parse(text).to_string(), text);
    }
    Ok(())
}

#[test]
fn each_element_parses_from_its_name_in_either_case() {
    for &element in Element::ALL {
        assert_eq!(Datatype::basic(element).to_string(), element.name());
        for name in [element.name().to_owned(), element.name().to_uppercase()] {
            assert!(parse(&name).elements().eq([element]), "{name}");
        }
    }
}

#[test]
fn other_spellings_mean_the_same() {
    let spellings: &[(&str, &[&str])] = &[
        ("f64", &["double", "MPI_DOUBLE", "MPI_DOUBLE_PRECISION", "float64", "YAKSA_TYPE__DOUBLE", "f64;"]),
        ("ld", &["long double", "Long\r\n  Double", "MPI_LONG_DOUBLE", "long_double"]),
        ("long", &["long int", "signed long int", "MPI_LONG"]),
        ("long_int", &["MPI_LONG_INT"]),
        ("i16", &["short", "short int", "int16_t"]),
        ("i32", &["int", "MPI_INT", "MPI_INT32_T", "MPI_INTEGER"]),
        ("i64", &["long long", "long long int", "MPI_LONG_LONG_INT"]),
        ("u64", &["unsigned long long int", "uint64_t"]),
        ("usize", &["size_t"]),
        ("logical4", &["MPI_LOGICAL", "mpi_logical4"]),
        ("logical16", &["MPI_LOGICAL16"]),
        ("f128", &["MPI_REAL16", "_Float128"]),
        ("c32", &["MPI_COMPLEX4"]),
        ("c256", &["MPI_COMPLEX32"]),
        ("float_float", &["MPI_2REAL"]),
        ("double_double", &["MPI_2DOUBLE_PRECISION"]),
        ("wchar", &["wchar_t", "MPI_WCHAR"]),
        ("bool", &["_Bool", "MPI_C_BOOL"]),
        ("c128", &["double _Complex", "MPI_C_DOUBLE_COMPLEX"]),
        ("int_int", &["MPI_2INT", "2int"]),
        (
            "contig(1000,i8)",
            &["contiguous(1_000, int8)", "MPI_Type_contiguous(+0x3e8, I8,)", "CONTIG (01000,i8)"],
        ),
        ("hvector(2,1,-8,i8)", &["hvector(2, 1, - 8, i8)", "MPI_Type_create_hvector(2,1,\u{2212}8,i8)"]),
        (
            "blkindx(1,[2,3],u8)",
            &["indexed_block(1, {2, 3,}, u8)", "\u{feff}blkindx(1,\u{a0}[2,\t3],u8)\r\n"],
        ),
        ("blkhindx(1,[2],u8)", &["# one\nhindexed_block(1, // two\r[2], u8) # three"]),
        ("struct([1],[0],[u8])", &["Struct([1,], [0,], [u8,],)", "c = u8; Block = struct([1],[0],[C]);"]),
        (
            "subarray(F,[2],[1],[0],u8)",
            &["subarray(MPI_ORDER_FORTRAN,[2],[1],[0],u8)", "subarray(f,[2],[1],[0],u8)"],
        ),
        ("darray(C,[2],[none],[1],0,u8)", &["darray(MPI_ORDER_C,[2],[MPI_DISTRIBUTE_NONE],[1],0,u8)"]),
    ];
    for (plain, others) in spellings {
        others.iter().for_each(|other| assert_eq!(parse(other).to_string(), *plain, "{other}"));
    }
}

#[test]
fn a_mistake_is_given_its_place_and_cause() {
    for (text, message) in [
        (" \n", "line 1, column 1: expected a type, found the end"),
        (
            "vector(4,2,f64)",
            "line 1, column 12: expected a whole number, found `f64`; the form is vector(count,",
        ),
        ("contig(2,\r\n\tdubble)", "line 2, column 2: `dubble` is neither an element"),
        ("# é\ré = i8; contig(1.5,é)", "line 2, column 16: expected a whole number, found `1.5`"),
        ("vectr(1,1,1,i8)", "line 1, column 1: `vectr` is not a constructor; those are contig, vector,"),
        ("contig(2,vector)", "line 1, column 10: `vector` needs arguments"),
        ("contig(2,contig(3,i8)\n", "line 1, column 22: expected `)`, found the end"),
        ("contig(2,i8))", "line 1, column 13: expected the end of the type, found `)`"),
        ("i8; i16", "line 1, column 5: expected the end of the type, found `i16`"),
        ("blkindx(1,[1 2],i8)", "line 1, column 14: expected `,` or `]`, found `2`"),
        ("blkindx(1,[1,,2],i8)", "line 1, column 14: expected a whole number, found `,`"),
        ("contig(9223372036854775808,i8)", "line 1, column 8: the number does not fit 64 bits"),
        ("subarray(X,[1],[1],[0],i8)", "line 1, column 10: expected `C` or `F`, found `X`"),
        ("contig(1,\n contig(-1,i8))", "line 2, column 2: count is -1, but may not be negative"),
        ("struct([1,1],[0,4],[i8])", "line 1, column 1: there are 1 member types, but 2 are needed"),
        ("int = f64; int", "line 1, column 1: `int` is already a type"),
        ("a = i8; a = i16; a", "line 1, column 9: `a` is already a type"),
        ("a = contig(1,a); a", "line 1, column 14: `a` is neither an element"),
        ("a = contig(1,i8)\ncontig(1,a)", "line 2, column 1: expected `;`, found `contig`"),
    ] {
        assert!(mistake(text).starts_with(message), "{text}: {}", mistake(text));
    }
}

#[test]
fn thousands_separators_are_refused_by_name() {
    assert_eq!(
        mistake("blkindx(1, [0, 1,000, 2,000], u8)"),
        "line 1, column 16: `1,000` seems to have a thousands separator; \
         write `1000` for one number, or `1, 000` for two"
    );
    for text in [
        "blkindx(1,[0,1,024],u8)",
        "blkindx(1, [0, 1,500, -2,500], u8)",
        "blkindx(1, [12,345,678, 5], u8)",
        "blkindx(1, [0, 1 500], u8)",
        "blkindx(1, [0, 1'500], u8)",
        "blkindx(1, [0, 1\u{202f}500], u8)",
        "vector(1,000, 2, u8)",
        "vector(1,500, 2, 4, u8)",
        "contig(1,500, u8)",
        "indexed_block(1,500, [0], u8)",
    ] {
        assert!(mistake(text).contains("thousands separator"), "{text}: {}", mistake(text));
    }
}

#[test]
fn lists_that_only_resemble_grouped_numbers_are_read() {
    for (list, entries) in [
        ("[0,100,200]", 3),
        ("[1,100,200, ]", 3),
        ("[100,200,\n 300,400]", 4),
        ("[100,200, # the first row\n 300,400]", 4),
        ("[1,2,300, 4,5,600]", 6),
        ("[001,002,003]", 3),
        ("[1, 000]", 2),
    ] {
        assert_eq!(parse(&format!("blkindx(1, {list}, u8)")).size(), entries, "{list}");
    }
    assert_eq!(parse("vector(4,100,200, u8)").size(), 400);
}

#[test]
fn debug_of_a_constructor_does_not_repeat_a_large_child() -> dtpack::Result<()> {
    let places = Vec::from_iter(0..10_000);
    let child = Datatype::indexed_block(1, &places, &Datatype::of::<u8>())?;
    assert_eq!(format!("{child:?}"), "Datatype { size: 10000, lb: 0, extent: 10000, .. }");
    let parent = Datatype::structure(&[1; 10_000], &places, &[&child; 10_000])?;
    assert!(format!("{:?}", parent.constructor()).len() < 100 * places.len());
    Ok(())
}

#[test]
fn nesting_takes_no_stack_and_stops_at_the_limit() {
    let nested = |depth: usize| format!("{}i8{}", "struct([1],[0],[".repeat(depth), "])".repeat(depth));
    let check = move || {
        assert_eq!(parse(&nested(MAX_DEPTH)).to_string(), nested(MAX_DEPTH));
        let chained: String = (0..100_000).map(|i| format!("t{}=contig(1,t{i});", i + 1)).collect();
        for text in [nested(MAX_DEPTH + 1), nested(100_000), format!("t0=i8;{chained}")] {
            let error = text.parse::<Datatype>().unwrap_err();
            assert_eq!(error.cause, "the type is nested more than 2048 deep");
        }
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(check).unwrap().join().unwrap();
}

#[test]
fn only_large_shared_children_are_named() -> dtpack::Result<()> {
    let twice = |half: Datatype| Datatype::structure(&[1, 1], &[0, half.extent()], &[&half, &half]);
    assert_eq!(twice(parse("contig(2,i8)"))?.to_string(), "struct([1,1],[0,2],[contig(2,i8),contig(2,i8)])");

    let wide = Dialect { abi: Abi::X86_64, ..Dialect::NATIVE };
    let huge = (0..40).try_fold(wide.basic(Element::I8), |half, _| twice(half))?;
    let text = huge.to_string();
    assert!(text.starts_with("t1=struct(") && text.len() < 4000, "{text}");
    let again = wide.parse(&text).unwrap();
    assert_eq!((again.size(), again.to_string()), (1 << 40, text));
    Ok(())
}

#[test]
fn sharing_survives_where_yaksas_bounds_depend_on_it() {
    let yaksa = Dialect { bounds: BoundsPolicy::Yaksa, ..Dialect::NATIVE };
    for (text, extent) in [
        ("t1=contig(2,i32);struct([1,1],[0,9],[t1,t1])", 17),
        ("struct([1,1],[0,9],[contig(2,i32),contig(2,i32)])", 20),
    ] {
        let datatype = yaksa.parse(text).unwrap();
        assert_eq!((datatype.extent(), datatype.to_string().as_str()), (extent, text));
    }
}

#[test]
fn debug_adds_a_foreign_dialect() {
    assert_eq!(format!("{:?}", parse("contig(2,ld)")), "contig(2,ld)");
    let foreign = Dialect { abi: Abi::S390X, bounds: BoundsPolicy::Yaksa }.basic(Element::Long);
    assert_eq!(format!("{foreign:?}"), "long for s390x with Yaksa bounds");
}

#[test]
fn random_types_parse_back_however_they_are_spaced() {
    for_all(1500, cases(Domain { budget: 1 << 11, ..Domain::ANY_ABI }), |case| {
        let (original, text) = (case.datatype(), case.datatype().to_string());
        let loose = text.to_uppercase().replace(',', " ,\r\n").replace(')', ", )").replace('[', "[\t");
        for spelling in [&text, &loose] {
            let parsed = case.dialect.parse(spelling).unwrap();
            assert_eq!((Spec::of(&parsed), bounds_of(&parsed)), (case.spec.clone(), bounds_of(&original)));
            assert_eq!(parsed.to_string(), text);
        }
    });
}

#[test]
fn text_that_is_cut_short_is_refused_within_it() {
    let text = "darray(F,[7],[cyclic(2)],[2],1,struct([1,2],[0,-8],[i8,resized(0,8,hindexed([],[],ld))]))";
    for cut in 0..text.len() {
        let error = text[..cut].parse::<Datatype>().unwrap_err();
        assert!(error.line == 1 && error.column <= cut + 1, "{cut}: {error}");
    }
}
