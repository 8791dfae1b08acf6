//! One operation on one layout: every engine's bytes, then every engine's time.

use std::ops::AddAssign;

use anyhow::Result;
use dtpack::Element;
use dtpack_bench::{Buffer, Layout};

use crate::engine::{Engine, Memory, Operation};

const ROUNDS: usize = 9;
/// Calls before a kept type is timed, so that an engine which adapts to its use has settled.
const WARM_UP_CALLS: u32 = 200;
/// A slow engine's warm-up ends after this long.
const WARM_UP_NANOSECONDS: f64 = 2e9;
const SAMPLE_NANOSECONDS: f64 = 7e5;
/// An engine that has spent this long on a trial gives no more samples.
const BUDGET_NANOSECONDS: f64 = 1.5e8;

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    NotOffered,
    WrongBytes,
    Nanoseconds(f64),
}

impl Outcome {
    pub fn nanoseconds(self) -> Option<f64> {
        if let Outcome::Nanoseconds(time) = self { Some(time) } else { None }
    }
}

pub struct Trial {
    operation: Operation,
    typed: Buffer,
    packed: Buffer,
    /// What the buffer that is written should hold afterwards.
    expected: Vec<u8>,
}

impl Trial {
    /// There is no trial of sums for a layout of mixed elements.
    pub fn new(layout: &Layout, operation: Operation) -> Option<Self> {
        let (typed, packed) = layout.buffers();
        let expected = match operation {
            Operation::Unpack => layout.unpacked(&packed, &typed),
            Operation::Sum => {
                return match layout.datatype.elements().collect::<Vec<_>>()[..] {
                    [Element::I8] => Some(Self::sum::<i8>(layout, typed, packed)),
                    [Element::I16] => Some(Self::sum::<i16>(layout, typed, packed)),
                    [Element::I32] => Some(Self::sum::<i32>(layout, typed, packed)),
                    [Element::F32] => Some(Self::sum::<f32>(layout, typed, packed)),
                    [Element::F64 | Element::C128] => Some(Self::sum::<f64>(layout, typed, packed)),
                    _ => None,
                };
            }
            _ => layout.packed(&typed),
        };
        Some(Self { operation, typed, packed, expected })
    }

    fn sum<T: bytemuck::Pod + From<i8> + AddAssign>(layout: &Layout, typed: Buffer, packed: Buffer) -> Self {
        let (typed, packed) = (typed.with_numbers::<T>(), packed.with_numbers::<T>());
        let mut sums = Buffer::noise(layout.size(), 2);
        layout.pack_by_hand(&typed, &mut sums);
        for (sum, &term) in
            bytemuck::cast_slice_mut::<_, T>(&mut sums).iter_mut().zip(bytemuck::cast_slice(&packed))
        {
            *sum += term;
        }
        Self { operation: Operation::Sum, expected: layout.unpacked(&sums, &typed), typed, packed }
    }

    /// Each engine's best sample. They take turns, so that a change in the machine's speed reaches all alike.
    pub fn run(&self, engines: &mut [Engine], memory: &mut Memory) -> Result<Vec<Outcome>> {
        let outcomes = engines.iter_mut().map(|engine| self.check(engine, memory));
        let mut outcomes = outcomes.collect::<Result<Vec<_>>>()?;
        for (engine, outcome) in engines.iter_mut().zip(&outcomes) {
            if self.operation.keeps_type() && outcome.nanoseconds().is_some() {
                self.warm_up(engine, memory)?;
            }
        }
        let mut spent = vec![0.0; engines.len()];
        for _ in 0..ROUNDS {
            for ((engine, outcome), spent) in engines.iter_mut().zip(&mut outcomes).zip(&mut spent) {
                if let Outcome::Nanoseconds(best) = outcome
                    && *spent < BUDGET_NANOSECONDS
                {
                    let repeats = (SAMPLE_NANOSECONDS / *best).max(1.0) as u32;
                    let taken = engine.time(self.operation, repeats, memory)?.max(1.0);
                    *spent += taken;
                    *best = best.min(taken / f64::from(repeats));
                }
            }
        }
        // An engine may change its method for a type that it has used often.
        if self.check(&mut engines[0], memory)? == Outcome::WrongBytes {
            outcomes[0] = Outcome::WrongBytes;
        }
        Ok(outcomes)
    }

    fn warm_up(&self, engine: &mut Engine, memory: &mut Memory) -> Result<()> {
        let mut spent = 0.0;
        for _ in 0..WARM_UP_CALLS {
            if spent < WARM_UP_NANOSECONDS {
                spent += engine.time(self.operation, 1, memory)?;
            }
        }
        Ok(())
    }

    fn check(&self, engine: &mut Engine, memory: &mut Memory) -> Result<Outcome> {
        if !engine.offers(self.operation) {
            return Ok(Outcome::NotOffered);
        }
        let (typed, packed) = memory.buffers(self.typed.len(), self.packed.len());
        typed.copy_from_slice(&self.typed);
        packed.copy_from_slice(&self.packed);
        engine.check(self.operation, memory)?;
        let (typed, packed) = memory.buffers(self.typed.len(), self.packed.len());
        let is_right = match self.operation {
            Operation::Unpack | Operation::Sum => *typed == self.expected && *packed == *self.packed,
            _ => *packed == self.expected && *typed == *self.typed,
        };
        Ok(if is_right { Outcome::Nanoseconds(f64::INFINITY) } else { Outcome::WrongBytes })
    }
}
