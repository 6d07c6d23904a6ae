// sharing mutex|channel: brief holds of a mutex, or a slow stage behind a bounded channel.
use std::sync::{mpsc, Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

fn mutex() -> Duration {
    let held = Arc::new(Mutex::new(Duration::ZERO));
    let start = |held: Arc<Mutex<Duration>>| {
        thread::spawn(move || {
            for _ in 0..2000 {
                thread::sleep(Duration::from_micros(100));
                let mut held = held.lock().unwrap(); // SITE:take
                let began = Instant::now();
                while began.elapsed() < Duration::from_micros(150) {} // SITE:hold
                *held += began.elapsed();
            }
        })
    };
    let workers: Vec<_> = (0..4).map(|_| start(held.clone())).collect();
    workers.into_iter().for_each(|worker| worker.join().unwrap());
    let total = *held.lock().unwrap();
    total
}

fn channel() -> Duration {
    let (sender, receiver) = mpsc::sync_channel(2);
    let stage = thread::spawn(move || {
        let mut slow = Duration::ZERO;
        for () in receiver {
            let began = Instant::now();
            thread::sleep(Duration::from_millis(10)); // SITE:slow
            slow += began.elapsed();
        }
        slow
    });
    for _ in 0..100 {
        thread::sleep(Duration::from_millis(3));
        sender.send(()).unwrap(); // SITE:send
    }
    drop(sender);
    stage.join().unwrap()
}

fn main() {
    let began = Instant::now();
    let is_mutex = std::env::args().nth(1).unwrap() == "mutex";
    let (name, part) = if is_mutex { ("hold", mutex()) } else { ("slow", channel()) };
    eprintln!("truth {} {}", name, 100.0 * part.as_secs_f64() / began.elapsed().as_secs_f64());
}
