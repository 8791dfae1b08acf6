//! What is kept with a type's normal form: its levels and tables on each GPU, and whether its items overlap.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use dtpack::offload::Piece;
use dtpack_cuda_kernels::{CHAIN, Level, RUN};

use crate::compile::{Compiled, Format, Survey, compile, survey};
use crate::device::{Allocation, Device};
use crate::{Error, Result};

/// One item, ready to run.
pub struct Program {
    device: usize,
    format: Format,
    /// The outermost levels, which leave room in a job for a loop over the items.
    pub chain: Vec<Level>,
    pub next: u32,
    /// A nest of strided loops needs none.
    pub tables: Option<Allocation>,
}

#[derive(Default)]
pub struct Programs {
    survey: OnceLock<Survey>,
    programs: Mutex<Vec<Arc<Program>>>,
    /// For the last count and extent on which the engine's proof failed, whether the items are disjoint all the same.
    last_sorted: Mutex<Option<((usize, i64), bool)>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Programs {
    pub fn of<'t>(piece: &Piece<'t>) -> Result<&'t Self> {
        piece.attachment().ok_or(Error::Unsupported("a type that another back end uses"))
    }

    pub fn survey(&self, piece: &Piece) -> Result<Survey> {
        self.survey
            .get()
            .copied()
            .map_or_else(|| survey(piece).map(|found| *self.survey.get_or_init(|| found)), Ok)
    }

    /// The device's context must be current.
    pub fn get(&self, piece: &Piece, device: &Device, format: Format) -> Result<Arc<Program>> {
        let mut programs = locked(&self.programs);
        if let Some(known) =
            programs.iter().find(|known| (known.device, known.format) == (device.number, format))
        {
            return Ok(known.clone());
        }
        let Compiled { levels, root: mut next, tables } = compile(piece, format)?;
        let mut chain = Vec::new();
        while let Some(&level) = levels.get(next as usize)
            && level.search.buckets == 0
            && chain.len() < CHAIN - 1
        {
            chain.push(level);
            next = level.next;
        }
        let needs_tables = next & RUN == 0 || chain.iter().any(|level| level.offsets != 0);
        let tables = needs_tables.then(|| device.upload(&tables)).transpose()?;
        let program = Arc::new(Program { device: device.number, format, chain, next, tables });
        programs.push(program.clone());
        Ok(program)
    }

    /// Whether the items name no byte twice, so that threads may write them in any order.
    pub fn are_disjoint(&self, piece: &Piece) -> Result<bool> {
        if piece.is_proven_disjoint() {
            return Ok(true);
        }
        let (items, mut last) = ((piece.count, piece.datatype.extent()), locked(&self.last_sorted));
        let verdict = last.filter(|&(known, _)| known == items).map_or_else(
            || piece.datatype.items(piece.count).overlap().map(|byte| byte.is_none()),
            |(_, verdict)| Ok(verdict),
        )?;
        *last = Some((items, verdict));
        Ok(verdict)
    }
}
