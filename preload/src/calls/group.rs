//! Which blocks of its two buffers a rank uses in a collective. MPI ignores the arguments for any others, which may
//! then be garbage.

use std::ffi::c_int;

use smallvec::SmallVec;

use crate::abi::Abi;
use crate::queries::{self, Outcome};
use crate::words::Handle;

#[derive(Clone, Copy, PartialEq)]
pub enum Pattern {
    Broadcast { root: c_int },
    Gather { root: c_int },
    Scatter { root: c_int },
    AllGather,
    AllToAll,
    NeighbourGather,
    NeighbourAllToAll,
}

/// A call, apart from its counts and types.
#[derive(Clone, Copy)]
pub struct Collective {
    pub pattern: Pattern,
    pub comm: Handle,
    /// The one sent from, and the one received into.
    pub buffers: [*mut u8; 2],
}

/// The blocks of one buffer.
#[derive(Default)]
pub struct Blocks {
    pub count: usize,
    /// Those that are neither read nor written, in order.
    pub unused: SmallVec<usize, 6>,
}

pub struct Group {
    pub rank: usize,
    pub is_between_groups: bool,
    /// Whether the data that this rank sends is in the buffer that it receives into.
    pub is_in_place: bool,
    /// Those sent, and those received.
    pub blocks: [Blocks; 2],
}

impl Collective {
    /// It fails, after calling the error handler, if the communicator is not valid.
    ///
    /// # Safety
    /// The MPI must be running.
    pub unsafe fn group(self, abi: &Abi) -> Outcome<Group> {
        let (comm, mut rank, mut ranks) = (self.comm, 0, 0);
        // SAFETY: the call checks the communicator.
        let is_between = queries::answer(|flag| unsafe { queries::is_intercommunicator(comm, flag) })?;
        // SAFETY: the communicator is valid.
        unsafe {
            queries::comm_rank(comm, &mut rank)?;
            (if is_between == 0 { queries::comm_size } else { queries::comm_remote_size })(comm, &mut ranks)?;
        }
        let (is_between_groups, all) = (is_between != 0, ranks as usize);
        let is_root = |root| root == if is_between_groups { abi.root } else { rank };
        let as_root = |root, blocks| if is_root(root) { blocks } else { 0 };
        let as_member = |root| usize::from((0..ranks).contains(&root));
        let mut blocks = match self.pattern {
            Pattern::Broadcast { root } => {
                [as_root(root, 1), if is_root(root) { 0 } else { as_member(root) }]
            }
            Pattern::Gather { root } => [as_member(root), as_root(root, all)],
            Pattern::Scatter { root } => [as_root(root, all), as_member(root)],
            Pattern::AllGather => [1, all],
            Pattern::AllToAll => [all, all],
            Pattern::NeighbourGather | Pattern::NeighbourAllToAll => [0, 0],
        }
        .map(|count| Blocks { count, ..Blocks::default() });
        if matches!(self.pattern, Pattern::NeighbourGather | Pattern::NeighbourAllToAll) {
            // SAFETY: the communicator is valid.
            blocks = unsafe { neighbours(abi, comm, rank) }?;
        }
        if self.pattern == Pattern::NeighbourGather {
            blocks[0] =
                Blocks { count: usize::from(blocks[0].count > blocks[0].unused.len()), ..Blocks::default() };
        }
        let in_place = self.buffers.map(|buffer| buffer.addr() as isize == abi.in_place);
        for side in (0..2).filter(|&side| in_place[side]) {
            blocks[side] = Blocks::default();
            if matches!(self.pattern, Pattern::Gather { .. } | Pattern::Scatter { .. })
                && blocks[1 - side].count > 0
            {
                blocks[1 - side].unused.push(rank as usize);
            }
        }
        let is_in_place = in_place[0] && matches!(self.pattern, Pattern::AllGather | Pattern::AllToAll);
        Ok(Group { rank: rank as usize, is_between_groups, is_in_place, blocks })
    }
}

/// A communicator without a topology has none, which the real call then refuses.
unsafe fn neighbours(abi: &Abi, comm: Handle, rank: c_int) -> Outcome<[Blocks; 2]> {
    let blocks = |ranks: &[c_int]| Blocks {
        count: ranks.len(),
        unused: (0..ranks.len()).filter(|&index| ranks[index] == abi.proc_null).collect(),
    };
    let [mut kind, mut sources, mut targets] = [0; 3];
    // SAFETY: each query suits the topology, and its arrays have the lengths that it is told.
    unsafe {
        queries::topology(comm, &mut kind)?;
        if kind == abi.cartesian {
            queries::cartesian_dimensions(comm, &mut sources)?;
            let mut ranks = (0..sources).map(|_| [0; 2]).collect::<SmallVec<_, 4>>();
            for (dimension, [below, above]) in (0..).zip(&mut ranks) {
                queries::cartesian_shift(comm, dimension, 1, below, above)?;
            }
            Ok([(); 2].map(|()| blocks(ranks.as_flattened())))
        } else if kind == abi.graph {
            queries::graph_degree(comm, rank, &mut sources)?;
            Ok([(); 2].map(|()| Blocks { count: sources as usize, ..Blocks::default() }))
        } else if kind == abi.distributed_graph {
            queries::distributed_graph_degrees(comm, &mut sources, &mut targets, &mut 0)?;
            let [from, to, weights] = &mut [sources, targets, sources.max(targets)]
                .map(|length| (0..length).map(|_| 0).collect::<SmallVec<_, 32>>());
            let weights = weights.as_mut_ptr();
            queries::distributed_graph_neighbours(
                comm,
                sources,
                from.as_mut_ptr(),
                weights,
                targets,
                to.as_mut_ptr(),
                weights,
            )?;
            Ok([blocks(to), blocks(from)])
        } else {
            Ok(Default::default())
        }
    }
}
