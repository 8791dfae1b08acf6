//! Reductions, against the oracle and against the target's C compiler.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use bytemuck::{Pod, cast_slice};
use dtpack::{Abi, Datatype, Dialect, Element, Error, FloatFormat, Op};
use dtpack_oracle::arithmetic::{draw_number, is_nan};
use dtpack_oracle::spec::{basic, blkindx, contig, resized, vector};
use dtpack_oracle::{Case, Domain, Spec, cases, check, for_all};

#[test]
fn random_types_reduce_as_the_oracle_does() {
    for_all(500, cases(Domain { budget: 1 << 12, ..Domain::NATIVE }), check::reduction);
    for_all(300, cases(Domain { budget: 1 << 10, ..Domain::ANY_ABI }), check::reduction);
}

#[test]
fn long_types_of_one_element_reduce_as_the_oracle_does() {
    for elements in [&[Element::I8], &[Element::U16], &[Element::F32], &[Element::I64], &[Element::C128]] {
        for_all(30, cases(Domain { elements, full: true, ..Domain::NATIVE }), check::reduction);
    }
}

#[test]
fn every_operation_on_every_element_in_every_kind_of_loop() {
    let list = [40, 3, 17, 9, 3, 30, 22, 50, 1, 12, 44];
    for &element in Element::ALL {
        let has_format =
            matches!(element, Element::LongDouble | Element::ComplexLongDouble | Element::LongDoubleInt);
        let one = basic(element);
        let layouts =
            [contig(127, &one), vector(9, 1, 70, &one), vector(5, 7, 70, &one), blkindx(1, &list, &one)];
        for &abi in if has_format { Abi::ALL } else { &[Abi::NATIVE] } {
            for (op, spec) in Op::ALL.into_iter().flat_map(|op| layouts.clone().map(|spec| (op, spec))) {
                let case = Case { dialect: Dialect { abi, ..Dialect::NATIVE }, ..Case::new(spec, 1) };
                check::reduction_with(&case, op);
            }
        }
    }
}

#[test]
fn any_value_and_index_can_be_located() {
    use Element::*;
    let numbers =
        [I8, I16, I32, I64, I128, U8, U16, U32, U64, U128, F16, Bf16, F32, F64, F128, LongDouble, Char];
    let pairs = numbers.into_iter().flat_map(|value| [(value, I64), (U8, value), (value, value)]);
    for (seed, (value, index)) in (0..).zip(pairs) {
        let pair = format!("struct([1,1],[0,16],[{value},{index}])");
        let layouts = [
            format!("vector(300,2,3,{pair})"),
            format!("blkindx(1,[4,0,4,2,4,0],{pair})"),
            format!("struct([2,0,1],[0,0,200],[{pair},f64,contig(2,{pair})])"),
            // These two are refused, unless the value's type is the index's.
            format!("struct([1,1],[0,64],[{pair},struct([1,1],[0,16],[{index},{value}])])"),
            format!("struct([1,1,1],[0,64,96],[{pair},{value},{index}])"),
        ];
        for (number, layout) in layouts.iter().enumerate() {
            let case = Case { seed, ..Case::new(Spec::of(&layout.parse().unwrap()), 2) };
            let op = [Op::MinLoc, Op::MaxLoc][(seed as usize + number) % 2];
            assert_eq!(
                case.datatype().supports(op),
                number < 3 || (number == 3 && value == index),
                "{layout}"
            );
            check::reduction_with(&case, op);
        }
    }
}

fn reduce<T: Pod>(element: Element, op: Op, source: &[T], target: &[T]) -> Vec<T> {
    let (datatype, mut target) = (Datatype::basic(element), target.to_vec());
    let count = size_of_val(source) / datatype.size() as usize;
    datatype.items(count).allow_misaligned().reduce(op).unpack(cast_slice(source), &mut target).unwrap();
    target
}

#[test]
fn unsigned_types_compare_as_unsigned_and_integers_wrap() {
    assert_eq!(reduce(Element::U8, Op::Max, &[255u8, 1], &[1, 255]), [255, 255]);
    assert_eq!(reduce(Element::U64, Op::Max, &[u64::MAX], &[1]), [u64::MAX]);
    assert_eq!(reduce(Element::I8, Op::Max, &[-1i8], &[1]), [1]);
    assert_eq!(reduce(Element::I32, Op::Sum, &[i32::MAX], &[1]), [i32::MIN]);
    assert_eq!(reduce(Element::I32, Op::LogicalAnd, &[2, 0], &[4, 4]), [1, 0]);
}

#[test]
fn nan_yields_the_source() {
    for op in [Op::Min, Op::Max] {
        let result = reduce(Element::F64, op, &[f64::NAN, 1.0], &[1.0, f64::NAN]);
        assert!(result[0].is_nan() && result[1] == 1.0, "{op} gave {result:?}");
    }
}

#[test]
fn nan_keeps_the_destination_of_a_location() {
    let (nan, one) = (f32::NAN.to_bits(), 1f32.to_bits());
    for op in [Op::MinLoc, Op::MaxLoc] {
        let destination = [one, 7, nan, 7, nan, 7];
        assert_eq!(reduce(Element::FloatInt, op, &[nan, 1, one, 1, nan, 1], &destination), destination);
    }
}

#[test]
fn ties_go_to_the_lower_index() {
    for op in [Op::MinLoc, Op::MaxLoc] {
        assert_eq!(reduce(Element::IntInt, op, &[5, 1, 5, 9], &[5, 4, 5, 4]), [5, 1, 5, 4]);
    }
}

