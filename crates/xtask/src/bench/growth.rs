//! How a cold `check` grows with the repository, and with the change.

use super::Options;
use super::checkout::{Checkout, USUAL_CHANGE};
use super::measure::{Sample, findings};
use crate::Result;

pub fn run(options: &Options) -> Result {
    let binary = options.binary.path()?;
    let mut checkout = Checkout::of(&options.repository, &binary, 1)?;
    println!("{checkout}");
    let usual = with_change(&mut checkout, USUAL_CHANGE)?;
    with_change(&mut checkout, 10 * USUAL_CHANGE)?.print_growth(&usual);

    let mut tenfold = Checkout::of(&options.repository, &binary, 10)?;
    println!("{tenfold}");
    with_change(&mut tenfold, USUAL_CHANGE)?.print_growth(&usual);
    let large = with_change(&mut tenfold, 300)?;
    with_change(&mut tenfold, 3000)?.print_growth(&large);
    Ok(())
}

fn with_change(checkout: &mut Checkout, files: usize) -> Result<Sample> {
    checkout.spoil(files)?;
    let sample = checkout.cold(&["check"])?;
    findings(&mut checkout.afterpass(&["check", "--no-daemon"]))?;
    println!("{:<44}{sample}", format!("a change of {files} files"));
    Ok(sample)
}
