//! Work that runs side by side where the limit on processes allows it, and in turn where it does not.

use std::thread::{self, Builder};

/// Calls `work` on each item, and `on_result` with what it returns, in the order of the items.
pub fn for_each<I: Sync, T: Send>(items: &[I], work: impl Fn(&I) -> T + Sync, mut on_result: impl FnMut(&I, T)) {
    let work = &work;
    thread::scope(|scope| {
        // This thread takes the first item.
        let mut threads = vec![None];
        threads.extend(items.iter().skip(1).map(|item| Builder::new().spawn_scoped(scope, move || work(item)).ok()));
        for (item, thread) in items.iter().zip(threads) {
            match thread {
                Some(thread) => on_result(item, thread.join().expect("the work does not panic")),
                None => on_result(item, work(item)),
            }
        }
    });
}

/// Does `main`, and returns what `other` gives meanwhile.
pub fn beside<T: Send>(main: impl FnOnce(), other: impl Fn() -> T + Sync) -> T {
    thread::scope(|scope| {
        let thread = Builder::new().spawn_scoped(scope, &other);
        main();
        thread.map_or_else(|_| other(), |thread| thread.join().expect("the work does not panic"))
    })
}

/// Whether `count` more threads could run at once.
pub fn have_room_for(count: usize) -> bool {
    // Each thread starts the next, so that all are alive together.
    let next = || Builder::new().stack_size(64 << 10).spawn(move || have_room_for(count - 1));
    count == 0 || next().is_ok_and(|thread| thread.join().unwrap_or(false))
}
