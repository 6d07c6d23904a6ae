fn never_called(count: usize) {
    println!("{}", count); // NEVER
}

fn main() {
    let count = std::env::args().count(); // RAN
    if count > 5 {
        never_called(count); // NEVER
    }
}
