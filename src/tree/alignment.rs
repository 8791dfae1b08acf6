//! The set of addresses at which every element of a type is aligned.

/// A type is aligned at exactly the addresses that are `residue` modulo `modulus`, or at none.
///
/// Alignments are powers of two, so any number of elements' demands fold into one such congruence.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Alignment {
    /// The largest alignment of any element.
    modulus: u8,
    residue: Option<u8>,
}

impl Alignment {
    pub const ANY: Self = Self::of_element(1);

    pub const fn of_element(align: usize) -> Self {
        Self { modulus: align as u8, residue: Some(0) }
    }

    pub fn modulus(self) -> usize {
        self.modulus.into()
    }

    #[inline]
    pub fn accepts(self, address: i64) -> bool {
        self.residue == Some(self.reduce(address))
    }

    /// For copies of the type, one at `first`, whose distances from that one have only `distance_bits` set.
    #[inline]
    pub fn spread(self, first: i64, distance_bits: i64) -> Self {
        let residue = self.residue.filter(|_| self.reduce(distance_bits) == 0);
        Self { residue: residue.map(|r| self.reduce(i64::from(r).wrapping_sub(first))), ..self }
    }

    /// For this type and `other` at the same address.
    pub fn and(self, other: Self) -> Self {
        let (strict, loose) = if self.modulus >= other.modulus { (self, other) } else { (other, self) };
        Self { residue: strict.residue.filter(|&r| loose.accepts(r.into())), ..strict }
    }

    #[inline]
    fn reduce(self, address: i64) -> u8 {
        address as u8 & (self.modulus - 1)
    }
}
