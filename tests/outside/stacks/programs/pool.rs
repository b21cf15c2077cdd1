//! A pool of threads that runs boxed jobs, and an executor that polls boxed futures.

use std::collections::{BinaryHeap, HashSet};
use std::hint::black_box;
use std::pin::Pin;
use std::sync::{Arc, Mutex, mpsc};
use std::task::{Context, Poll, Waker};

type Job = Box<dyn FnOnce() + Send>;

#[inline(never)]
fn run_in_pool(jobs: Vec<Job>) {
    let (sender, receiver) = mpsc::channel();
    jobs.into_iter().for_each(|job| sender.send(job).unwrap());
    drop(sender);
    let receiver = Arc::new(Mutex::new(receiver));
    let workers = [0, 1].map(|_| {
        let receiver = Arc::clone(&receiver);
        std::thread::spawn(move || {
            while let Ok(job) = { receiver.lock().unwrap().recv() } {
                job();
            }
        })
    });
    workers.into_iter().for_each(|worker| worker.join().unwrap());
}

#[inline(never)]
fn run_tasks(mut tasks: Vec<Pin<Box<dyn Future<Output = ()>>>>) {
    let mut context = Context::from_waker(Waker::noop());
    while !tasks.is_empty() {
        tasks.retain_mut(|task| task.as_mut().poll(&mut context).is_pending());
    }
}

async fn pause() {
    let mut has_paused = false;
    let once = |_: &mut Context| {
        if std::mem::replace(&mut has_paused, true) { Poll::Ready(()) } else { Poll::Pending }
    };
    std::future::poll_fn(once).await
}

#[inline(never)]
fn describe(number: u32) -> String {
    format!("{number:08x} is {:.3} and {:?}", f64::from(number).sqrt(), Some(number % 7))
}

#[inline(never)]
fn distinct_words(text: &str) -> usize {
    text.split_whitespace().map(str::to_uppercase).collect::<HashSet<_>>().len()
}

#[inline(never)]
fn ranked(count: u32) -> Vec<String> {
    (0..count).map(|it| (it * 7919 % 1013).to_string()).collect::<BinaryHeap<_>>().into_sorted_vec()
}

async fn serve(client: u32) {
    for request in 0..12 {
        black_box(distinct_words(&describe(client * 100 + request)));
        pause().await;
    }
}

async fn compact(rounds: u32) {
    for round in 0..rounds {
        black_box(ranked(60 + round).join(","));
        pause().await;
    }
}

fn main() {
    let job = |number: u32| -> Job {
        match number % 5 {
            0 => Box::new(move || _ = black_box(ranked(number))),
            _ => Box::new(move || _ = black_box(describe(number).parse::<f64>())),
        }
    };
    run_in_pool((0..300).map(job).collect());
    let mut tasks: Vec<Pin<Box<dyn Future<Output = ()>>>> = vec![Box::pin(compact(45))];
    tasks.extend((0..40).map(|client| Box::pin(serve(client)) as _));
    run_tasks(tasks);
}
