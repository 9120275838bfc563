//! The program's allocator. Setting one of its options takes a foreign function, which is `unsafe`
//! to declare.

#![allow(unsafe_code)]

use std::ffi::{c_int, c_long};

/// Batches are large and are freed on other threads than made them, which the system's allocator
/// answers by returning memory to the kernel and faulting it in again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

// SAFETY: this is the signature in mimalloc.h, and the function checks its option's range.
unsafe extern "C" {
    safe fn mi_option_set_default(option: c_int, value: c_long);
}

/// By default freed memory is kept for a second, which among a server's many threads about doubles
/// its size. Batches are reused sooner than this.
pub fn return_memory_promptly() {
    const PURGE_DELAY: c_int = 15;
    const MILLISECONDS: c_long = 10;
    mi_option_set_default(PURGE_DELAY, MILLISECONDS);
}
