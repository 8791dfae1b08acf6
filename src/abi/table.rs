//! One row for each known machine.

use super::{Abi, ByteOrder, Class, FloatFormat, Scalar};

const fn long_double(format: FloatFormat, size: u8, align: u8) -> Scalar {
    Scalar { class: Class::Float(format), size, align }
}

const UNSIGNED_WCHAR: Scalar = Scalar::natural(Class::Unsigned, 4);

impl Abi {
    /// Linux on x86-64.
    pub const X86_64: &Abi = &Abi {
        name: "x86_64",
        byte_order: ByteOrder::Little,
        pointer_size: 8,
        long_size: 8,
        align_of_64_bits: 8,
        align_of_i128: 16,
        char_class: Class::Signed,
        wchar: Scalar::INT,
        long_double: long_double(FloatFormat::X87, 16, 16),
    };

    /// Linux on 32-bit x86.
    pub const I686: &Abi = &Abi {
        name: "i686",
        pointer_size: 4,
        long_size: 4,
        align_of_64_bits: 4,
        long_double: long_double(FloatFormat::X87, 12, 4),
        ..*Self::X86_64
    };

    /// Linux on IBM Z.
    pub const S390X: &Abi = &Abi {
        name: "s390x",
        byte_order: ByteOrder::Big,
        align_of_i128: 8,
        char_class: Class::Unsigned,
        long_double: long_double(FloatFormat::Binary128, 16, 8),
        ..*Self::X86_64
    };

    /// Linux on 64-bit Arm.
    pub const AARCH64: &Abi = &Abi {
        name: "aarch64",
        char_class: Class::Unsigned,
        wchar: UNSIGNED_WCHAR,
        long_double: long_double(FloatFormat::Binary128, 16, 16),
        ..*Self::X86_64
    };

    /// Linux on 32-bit Arm.
    pub const ARMV7: &Abi = &Abi {
        name: "armv7",
        pointer_size: 4,
        long_size: 4,
        align_of_i128: 8,
        long_double: long_double(FloatFormat::Binary64, 8, 8),
        ..*Self::AARCH64
    };

    /// Linux on little-endian POWER, with IBM's `long double`: GCC's default, which Debian keeps.
    pub const PPC64LE: &Abi = &Abi {
        name: "ppc64le",
        char_class: Class::Unsigned,
        long_double: long_double(FloatFormat::DoubleDouble, 16, 16),
        ..*Self::X86_64
    };

    /// Linux on little-endian POWER, with `-mabi=ieeelongdouble`, as on Fedora.
    ///
    /// Rust has one target for both formats. The one that the target's C compiler uses is native.
    pub const PPC64LE_IEEE: &Abi = &Abi {
        name: "ppc64le-ieee",
        long_double: long_double(FloatFormat::Binary128, 16, 16),
        ..*Self::PPC64LE
    };

    /// Linux on 64-bit RISC-V.
    pub const RISCV64: &Abi = &Abi { name: "riscv64", wchar: Scalar::INT, ..*Self::AARCH64 };

    /// macOS on x86-64.
    pub const MACOS_X86_64: &Abi = &Abi { name: "macos-x86_64", ..*Self::X86_64 };

    /// macOS on Apple silicon.
    pub const MACOS_ARM64: &Abi =
        &Abi { name: "macos-arm64", long_double: long_double(FloatFormat::Binary64, 8, 8), ..*Self::X86_64 };

    /// 64-bit Windows with Microsoft's C types, on x86-64 or Arm.
    pub const WINDOWS: &Abi = &Abi {
        name: "windows",
        long_size: 4,
        wchar: Scalar::natural(Class::Unsigned, 2),
        long_double: long_double(FloatFormat::Binary64, 8, 8),
        ..*Self::X86_64
    };

    /// Windows on x86-64 with MinGW's C types.
    pub const WINDOWS_GNU: &Abi =
        &Abi { name: "windows-gnu", long_double: Self::X86_64.long_double, ..*Self::WINDOWS };

    /// Linux with glibc on big-endian POWER.
    pub const PPC64: &Abi = &Abi { name: "ppc64", byte_order: ByteOrder::Big, ..*Self::PPC64LE };

    /// Linux with musl on little-endian POWER.
    pub const PPC64LE_MUSL: &Abi = &Abi {
        name: "ppc64le-musl",
        long_double: long_double(FloatFormat::Binary64, 8, 8),
        ..*Self::PPC64LE
    };

    /// Linux with musl on big-endian POWER.
    pub const PPC64_MUSL: &Abi =
        &Abi { name: "ppc64-musl", byte_order: ByteOrder::Big, ..*Self::PPC64LE_MUSL };

