// Leaks 4,000 bytes from a generic method.
struct Shelf<T>(Vec<T>);

impl<T> Shelf<T> {
    #[inline(never)]
    fn reserve(&mut self, count: usize) {
        self.0.reserve_exact(count);
    }
}

fn main() {
    let mut shelf = Shelf::<u32>(Vec::new());
    shelf.reserve(1000);
    unsafe { std::ptr::read_volatile(&shelf.0.as_ptr()) };
    std::mem::forget(shelf);
}
