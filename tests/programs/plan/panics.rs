// Panics through frames that have something to drop.
struct Guard(u32);

impl Drop for Guard {
    fn drop(&mut self) {
        println!("dropped {}", self.0);
    }
}

#[no_mangle]
#[inline(never)]
pub fn thrower(number: u32) -> u32 {
    assert!(number % 2 == 0, "odd");
    number
}

#[no_mangle]
#[inline(never)]
pub fn passer(number: u32) -> u32 {
    let _guard: Guard = Guard(number);
    thrower(number) + 1
}

fn main() {
    for number in 0..10 * std::env::args().count() as u32 {
        println!("{:?}", std::panic::catch_unwind(|| passer(number)).ok());
    }
}
