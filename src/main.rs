//! The `symconv` command.

mod cli;

/// It asks the kernel for huge pages. Page faults would otherwise take a fifth of an everyday job.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
