//! Builds the engine's type from the constructor calls that made an MPI's.
//!
//! MPIs differ from the standard on bounds. So each type gets the MPI's extent, and is refused unless its size and true
//! bounds are the MPI's too.

use std::borrow::Cow;
use std::ffi::{CStr, c_int};
use std::slice;

use dtpack::{Constructor, Datatype, Dialect, Distribution, Element, Order};
use num_traits::PrimInt;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Envelope, Source};
use crate::abi::{Abi, Combiner};
use crate::queries;
use crate::report::Reason::{self, NoMemory, NotRepaid, Untranslatable};
use crate::words::{Handle, Scratch};

/// Translation recurses, perhaps on a thread with a small stack.
const DEEPEST: usize = 64;

/// A type with more has cost the MPI several times as much to build as it costs to translate, so those are cheap.
const MANY_CONSTRUCTORS: usize = 64;

/// Translates a live type. It gives up when it has spent `budget` nanoseconds.
pub fn translate(source: &impl Source, handle: Handle, budget: u32) -> Result<Datatype, Reason> {
    let mut translator = Translator {
        source,
        budget,
        built: SmallVec::new(),
        members: FxHashMap::default(),
        held: SmallVec::new(),
    };
    let root = translator.build(handle, 0)?;
    Ok(translator.built.swap_remove(root).into_owned())
}

struct Translator<'s, S: Source> {
    source: &'s S,
    budget: u32,
    built: SmallVec<Cow<'s, Datatype>, 6>,
    /// The place in `built` of each derived member of a struct, since members may share their types.
    members: FxHashMap<Handle, usize>,
    /// The children that the MPI has handed out. They are released last, so that no handle comes back meanwhile.
    held: SmallVec<Handle, 8>,
}

impl<S: Source> Drop for Translator<'_, S> {
    fn drop(&mut self) {
        // SAFETY: each came from `contents`, and is not used again.
        self.held.iter().for_each(|&child| unsafe { self.source.release(child) });
    }
}

impl<'s, S: Source> Translator<'s, S> {
    fn keep(&mut self, datatype: Cow<'s, Datatype>) -> Result<usize, Reason> {
        self.built.try_reserve(1).map_err(|_| NoMemory)?;
        self.built.push(datatype);
        Ok(self.built.len() - 1)
    }

    /// The place in `built` of a child, which its parent keeps alive.
    fn child(&mut self, handle: Handle, depth: usize) -> Result<usize, Reason> {
        // SAFETY: the parent outlives the translator.
        match unsafe { super::known(handle) } {
            Some(translation) => self.keep(Cow::Borrowed(&translation?.get().datatype)),
            None => self.build(handle, depth + 1),
        }
    }

    fn member(&mut self, handle: Handle, depth: usize) -> Result<usize, Reason> {
        if let Some(&place) = self.members.get(&handle) {
            return Ok(place);
        }
        let place = self.child(handle, depth)?;
        if matches!(self.built[place], Cow::Owned(_)) {
            self.members.try_reserve(1).map_err(|_| NoMemory)?;
            self.members.insert(handle, place);
        }
        Ok(place)
    }

    fn build(&mut self, handle: Handle, depth: usize) -> Result<usize, Reason> {
        // SAFETY: the type is alive.
        let (envelope, bounds) = unsafe { (self.source.envelope(handle), self.source.bounds(handle)) };
        let envelope = envelope.filter(|_| depth < DEEPEST).ok_or(Untranslatable)?;
        let mut place = match envelope.combiner {
            Combiner::Named => self.keep(Cow::Owned(named(handle, bounds.size).map_err(refusal)?))?,
            _ => self.derive(handle, envelope, depth)?,
        };
        let datatype = &*self.built[place];
        // On 32 bits the MPI's sums of absolute addresses wrap.
        let data = (datatype.true_lb() as isize, datatype.true_extent() as isize);
        if datatype.size() != bounds.size || (bounds.size > 0 && data != (bounds.true_lb, bounds.true_extent))
        {
            return Err(Untranslatable);
        } else if datatype.extent() != bounds.extent as i64 {
            let resized = Datatype::resized(bounds.lb, bounds.extent, datatype).map_err(refusal)?;
            place = self.keep(Cow::Owned(resized))?;
        }
        if envelope.combiner == Combiner::Named && depth > 0 {
            // Predefined types never die, so later translations need not ask for their names.
            super::remember(handle, Some(self.built[place].clone().into_owned()), true, || true);
        }
        Ok(place)
    }

