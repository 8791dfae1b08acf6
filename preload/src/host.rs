//! Which MPI the process has, and which route into it is taken.

use std::ffi::CStr;
use std::sync::OnceLock;

use crate::abi::{self, Abi, CallAbi};
use crate::open_mpi::OpenMpi;
use crate::settings::{Settings, TakesOver};
use crate::{calls, loader, queries, report};

/// How the descriptions of the libraries with MPICH's ABI begin.
const MPICH_FAMILY: [&str; 4] = ["MPICH", "Intel(R) MPI", "MVAPICH", "MPI VERSION : CRAY MPICH"];

/// A later standard may complete requests by calls that are not wrapped here.
const NEWEST_STANDARD: i32 = 5;

pub struct Host {
    pub name: String,
    /// For an MPI that is not known, this is the likeliest.
    pub abi: &'static Abi,
    pub route: Route,
    pub settings: Settings,
}

pub enum Route {
    InsideOpenMpi(OpenMpi),
    AroundCalls(&'static CallAbi),
    /// With the reason.
    Aside(&'static str),
}

/// Call this only once a function of an MPI has been found.
#[inline(always)]
pub fn host() -> &'static Host {
    static HOST: OnceLock<Host> = OnceLock::new();
    HOST.get_or_init(Host::identify)
}

impl Host {
    #[cold]
    fn identify() -> Self {
        let (settings, name) = (Settings::from_environment(), description().unwrap_or_default());
        let (mut standard, mut standard_abi, mut minor) = (0, -1, 0);
        // SAFETY: these may be called at any time. An MPI without the standard ABI lacks the second, or gives -1.
        let _ = unsafe {
            [queries::version(&mut standard, &mut minor), queries::abi_version(&mut standard_abi, &mut minor)]
        };
        let around = |calls| match standard {
            3..=NEWEST_STANDARD => Route::AroundCalls(calls),
            _ => Route::Aside("its version of the MPI standard is not known"),
        };
        let unknown = Route::Aside("it is not an MPI that dtpack knows");
        let (abi, route) = if standard_abi > 0 {
            (&abi::STANDARD, if standard_abi == 1 { around(&abi::STANDARD_CALLS) } else { unknown })
        } else if loader::variable::<u8>(c"ompi_mpi_comm_world").is_some() {
            (&abi::OPEN_MPI, OpenMpi::recognise(&name).map_or_else(Route::Aside, Route::InsideOpenMpi))
        } else if MPICH_FAMILY.iter().any(|start| name.starts_with(start)) {
            (&abi::MPICH, around(&abi::MPICH_CALLS))
        } else {
            (&abi::MPICH, unknown)
        };
        let is_off = settings.takes_over == TakesOver::Never;
        let route =
            if is_off && !settings.watches_all() { Route::Aside("DTPACK_TAKE_OVER is never") } else { route };
        if settings.reports {
            report::print_at_exit();
        }
        let host = Self { name, abi, route, settings };
        calls::open_gate(&host);
        host
    }
}

/// The name and version with which the library's description of itself begins.
fn description() -> Option<String> {
    let mut text = vec![0u8; 1 << 14];
    // SAFETY: this may be called at any time, and the buffer has twice the most that any MPI asks for.
    unsafe { queries::library_version(text.as_mut_ptr().cast(), &mut 0) }.ok()?;
    let text = CStr::from_bytes_until_nul(&text).ok()?.to_string_lossy();
    Some(text.split(['\n', ',']).next()?.split_whitespace().collect::<Vec<_>>().join(" "))
}
