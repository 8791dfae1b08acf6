//! Makes the exported functions from the rows of the table of calls.
//!
//! Each call is defined as `MPI_X` and as `PMPI_X`, because bindings and MPI-IO use either. If a profiler comes after
//! this library, `MPI_X` goes to it unchanged, and the work is done when it calls `PMPI_X`. Only the calls on requests
//! do not rely on that, since a profiler that went round one of them would lose data.

use std::ffi::c_int;
use std::sync::OnceLock;

use crate::host::host;
use crate::loader::Symbol;

/// What comes after this library for one call.
pub struct Next<F> {
    /// `MPI_X` and `PMPI_X`.
    pub names: [Symbol<F>; 2],
    pub is_profiled: OnceLock<bool>,
}

pub const PUBLIC: usize = 0;
pub const SHIFTED: usize = 1;

impl<F: Copy> Next<F> {
    /// The function, and whether it is a profiler's.
    #[inline(always)]
    pub fn find(&self, name: usize) -> Option<(F, bool)> {
        let next = self.names[name].get()?;
        host();
        let differs = || self.names[PUBLIC].library() != self.names[SHIFTED].library();
        Some((next, name == PUBLIC && *self.is_profiled.get_or_init(differs)))
    }
}

pub fn code(outcome: crate::queries::Outcome) -> c_int {
    outcome.err().unwrap_or(0)
}

/// One form of one call. `$real` is the next function, `$straight` says whether the call can go to it at once, and
/// `$work` is an `Outcome`.
macro_rules! form {
    (
        $name:ident $suffix:literal ($($argument:ident: $type:ty),*), $real:ident, $straight:expr, $work:expr,
        before_profiler: $before_profiler:literal, missing: |$which:ident| $missing:expr
    ) => {
        type Function = unsafe extern "C-unwind" fn($($type),*) -> c_int;

        static NEXT: Next<Function> = Next {
            // SAFETY: the table has the standard's signatures, with a word for each handle.
            names: unsafe {
                [
                    Symbol::new(concat!("MPI_", stringify!($name), $suffix, "\0")),
                    Symbol::new(concat!("PMPI_", stringify!($name), $suffix, "\0")),
                ]
            },
            is_profiled: OnceLock::new(),
        };

        #[unsafe(export_name = concat!("MPI_", stringify!($name), $suffix))]
        unsafe extern "C-unwind" fn public($($argument: $type),*) -> c_int {
            // SAFETY: the arguments are the program's.
            unsafe { enter::<PUBLIC>($($argument),*) }
        }

        #[unsafe(export_name = concat!("PMPI_", stringify!($name), $suffix))]
        unsafe extern "C-unwind" fn shifted($($argument: $type),*) -> c_int {
            // SAFETY: the arguments are the program's.
            unsafe { enter::<SHIFTED>($($argument),*) }
        }

        /// Both ways out are jumps, since the functions have the same arguments.
        #[inline(always)]
        unsafe fn enter<const NAME: usize>($($argument: $type),*) -> c_int {
            // SAFETY: the arguments are the program's.
            unsafe {
                match NEXT.names[NAME].cached() {
                    Some(next) if $straight => next($($argument),*),
                    _ => leave::<NAME>($($argument),*),
                }
            }
        }

        #[inline(never)]
        unsafe extern "C-unwind" fn leave<const NAME: usize>($($argument: $type),*) -> c_int {
            // SAFETY: the arguments are the program's.
            unsafe { work(NAME, $($argument),*) }
        }

        #[inline(never)]
        unsafe fn work($which: usize, $($argument: $type),*) -> c_int {
            // SAFETY: the arguments are the program's, which is all that the rows need.
            unsafe {
                match NEXT.find($which) {
                    Some(($real, is_profiler)) if $before_profiler || !is_profiler => code($work),
                    Some((next, _)) => next($($argument),*),
                    None => $missing,
                }
            }
        }
    };
}

/// The work of a row that matters only around the calls of an `$mpi`.
macro_rules! around {
    ($mpi:ident, $real:ident($($argument:ident),*), $work:expr) => {
        match Mpi::current() {
            Some($mpi) => {
                let done = $work;
                orphans::deliver($mpi);
                done
            }
            None => outcome($real($($argument),*)),
        }
    };
}

/// Calls without counts: `Name(arguments) => work;`. They go straight on unless a staged request exists.
macro_rules! request_calls {
    (|$mpi:ident, $real:ident| $($name:ident($($argument:ident: $type:ty),*) $(if $straight:expr)? => $work:expr;)*) => {$(
        const _: () = {
            form!(
                $name "" ($($argument: $type),*), $real, requests::are_none() && !orphans::await_data() $(&& $straight)?,
                around!($mpi, $real($($argument),*), $work), before_profiler: true, missing: |_name| UNAVAILABLE
            );
        };
    )*};
}

/// Calls with counts, each in both forms: `Name(arguments) if straight, in collective => work;`. The arguments may use
/// `Count` and `Place`, which are wider in the `_c` form. Several calls with the same arguments share a row.
macro_rules! counted_calls {
    (|$real:ident| $([$($name:ident),+] $arguments:tt if $straight:expr, in $collective:expr => $work:expr;)*) => {$($(
        counted_calls!(@both $name $arguments, $real, $straight, $collective, $work);
    )+)*};
    (@both $name:ident ($($argument:ident: $type:ty),*), $real:ident, $straight:expr, $collective:expr, $work:expr) => {
        const _: () = {
            type Count = c_int;
            #[allow(dead_code, reason = "only some calls have places")]
            type Place = c_int;
            form!($name "" ($($argument: $type),*), $real, $straight, $work, before_profiler: false, missing: |_name| UNAVAILABLE);
            const NARROW: [Function; 2] = [public, shifted];

            const _: () = {
                type Count = i64;
                #[allow(dead_code, reason = "only some calls have places")]
                type Place = isize;
                form!($name "_c" ($($argument: $type),*), $real, $straight, $work, before_profiler: false, missing: |name| {
                    if has_narrow_counts() {
                        let mut stack = StackedArguments::default();
                        $(stack.push($argument);)*
                        return NARROW[name]($({ let _ = $argument; stack.next() }),*);
                    }
                    let narrowed = || {
                        let blocks = blocks_of($collective)?;
                        $(let $argument = &mut $argument.keep(blocks).ok_or(host().abi.bad_argument)?;)*
                        outcome(NARROW[name]($(<$type>::narrow($argument)),*))
                    };
                    code(narrowed())
                });
            };
        };
    };
}

pub(super) use {around, counted_calls, form, request_calls};