    fn derive(&mut self, handle: Handle, envelope: Envelope, depth: usize) -> Result<usize, Reason> {
        // Lists cost far less here than they cost the MPI in one transfer, so only constructors are charged.
        let cost = S::CONSTRUCTOR_COST / if self.built.len() < MANY_CONSTRUCTORS { 1 } else { 8 };
        self.budget = self.budget.checked_sub(cost).ok_or(NotRepaid)?;
        let (Envelope { ints, addresses, counts, children, .. }, abi) = (envelope, self.source.abi());
        let mut scratch = Scratch::default();
        let shapes =
            [(ints, 4), (addresses, size_of::<isize>()), (counts, 8), (children, abi.handle_width())];
        let arrays = scratch.arrays(shapes).ok_or(NoMemory)?;
        self.held.try_reserve(if S::HANDS_OUT_CHILDREN { children } else { 0 }).map_err(|_| NoMemory)?;
        // SAFETY: the type is alive, the arrays have the envelope's lengths, and the MPI fills them.
        let (ints, addresses, counts, handles) = unsafe {
            self.source.contents(handle, envelope, arrays).ok_or(Untranslatable)?;
            (
                slice::from_raw_parts(arrays[0].pointer::<c_int>(), ints),
                slice::from_raw_parts(arrays[1].pointer::<isize>(), addresses),
                slice::from_raw_parts(arrays[2].pointer::<i64>(), counts),
                (0..children).map(|index| arrays[3].handle(index)),
            )
        };
        if S::HANDS_OUT_CHILDREN {
            self.held.extend(handles.clone());
        }
        let (mut places, mut last) = (SmallVec::<usize, 8>::new(), None);
        places.try_reserve(children).map_err(|_| NoMemory)?;
        for child in handles {
            let place = match last {
                Some((same, place)) if same == child => place,
                _ if children == 1 => self.child(child, depth)?,
                _ => self.member(child, depth)?,
            };
            last = Some((child, place));
            places.push(place);
        }
        if envelope.combiner == Combiner::Wrapper {
            return places.first().copied().ok_or(Untranslatable);
        }
        let mut types = SmallVec::<&Datatype, 8>::new();
        types.try_reserve(children).map_err(|_| NoMemory)?;
        types.extend(places.iter().map(|&place| &*self.built[place]));
        let made = match counts {
            [] => construct(
                abi,
                envelope.combiner,
                Arguments { ints, counts: ints, addresses, are_large: false },
                &types,
            ),
            _ => construct(
                abi,
                envelope.combiner,
                Arguments { ints, counts, addresses: counts, are_large: true },
                &types,
            ),
        };
        drop(types);
        self.keep(Cow::Owned(made.ok_or(Untranslatable)?.map_err(refusal)?))
    }
}

fn refusal(error: dtpack::Error) -> Reason {
    if matches!(error, dtpack::Error::OutOfMemory { .. }) { NoMemory } else { Untranslatable }
}

/// The element of that name, so that reports show it and its alignment is checked. Any other type is its bytes.
#[cold]
fn named(handle: Handle, size: u64) -> dtpack::Result<Datatype> {
    let mut name = [0u8; 512];
    // SAFETY: the type is alive, and no MPI has a longer name.
    let _ = unsafe { queries::type_name(handle, name.as_mut_ptr().cast(), &mut 0) };
    let element =
        CStr::from_bytes_until_nul(&name).ok().and_then(|name| name.to_str().ok()?.parse::<Datatype>().ok());
    match element
        .filter(|element| element.size() == size && matches!(element.constructor(), Constructor::Basic(_)))
    {
        Some(element) => Ok(element),
        None => Datatype::contig(size, &Dialect::NATIVE.build(Constructor::Basic(Element::Byte))?),
    }
}

/// What `MPI_Type_get_contents` gives. After a `_c` constructor, counts and addresses share the list of large counts.
/// The addresses are then its last entries.
struct Arguments<'a, C, A> {
    ints: &'a [c_int],
    counts: &'a [C],
    addresses: &'a [A],
    are_large: bool,
}

fn last<T>(list: &[T], length: usize) -> Option<&[T]> {
    list.get(list.len().checked_sub(length)?..)
}

/// `None` if the arguments do not have the standard's shape.
fn construct<C: PrimInt, A: PrimInt>(
    abi: &Abi,
    combiner: Combiner,
    Arguments { ints, counts, addresses, are_large }: Arguments<C, A>,
    children: &[&Datatype],
) -> Option<dtpack::Result<Datatype>> {
    let (&count, rest) = counts.split_first()?;
    let (length, block) = (count.to_usize()?, rest.first().copied());
    let order = || Some(if *ints.last()? == abi.fortran_order { Order::Fortran } else { Order::C });
    if combiner == Combiner::Struct {
        return Some(Datatype::structure(rest.get(..length)?, last(addresses, length)?, children));
    }
    let child = *children.first()?;
    Some(match combiner {
        Combiner::Contiguous => Datatype::contig(count, child),
        Combiner::Vector => Datatype::vector(count, block?, *rest.get(1)?, child),
        Combiner::Hvector => Datatype::hvector(count, block?, *addresses.last()?, child),
        Combiner::Indexed => Datatype::indexed(rest.get(..length)?, last(rest, length)?, child),
        Combiner::Hindexed => Datatype::hindexed(rest.get(..length)?, last(addresses, length)?, child),
        Combiner::IndexedBlock => Datatype::indexed_block(block?, last(rest, length)?, child),
        Combiner::HindexedBlock => Datatype::hindexed_block(block?, last(addresses, length)?, child),
        Combiner::Subarray => {
            let dimensions = usize::try_from(*ints.first()?).ok()?.max(1);
            let mut lists = if are_large { counts } else { rest }.chunks_exact(dimensions);
            Datatype::subarray(order()?, lists.next()?, lists.next()?, lists.next()?, child)
        }
        Combiner::Darray => {
            let (rank, dimensions) = (*ints.get(1)?, usize::try_from(*ints.get(2)?).ok()?.max(1));
            let sizes = counts.get(if are_large { 0 } else { 3 }..)?.get(..dimensions)?;
            let mut lists = last(ints, 3 * dimensions + 1)?.chunks_exact(dimensions);
            let dealing = lists
                .next()?
                .iter()
                .zip(lists.next()?)
                .map(|(&kind, &length)| distribution(abi, kind, length));
            Datatype::darray(
                order()?,
                sizes,
                &dealing.collect::<SmallVec<_, 8>>(),
                lists.next()?,
                rank,
                child,
            )
        }
        Combiner::Named | Combiner::Wrapper | Combiner::Struct => return None,
    })
}

fn distribution(abi: &Abi, kind: c_int, length: c_int) -> Distribution {
    let length = (length != abi.default_block_length).then_some(length.into());
    match kind {
        _ if kind == abi.block => Distribution::Block(length),
        _ if kind == abi.cyclic => Distribution::Cyclic(length),
        _ => Distribution::Undistributed,
    }
}
