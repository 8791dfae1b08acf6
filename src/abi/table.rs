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

    /// Every known machine.
    pub const ALL: &[&Abi] = &[Self::X86_64, Self::I686, Self::S390X, Self::AARCH64, Self::ARMV7];

    /// The machine that this code was compiled for.
    pub const NATIVE: &Abi = {
        cfg_if::cfg_if! {
            if #[cfg(all(target_os = "linux", target_arch = "x86_64", target_pointer_width = "64"))] {
                Self::X86_64
            } else if #[cfg(all(target_os = "linux", target_arch = "x86"))] {
                Self::I686
            } else if #[cfg(all(target_os = "linux", target_arch = "s390x"))] {
                Self::S390X
            } else if #[cfg(all(target_os = "linux", target_arch = "aarch64", target_endian = "little"))] {
                Self::AARCH64
            } else if #[cfg(all(target_os = "linux", target_arch = "arm", target_endian = "little"))] {
                Self::ARMV7
            } else {
                compile_error!("dtpack does not know this target's C types: add a row to src/abi/table.rs")
            }
        }
    };
}
