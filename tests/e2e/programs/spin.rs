// Computes in a named thread and catches a panic. Rust gives each thread an alternate stack.
#[inline(never)]
fn spin() -> u64 {
    let mut sum = 1u64;
    for i in 0..400_000_000u64 {
        sum = (sum ^ i).wrapping_mul(31);
    }
    sum
}

fn main() {
    let worker = std::thread::Builder::new().name("worker".into());
    let sum = worker.spawn(spin).unwrap().join().unwrap();
    std::panic::set_hook(Box::new(|_| {}));
    println!("{} {}", sum, std::panic::catch_unwind(|| panic!()).is_err());
}
