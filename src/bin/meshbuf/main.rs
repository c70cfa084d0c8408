//! The `meshbuf` command-line tool.

mod bake;
mod batch;
mod bcn;
mod blocks;
mod clips;
mod convert;
mod depfile;
mod etc;
mod figures;
#[allow(unsafe_code)]
mod headless;
mod info;
mod input;
mod jobs;
mod obj2buf;
mod parse;
mod pixels;
mod posing;
mod record;
mod render;
mod staging;
mod tree;

use clap::{Parser, Subcommand};
use meshbuf::tool::Printable;
use std::io::{self, Write};
use std::process::ExitCode;

/// Inspects, draws and converts 3D models.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Call {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  meshbuf info house.obj
  meshbuf render assets.zip/models/house.obj -o house.png
  meshbuf render hero.iqm --clips run.iqm --animation run --frames 8 -o run.png
  meshbuf convert mesh.bin mesh.obj
  meshbuf bake house.obj house.mbuf
  meshbuf obj2buf -c 8115507B cube.obj cube.bin

Exit status: 0, 1 for a file that cannot be used, 2 for a wrong call.";

#[derive(Subcommand)]
enum Command {
    /// Describe a model and list its warnings
    Info(info::Arguments),
    /// Draw a model to a PNG file, framed and lit, without a window
    Render(render::Arguments),
    /// Write a model in the format that the output's extension names
    Convert(convert::Arguments),
    /// Optimise and quantise models, and pack each into a .mbuf file that loads without a copy
    Bake(bake::Arguments),
    /// Take obj2buf's own flags and write its format
    Obj2buf,
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Library(#[from] meshbuf::Error),
    #[error("{path}: {1}", path = .0.display())]
    File(std::path::PathBuf, String),
    #[error("meshbuf: {0}")]
    Usage(String),
    #[error("meshbuf: {0}")]
    Environment(String),
    #[error("meshbuf: cannot write the output: {0}")]
    Output(#[from] io::Error),
}

fn main() -> ExitCode {
    let status = run();
    staging::clean_up();
    status
}

fn run() -> ExitCode {
    // obj2buf's flags follow rules of their own, so clap never sees them.
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    if arguments.first().is_some_and(|command| command == "obj2buf") {
        return obj2buf::run(&arguments[1..]);
    }
    let call = match Call::try_parse() {
        Ok(call) => call,
        Err(help) if !help.use_stderr() => help.exit(),
        Err(mistake) => {
            // The message repeats arguments, which may be the names of a stranger's files.
            for line in mistake.to_string().lines() {
                print_error(line);
            }
            return ExitCode::from(2);
        }
    };
    let outcome = match call.command {
        Command::Info(arguments) => info::run(&arguments),
        Command::Render(arguments) => render::run(&arguments),
        Command::Convert(arguments) => convert::run(&arguments),
        Command::Bake(arguments) => bake::run(&arguments),
        Command::Obj2buf => return obj2buf::run(&[]),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
            ExitCode::SUCCESS
        }
        Err(failure) => {
            print_error(&failure);
            ExitCode::from(if matches!(failure, Failure::Usage(_)) { 2 } else { 1 })
        }
    }
}

/// Prints one line, in which no name can steer the terminal.
fn print_error(message: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "{}", Printable(&message.to_string()));
}

fn print_warnings(warnings: &[meshbuf::Warning]) {
    for warning in warnings {
        print_error(format_args!("warning: {warning}"));
    }
}

fn require_extension(path: &std::path::Path, extensions: &[&str]) -> Result<(), Failure> {
    let found = path.extension().unwrap_or_default();
    if extensions.iter().any(|known| found.eq_ignore_ascii_case(known)) {
        return Ok(());
    }
    let known = extensions.join(" or .");
    Err(Failure::Usage(format!("the name of the output, {}, must end in .{known}", path.display())))
}
