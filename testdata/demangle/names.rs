//! Items whose mangled names cover Rust's two manglings. Only the names matter.
#![crate_type = "lib"]

use std::fmt::Debug;

pub struct Pair<T>(T, T);

impl<T: Copy> Pair<T> {
    fn first(&self) -> T {
        (|| self.0)()
    }
}

impl<T> Drop for Pair<T> {
    fn drop(&mut self) {}
}

trait Describe {
    fn describe(&self) {}
}

impl Describe for [(u8, *const str); 2] {
    fn describe(&self) {}
}

impl Describe for fn(&mut i8) -> bool {
    fn describe(&self) {}
}

impl Describe for f32 {}

fn of<T: ?Sized>() {}
fn constants<const I: i128, const U: u8, const B: bool, const C: char>() {}
pub fn größe() {}

pub fn run(callback: fn(&mut i8) -> bool) -> Box<dyn FnOnce() -> u16> {
    [(0_u8, "" as *const str); 2].describe();
    callback.describe();
    1.0.describe();
    of::<(i8, i16, i32, i64, i128, isize, u16, u32, u64, u128, usize)>();
    of::<(f64, char, (), (bool,), &[u8], *mut [u8; 3])>();
    of::<for<'a, 'b> unsafe extern "C" fn(&'a u8, &'b mut str, ...) -> !>();
    of::<extern "C-unwind" fn()>();
    of::<dyn for<'a> Fn(&'a (dyn Debug + 'a)) -> u8 + Send>();
    of::<dyn Iterator<Item = u8>>();
    constants::<-5, 7, true, 'x'>();
    constants::<{ i128::MIN }, 0, false, 'é'>();
    constants::<{ u64::MAX as i128 }, 255, false, '\n'>();
    let pair = Pair(1, 2);
    Box::new(move || pair.first())
}
