//! Numbers made easy on the eye: as bars, and as sizes in bytes.

use dunnart_vector::DataType::{Float64, Int64, Text};
use dunnart_vector::{Result, Vector};

use super::Function;
use super::signature::{Signature, Signature::Overloads};
use crate::call::Call;
use crate::texts::{push_character, written};

const SIZE: Signature = Overloads(&[(&[Int64], Text)]);
const BAR: Signature =
    Overloads(&[(&[Float64, Float64, Float64], Text), (&[Float64, Float64, Float64, Float64], Text)]);

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("bar", BAR, bar).fallible(),
    Function::new("format_bytes", SIZE, |call| size::<1024>(call, [" KiB", " MiB", " GiB", " TiB", " PiB"]))
        .aliases(&["formatreadablesize"]),
    Function::new("formatreadabledecimalsize", SIZE, |call| size::<1000>(call, [" kB", " MB", " GB", " TB", " PB"])),
];

fn bar(call: &Call) -> Result<Vector> {
    const USUAL_WIDTH: f64 = 80.0;
    const EIGHTHS: [char; 7] = ['▏', '▎', '▍', '▌', '▋', '▊', '▉'];
    let args: Vec<_> = call.args.iter().map(Vector::floats).collect();
    let full = "█".repeat(1000);
    written(call.rows, 0, |row, out| {
        let (value, least, most) = (args[0][row], args[1][row], args[2][row]);
        let width = args.get(3).map_or(USUAL_WIDTH, |widths| widths[row]);
        if !(1.0..=1000.0).contains(&width) {
            return Err(call.invalid(row, "a width outside 1 to 1000"));
        }
        let filled = match value {
            _ if value <= least || least.is_nan() => 0.0,
            _ if value >= most => width,
            _ => width * (value - least) / (most - least),
        };
        let eighths = (filled.clamp(0.0, width) * 8.0) as usize;
        out.extend_from_slice(&full.as_bytes()[..eighths / 8 * '█'.len_utf8()]);
        if let Some(part) = (eighths % 8).checked_sub(1) {
            push_character(out, EIGHTHS[part]);
        }
        out.resize(out.len() + (width as usize).saturating_sub(eighths.div_ceil(8)), b' ');
        Ok(())
    })
}

/// The one decimal place is cut, not rounded.
fn size<const STEP: u64>(call: &Call, units: [&str; 5]) -> Result<Vector> {
    let sizes = call.longs(0);
    written(call.rows, 10 * call.rows, |row, out| {
        let (mut whole, mut rest) = (sizes[row].unsigned_abs(), None);
        let mut unit = if whole == 1 { " byte" } else { " bytes" };
        for larger in units {
            if whole >= STEP {
                (whole, rest, unit) = (whole / STEP, Some(whole % STEP), larger);
            }
        }
        out.extend((sizes[row] < 0).then_some(b'-'));
        out.extend_from_slice(itoa::Buffer::new().format(whole).as_bytes());
        if let Some(rest) = rest {
            out.extend_from_slice(&[b'.', b'0' + (rest * 10 / STEP) as u8]);
        }
        out.extend_from_slice(unit.as_bytes());
        Ok(())
    })
}