#[test]
fn an_infinite_factor_gives_an_infinite_product() {
    let infinity = f64::INFINITY;
    assert_eq!(reduce(Element::C128, Op::Prod, &[infinity, f64::NAN], &[2.0, -3.0]), [infinity, -infinity]);
}

#[test]
fn repeated_indices_add_every_term() {
    let indices: Vec<i32> = (0..1000).map(|i| i * i % 3).collect();
    let bins = Datatype::indexed_block(1, &indices, &Datatype::of::<u32>()).unwrap();
    let mut counts = [0u32; 2];
    for round in 1..4 {
        bins.items(1).reduce(Op::Sum).unpack(cast_slice(&[1u32; 1000]), &mut counts).unwrap();
        assert_eq!(counts, [334 * round, 666 * round]);
    }
}

#[test]
fn refusals_name_their_cause() {
    let real = Datatype::of::<f32>();
    let error = real.items(1).reduce(Op::BitOr).unpack(&[0; 4], &mut [0f32]).unwrap_err();
    assert_eq!(error.to_string(), "the operation BitOr does not apply to f32");

    let sum = real.items(2).reduce(Op::Sum);
    assert_eq!(sum.pack_to_vec(&[0f32; 2]), Err(Error::NothingToCombine));
    assert_eq!(sum.unpack_at(&[0; 4], 2, &mut [0f32; 2]), Err(Error::InsideElement { offset: 2, start: 0 }));
    assert_eq!(sum.external32().unpack(&[0; 8], &mut [0f32; 2]), Err(Error::ReducingExternal32));

    let abi = if cfg!(target_endian = "big") { Abi::X86_64 } else { Abi::S390X };
    let foreign = Dialect { abi, ..Dialect::NATIVE }.basic(Element::I32);
    let error = foreign.items(1).reduce(Op::Sum).unpack(&[0; 4], &mut [0i32]).unwrap_err();
    assert_eq!(error, Error::OtherByteOrder { machine: abi.name() });
}

/// The words of a setting that Cargo has for this target, such as its linker.
fn target_setting(name: &str, default: &str) -> Vec<String> {
    let architecture = if cfg!(target_arch = "x86") { "i686" } else { std::env::consts::ARCH };
    let prefix = format!("CARGO_TARGET_{}", architecture.to_uppercase());
    let setting = std::env::vars().find(|(key, _)| key.starts_with(&prefix) && key.ends_with(name));
    setting.map_or(default.to_owned(), |(_, value)| value).split_whitespace().map(str::to_owned).collect()
}

fn run_long_double_in_c(input: &[u8]) -> Vec<u8> {
    let run = |words: Vec<String>, add: &dyn Fn(&mut Command) -> &mut Command| {
        let output = add(Command::new(&words[0]).args(&words[1..])).output().unwrap();
        assert!(output.status.success(), "{words:?}: {}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    };
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("long_double");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/c/long_double.c");
    let compiler = target_setting("_LINKER", if cfg!(target_arch = "x86") { "cc -m32" } else { "cc" });
    run(compiler, &|command| command.args(["-ffp-contract=off", source, "-o"]).arg(&program));
    let data = program.with_extension("in");
    fs::write(&data, input).unwrap();
    run(target_setting("_RUNNER", "env"), &|command| command.arg(&program).stdin(File::open(&data).unwrap()))
}

#[test]
fn long_double_arithmetic_is_the_c_compilers() {
    let (abi, real, complex) = (Abi::NATIVE, Element::LongDouble, Element::ComplexLongDouble);
    let size = abi.size_of(real);
    let significant = if abi.long_double_format() == FloatFormat::X87 { 10 } else { size };
    let (mut input, mut rng) = (vec![0; 4 * size * 5000], Case::new(basic(real), 1).rng());
    input.chunks_mut(size).for_each(|number| draw_number(real, abi, &mut rng, number));
    let output = run_long_double_in_c(&input);
    assert_eq!(output.len(), input.len() / 4 * 7);

    for (operands, answers) in input.chunks(4 * size).zip(output.chunks(7 * size)) {
        let (source, target) = operands.split_at(2 * size);
        let of_complex = [Op::Sum, Op::Prod].map(|op| reduce(complex, op, source, target));
        let of_real =
            [Op::Prod, Op::Min, Op::Max].map(|op| reduce(real, op, &source[..size], &target[..size]));
        let ours = [of_complex.concat(), of_real.concat()].concat();
        for (index, (ours, theirs)) in ours.chunks(size).zip(answers.chunks(size)).enumerate() {
            let same = ours[..significant] == theirs[..significant];
            let both_nan = is_nan(real, abi, ours) && is_nan(real, abi, theirs);
            assert!(same || both_nan, "result {index} of {operands:02x?}: {ours:02x?}, not {theirs:02x?}");
        }
    }
}

#[test]
fn transposes_with_whole_and_partial_bands() {
    for one in [Element::U8, Element::F32, Element::I64, Element::C128].map(basic) {
        let size = Case::new(one.clone(), 1).datatype().extent();
        // In the last shape, columns overlap the next row.
        for (columns, rows, pitch) in [(70, 37, 73), (3, 300, 3), (21, 20, -25), (40, 9, 6)] {
            let case = Case::new(resized(0, size, &vector(rows, 1, pitch, &one)), columns);
            check::reduction_with(&case, Op::Sum);
            check::external32(&case);
        }
    }
}
