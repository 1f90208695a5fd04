//! Huge pages for large buffers, where faulting in 4 KB at a time would cost as much as filling them.

/// Asks the kernel to back the vector's unused capacity with huge pages. Only a hint.
pub fn prefer_huge<T>(values: &mut Vec<T>) {
    const HUGE_PAGE: usize = 2 << 20;
    let spare = values.spare_capacity_mut();
    let skipped = spare.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
    let length = size_of_val(spare).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: the range lies within the vector's allocation, and this advice changes no content.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::madvise(spare.as_mut_ptr().byte_add(skipped).cast(), length, libc::MADV_HUGEPAGE);
        }
    }
}

/// A table for random access, where small pages would also miss the address cache at every look-up.
pub fn table<T>(length: usize, fill: impl FnMut() -> T) -> Vec<T> {
    let mut values = Vec::with_capacity(length);
    prefer_huge(&mut values);
    values.resize_with(length, fill);
    values
}
