// Rust installs its handler for stack overflows only if it finds the default action.
use std::collections::BTreeMap;

fn fill() -> BTreeMap<u32, String> {
    (0..100_000).map(|key| (key, key.to_string())).collect()
}

fn descend(depth: u64) -> u64 {
    if depth == u64::MAX { 0 } else { descend(depth + 1) + 1 }
}

fn main() {
    let threads: Vec<_> = (0..2).map(|_| std::thread::spawn(fill)).collect();
    let maps: Vec<_> = threads.into_iter().map(|thread| thread.join().unwrap()).collect();
    let maps = Box::leak(Box::new(maps));
    println!("{} {:?}", maps[0].len(), std::process::Command::new("true").status());
    match std::env::args().nth(1).unwrap().as_str() {
        "panic" => panic!("asked for"),
        "overflow" => drop(std::thread::spawn(|| descend(0)).join()),
        _ => std::process::exit(3),
    }
}
