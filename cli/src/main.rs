//! The `dtpack` command.

mod bench;
mod explain;
mod input;
mod picture;
mod report;
mod stopwatch;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::Parser;

const NOTATION: &str = "\
Types (quote them for the shell):
  contig(count,T)                        struct([blocks],[bytes],[T,...])
  vector(count,block,stride,T)           hvector(count,block,bytes,T)
  indexed([blocks],[displacements],T)    hindexed([blocks],[bytes],T)
  blkindx(block,[displacements],T)       blkhindx(block,[bytes],T)
  resized(lb,extent,T)                   subarray(C|F,[sizes],[subsizes],[starts],T)
  darray(C|F,[sizes],[block|cyclic(n)|none,...],[grid],rank,T)
  i8 to i64, u8 to u64, f32, f64, ld, c64, c128, or a name from C or MPI

Examples:
  dtpack explain 'vector(4,2,5,f64)'
  dtpack explain --abi i686 'struct([1,1],[0,4],[int,long double])'
  dtpack bench --count 1000 'struct([1,1],[0,8],[i32,f64])'";

/// Explains MPI datatypes, and times dtpack on them
#[derive(Parser)]
#[command(name = "dtpack", version, after_help = NOTATION)]
enum Command {
    /// Show a type's size, bounds, alignment, plan and layout
    #[command(after_help = NOTATION)]
    Explain(explain::Options),
    /// Time pack and unpack beside memcpy and a plain loop, and a reduction and the type's whole life
    #[command(after_help = NOTATION)]
    Bench(bench::Options),
}

fn main() -> ExitCode {
    let out = &mut io::stdout().lock();
    let outcome = match Command::parse() {
        Command::Explain(options) => explain::run(&options, out),
        Command::Bench(options) => bench::run(&options, out),
    };
    let reader_left = |error: &io::Error| error.kind() == ErrorKind::BrokenPipe;
    match outcome {
        Err(error) if !error.downcast_ref().is_some_and(reader_left) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
