//! Holds the ABI table against C compilers. A row becomes static assertions, so nothing needs to run.

use std::io::Write;
use std::process::{Command, Stdio};

use dtpack::{Abi, ByteOrder, Dialect, Element, FloatFormat};

const PRELUDE: &str = "
#include <float.h>
#include <stddef.h>
#include <stdint.h>
#ifdef __FLT16_MANT_DIG__
typedef _Float16 half;
#else
typedef int16_t half;
#endif
#ifdef __BFLT16_MANT_DIG__
typedef __bf16 brain;
#else
typedef int16_t brain;
#endif
#if LDBL_MANT_DIG == 113
typedef long double quad;
#elif defined __SIZEOF_FLOAT128__
typedef __float128 quad;
#else
typedef struct { _Alignas(__SIZEOF_POINTER__ == 4 && __BIGGEST_ALIGNMENT__ < 16 ? 8 : 16) char bytes[16]; } quad;
#endif
";

enum CType {
    Scalar(&'static str),
    Complex(&'static str),
    /// So many of a type that only some compilers can compute with.
    Reals(&'static str, usize),
    Pair(&'static str, &'static str),
}

fn c_type(element: Element) -> CType {
    use {CType::*, Element as E};
    match element {
        E::Bool | E::Logical1 => Scalar("_Bool"),
        E::Char => Scalar("char"),
        E::SChar => Scalar("signed char"),
        E::Byte | E::UChar | E::Packed => Scalar("unsigned char"),
        E::WChar => Scalar("wchar_t"),
        E::I8 => Scalar("int8_t"),
        E::I16 => Scalar("short"),
        E::I32 => Scalar("int"),
        E::I64 => Scalar("long long"),
        E::I128 => Scalar("__int128"),
        E::U8 => Scalar("uint8_t"),
        E::U16 | E::Logical2 => Scalar("uint16_t"),
        E::U32 | E::Logical4 => Scalar("uint32_t"),
        E::U64 | E::Logical8 => Scalar("uint64_t"),
        E::U128 | E::Logical16 => Scalar("unsigned __int128"),
        E::Long => Scalar("long"),
        E::ULong => Scalar("unsigned long"),
        E::Isize => Scalar("intptr_t"),
        E::Usize => Scalar("size_t"),
        E::F16 => Scalar("half"),
        E::Bf16 => Scalar("brain"),
        E::F32 => Scalar("float"),
        E::F64 => Scalar("double"),
        E::LongDouble => Scalar("long double"),
        E::C64 => Complex("float"),
        E::C128 => Complex("double"),
        E::ComplexLongDouble => Complex("long double"),
        E::ShortInt => Pair("short", "int"),
        E::IntInt => Pair("int", "int"),
        E::LongInt => Pair("long", "int"),
        E::FloatInt => Pair("float", "int"),
        E::DoubleInt => Pair("double", "int"),
        E::LongDoubleInt => Pair("long double", "int"),
        E::FloatFloat => Pair("float", "float"),
        E::DoubleDouble => Pair("double", "double"),
        E::F128 => Reals("quad", 1),
        E::C32 => Reals("half", 2),
        E::C256 => Reals("quad", 2),
        _ => panic!("name the C type of {element}"),
    }
}

fn assertion(claim: String) -> String {
    format!("_Static_assert({claim}, \"{claim}\");\n")
}

fn element_claims(abi: &'static Abi, element: Element) -> String {
    let datatype = Dialect { abi, ..Dialect::NATIVE }.basic(element);
    let (name, size) = (format!("the_{element}"), abi.size_of(element));
    let mut claims = vec![
        format!("sizeof({name}) == {}", datatype.extent()),
        format!("_Alignof({name}) == {}", abi.align_of(element)),
    ];
    let definition = match c_type(element) {
        CType::Scalar(scalar) => {
            claims.push(format!("sizeof({name}) == {size}"));
            // Only under `__builtin_constant_p` does Clang compare floats in a constant.
            let negative = format!("({name})-1 < 0");
            let signed = u8::from(abi.is_signed(element));
            claims.push(format!("(__builtin_constant_p({negative}) ? {negative} : 2) == {signed}"));
            scalar.to_owned()
        }
        CType::Complex(real) => {
            claims.push(format!("sizeof({name}) == {size}"));
            format!("{real} _Complex")
        }
        CType::Reals(real, count) => {
            claims.push(format!("sizeof({name}) == {size}"));
            format!("struct {{ {real} parts[{count}]; }}")
        }
        CType::Pair(value, index) => {
            claims.push(format!("sizeof({value}) + sizeof({index}) == {size}"));
            claims.push(format!("offsetof({name}, index) + sizeof({index}) == {}", datatype.true_extent()));
            format!("struct {{ {value} value; {index} index; }}")
        }
    };
    format!("typedef {definition} {name};\n") + &claims.into_iter().map(assertion).collect::<String>()
}

fn claims(abi: &'static Abi) -> String {
    let order = match abi.byte_order() {
        ByteOrder::Little => "LITTLE",
        ByteOrder::Big => "BIG",
    };
    let significand_bits = match abi.long_double_format() {
        FloatFormat::Binary64 => 53,
        FloatFormat::X87 => 64,
        FloatFormat::DoubleDouble => 106,
        FloatFormat::Binary128 => 113,
        other => panic!("no long double is {other:?}"),
    };
    // C has no 128-bit integers on 32-bit machines, where they follow Rust.
    let in_c = |element: &&Element| {
        abi.size_of(Element::Usize) == 8
            || !matches!(element, Element::I128 | Element::U128 | Element::Logical16)
    };
    let elements = Element::ALL.iter().filter(in_c).map(|&element| element_claims(abi, element));
    PRELUDE.to_owned()
        + &assertion(format!("__BYTE_ORDER__ == __ORDER_{order}_ENDIAN__"))
        + &assertion(format!("LDBL_MANT_DIG == {significand_bits}"))
        + &elements.collect::<String>()
}

/// The compiler's complaints about the row, if it has any.
fn check(abi: &'static Abi, compiler: &str) -> Result<(), String> {
    let mut words = compiler.split_whitespace();
    let mut child = Command::new(words.next().unwrap())
        .args(words)
        .args(["-std=gnu11", "-ffreestanding", "-fsyntax-only", "-w", "-xc", "-"])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap_or_else(|error| panic!("cannot run {compiler}: {error}"));
    child.stdin.take().unwrap().write_all(claims(abi).as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into_owned()) }
}

/// The C compiler that Cargo links this target with.
fn target_compiler() -> String {
    let (architecture, default) = match std::env::consts::ARCH {
        "x86" => ("i686", "cc -m32"),
        other => (other, "cc"),
    };
    let prefix = format!("CARGO_TARGET_{}", architecture.to_uppercase());
    let linker = std::env::vars().find(|(name, _)| name.starts_with(&prefix) && name.ends_with("_LINKER"));
    linker.map_or(default.to_owned(), |(_, compiler)| compiler)
}

#[test]
fn the_native_row_matches_the_c_compiler() {
    check(Abi::NATIVE, &target_compiler()).unwrap_or_else(|complaints| panic!("{complaints}"));
}

#[test]
fn the_c_compiler_rejects_another_machines_row() {
    let other = if Abi::NATIVE == Abi::I686 { Abi::X86_64 } else { Abi::I686 };
    assert!(check(other, &target_compiler()).unwrap_err().contains("sizeof(the_ld) =="));
}

#[test]
fn the_native_row_matches_rust() {
    fn check<T: dtpack::Primitive>() {
        let found = (Abi::NATIVE.size_of(T::ELEMENT), Abi::NATIVE.align_of(T::ELEMENT));
        assert_eq!(found, (size_of::<T>(), align_of::<T>()), "{}", T::ELEMENT);
    }
    macro_rules! check_each {
        ($($rust:ty)*) => { $(check::<$rust>();)* };
    }
    check_each!(bool i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize half::f16 half::bf16 f32 f64);
    check_each!(num_complex::Complex32 num_complex::Complex64);
}

#[test]
fn every_row_is_found_by_its_name() {
    for &abi in Abi::ALL {
        assert_eq!(Abi::named(&abi.name().to_uppercase()), Some(abi));
    }
}

#[test]
#[ignore = "needs Clang 16 or later, and Debian's GCC for each Linux machine"]
fn every_row_matches_its_cross_compilers() {
    for &abi in Abi::ALL {
        let (gcc, clang_targets): (Option<&str>, &[&str]) = match abi.name() {
            "x86_64" => (Some("x86_64-linux-gnu-gcc"), &["x86_64-linux-musl"]),
            "i686" => (Some("i686-linux-gnu-gcc"), &["i686-linux-musl"]),
            "s390x" => (Some("s390x-linux-gnu-gcc"), &["s390x-linux-musl"]),
            "aarch64" => (Some("aarch64-linux-gnu-gcc"), &["aarch64-linux-musl"]),
            "armv7" => {
                (Some("arm-linux-gnueabihf-gcc"), &["armv7-linux-musleabihf", "armv5te-linux-gnueabi"])
            }
            "ppc64le" => (Some("powerpc64le-linux-gnu-gcc -mabi=ibmlongdouble"), &[]),
            "ppc64le-ieee" => (Some("powerpc64le-linux-gnu-gcc -mabi=ieeelongdouble"), &[]),
            "riscv64" => (Some("riscv64-linux-gnu-gcc"), &["riscv64-linux-musl"]),
            "macos-x86_64" => (None, &["x86_64-apple-macos"]),
            "macos-arm64" => (None, &["arm64-apple-macos"]),
            "windows" => (None, &["x86_64-windows-msvc", "aarch64-windows-msvc", "aarch64-windows-gnu"]),
            "windows-gnu" => (None, &["x86_64-windows-gnu"]),
            "ppc64" => (None, &["powerpc64-linux-gnu"]),
            "ppc64le-musl" => (None, &["powerpc64le-linux-musl"]),
            "ppc64-musl" => (None, &["powerpc64-linux-musl"]),
            "loongarch64" => (None, &["loongarch64-linux-gnu", "loongarch64-linux-musl"]),
            "mips64el" => (None, &["mips64el-linux-gnuabi64"]),
            "sparc64" => (None, &["sparc64-linux-gnu"]),
            "freebsd-x86_64" => (None, &["x86_64-freebsd"]),
            "freebsd-aarch64" => (None, &["aarch64-freebsd"]),
            other => panic!("name a compiler for {other}"),
        };
        let clangs = clang_targets.iter().map(|target| format!("clang -nostdlibinc --target={target}"));
        for compiler in gcc.map(str::to_owned).into_iter().chain(clangs) {
            check(abi, &compiler).unwrap_or_else(|complaints| panic!("{compiler}: {complaints}"));
        }
    }
}