    /// Linux on 64-bit LoongArch.
    pub const LOONGARCH64: &Abi = &Abi { name: "loongarch64", char_class: Class::Signed, ..*Self::RISCV64 };

    /// Linux on little-endian 64-bit MIPS.
    pub const MIPS64EL: &Abi = &Abi { name: "mips64el", ..*Self::LOONGARCH64 };

    /// Linux on 64-bit SPARC.
    pub const SPARC64: &Abi = &Abi { name: "sparc64", byte_order: ByteOrder::Big, ..*Self::LOONGARCH64 };

    /// FreeBSD on x86-64.
    pub const FREEBSD_X86_64: &Abi = &Abi { name: "freebsd-x86_64", ..*Self::X86_64 };

    /// FreeBSD on 64-bit Arm.
    pub const FREEBSD_AARCH64: &Abi = &Abi { name: "freebsd-aarch64", ..*Self::AARCH64 };

    /// Every known machine.
    pub const ALL: &[&Abi] = &[
        Self::X86_64,
        Self::I686,
        Self::S390X,
        Self::AARCH64,
        Self::ARMV7,
        Self::PPC64LE,
        Self::PPC64LE_IEEE,
        Self::RISCV64,
        Self::MACOS_X86_64,
        Self::MACOS_ARM64,
        Self::WINDOWS,
        Self::WINDOWS_GNU,
        Self::PPC64,
        Self::PPC64LE_MUSL,
        Self::PPC64_MUSL,
        Self::LOONGARCH64,
        Self::MIPS64EL,
        Self::SPARC64,
        Self::FREEBSD_X86_64,
        Self::FREEBSD_AARCH64,
    ];

    /// The machine that this code was compiled for.
    pub const NATIVE: &Abi = match Self::for_target() {
        Some(abi) => abi,
        None => panic!("dtpack does not know this target's C types: add a row to src/abi/table.rs"),
    };

    const fn for_target() -> Option<&'static Abi> {
        let linux = cfg!(all(target_os = "linux", any(target_env = "gnu", target_env = "musl")));
        let (macos, windows) = (cfg!(target_os = "macos"), cfg!(target_os = "windows"));
        let (x86_64, aarch64) = (cfg!(target_arch = "x86_64"), cfg!(target_arch = "aarch64"));
        let (power, musl) = (cfg!(target_arch = "powerpc64"), cfg!(target_env = "musl"));
        let (freebsd, big) = (cfg!(target_os = "freebsd"), cfg!(target_endian = "big"));
        let row = match () {
            _ if linux && x86_64 => Self::X86_64,
            _ if linux && cfg!(target_arch = "x86") => Self::I686,
            _ if linux && cfg!(target_arch = "s390x") => Self::S390X,
            _ if linux && aarch64 => Self::AARCH64,
            _ if linux && cfg!(target_arch = "arm") => Self::ARMV7,
            _ if linux && power && musl && big => Self::PPC64_MUSL,
            _ if linux && power && musl => Self::PPC64LE_MUSL,
            _ if linux && power && big => Self::PPC64,
            _ if linux && power && cfg!(long_double_is_binary128) => Self::PPC64LE_IEEE,
            _ if linux && power => Self::PPC64LE,
            _ if linux && cfg!(target_arch = "riscv64") => Self::RISCV64,
            _ if linux && cfg!(target_arch = "loongarch64") => Self::LOONGARCH64,
            _ if linux && cfg!(target_arch = "mips64") => Self::MIPS64EL,
            _ if linux && cfg!(target_arch = "sparc64") => Self::SPARC64,
            _ if freebsd && x86_64 => Self::FREEBSD_X86_64,
            _ if freebsd && aarch64 => Self::FREEBSD_AARCH64,
            _ if macos && x86_64 => Self::MACOS_X86_64,
            _ if macos && aarch64 => Self::MACOS_ARM64,
            _ if windows && x86_64 && cfg!(target_env = "gnu") => Self::WINDOWS_GNU,
            _ if windows && (x86_64 || aarch64) => Self::WINDOWS,
            _ => return None,
        };
        // x32, ILP32 and the other byte order share an architecture's name, but not its row.
        let same_order = matches!(row.byte_order, ByteOrder::Big) == big;
        if same_order && row.pointer_size as usize == size_of::<usize>() { Some(row) } else { None }
    }
}

// Evaluated even by `cargo check`, so that an unknown target is refused at once.
const _: &Abi = Abi::NATIVE;
