//! Finds the definitions that this library's own names hide.

use std::ffi::{CStr, CString, c_int, c_void};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

/// Stands for a function that was looked for and not found.
const MISSING: *mut c_void = std::ptr::without_provenance_mut(1);

/// A function of another library, which is looked up on first use. `F` is its pointer type.
pub struct Symbol<F> {
    name: &'static CStr,
    address: AtomicPtr<c_void>,
    signature: PhantomData<F>,
}

impl<F: Copy> Symbol<F> {
    /// # Safety
    /// `F` must be a function pointer through which any function of this name can be called.
    pub const unsafe fn new(name_with_nul: &'static str) -> Self {
        let Ok(name) = CStr::from_bytes_with_nul(name_with_nul.as_bytes()) else { panic!("not a C string") };
        Self { name, address: AtomicPtr::new(std::ptr::null_mut()), signature: PhantomData }
    }

    /// The function, if it has been found already.
    #[inline(always)]
    pub fn cached(&self) -> Option<F> {
        let address = self.address.load(Acquire);
        // SAFETY: see `new`.
        (address.addr() > MISSING.addr()).then(|| unsafe { std::mem::transmute_copy(&address) })
    }

    #[inline(always)]
    pub fn get(&self) -> Option<F> {
        self.cached().or_else(|| {
            look_up(self.name, &self.address);
            self.cached()
        })
    }

    /// The start of the library that defines the function.
    pub fn library(&self) -> Option<usize> {
        self.get().and_then(|_| library_of(self.address.load(Acquire)))
    }
}

#[cold]
fn look_up(name: &CStr, address: &AtomicPtr<c_void>) {
    if address.load(Acquire).is_null() {
        match next(name) {
            Some(found) => address.store(found.as_ptr(), Release),
            // An MPI may yet be loaded, unless there is one.
            None if next(c"MPI_Init").is_some() => address.store(MISSING, Release),
            None => {}
        }
    }
}

/// A variable of another library. The program may hold the copy that is in use, so the search starts there.
pub fn variable<T>(name: &CStr) -> Option<NonNull<T>> {
    Some(in_scope(libc::RTLD_DEFAULT, name).or_else(|| in_any_library(name))?.cast())
}

pub fn is_loaded(library: &CStr) -> bool {
    open_loaded(library).is_some()
}

fn next(name: &CStr) -> Option<NonNull<c_void>> {
    in_scope(libc::RTLD_NEXT, name).or_else(|| in_any_library(name))
}

/// Python loads its MPI with `RTLD_LOCAL`, which hides it from the other searches.
fn in_any_library(name: &CStr) -> Option<NonNull<c_void>> {
    let ours = library_of(in_any_library as *mut c_void);
    loaded_libraries().iter().filter(|path| !path.is_empty()).find_map(|path| {
        let handle = open_loaded(path)?;
        let found = in_scope(handle.as_ptr(), name).filter(|found| library_of(found.as_ptr()) != ours);
        if found.is_none() {
            // SAFETY: the handle was just opened. One that gave an address stays open, to keep that valid.
            unsafe { libc::dlclose(handle.as_ptr()) };
        }
        found
    })
}

fn loaded_libraries() -> Vec<CString> {
    unsafe extern "C" fn add(library: *mut libc::dl_phdr_info, _: usize, paths: *mut c_void) -> c_int {
        // SAFETY: the loader gives a library with a name, and `paths` is the vector below.
        unsafe { (*paths.cast::<Vec<CString>>()).push(CStr::from_ptr((*library).dlpi_name).into()) };
        0
    }
    let mut paths = Vec::new();
    // SAFETY: `add` expects this vector, and does not call the loader.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut paths).cast()) };
    paths
}

fn open_loaded(library: &CStr) -> Option<NonNull<c_void>> {
    // SAFETY: nothing is loaded, so no code runs.
    found(unsafe { libc::dlopen(library.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) })
}

fn in_scope(scope: *mut c_void, name: &CStr) -> Option<NonNull<c_void>> {
    // SAFETY: the scope is an open handle or one of the loader's constants.
    found(unsafe { libc::dlsym(scope, name.as_ptr()) })
}

/// Clears the loader's error, which the program would take for its own.
fn found(result: *mut c_void) -> Option<NonNull<c_void>> {
    // SAFETY: the call has no conditions.
    unsafe { libc::dlerror() };
    NonNull::new(result)
}

fn library_of(address: *mut c_void) -> Option<usize> {
    let mut place = MaybeUninit::uninit();
    // SAFETY: `dladdr` takes any address, and has filled in `place` unless it returns zero.
    unsafe { (libc::dladdr(address, place.as_mut_ptr()) != 0).then(|| place.assume_init().dli_fbase.addr()) }
}
