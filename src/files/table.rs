//! The quick path for tables of text. It reads lines that leave no doubt, and gives up on any other:
//! the careful reader in Python then decides, or names the cause.

use memchr::{memchr, memchr2};

use crate::error::Result;
use crate::runtime::parallel_map;

const BLOCK_BYTES: usize = 1 << 20;

/// What is wanted of each line.
pub struct Layout {
    /// A space stands for any run of blanks.
    pub delimiter: u8,
    pub width: usize,
    pub columns: Vec<usize>,
    pub label: Option<usize>,
    /// Cells that become NaN, in any letter case.
    pub missing: Vec<String>,
}

/// Rows of a table.
#[derive(Default)]
pub struct Rows {
    pub numbers: Vec<f64>,
    /// The row at which each run of equal labels starts, and its label.
    pub runs: Vec<(usize, String)>,
    marks: Marks,
}

/// The decimal marks that were met.
#[derive(Clone, Copy, Default)]
struct Marks {
    point: bool,
    comma: bool,
    /// One stood where no separator of thousands could.
    is_sure: bool,
}

/// Reads all lines after the first `skipped`; `None` if any is not plain.
pub fn read_plain(text: &[u8], skipped: usize, layout: &Layout) -> Result<Option<Rows>> {
    let mut rest = text;
    for _ in 0..skipped {
        let Some(line) = take_line(&mut rest, 0) else { return Ok(None) };
        if line.trim_ascii_end().contains(&b'\r') || line.ends_with(b"\r\r\n") {
            return Ok(None);
        }
    }
    let blocks = std::iter::from_fn(|| take_line(&mut rest, BLOCK_BYTES));
    let mut all = Rows::default();
    for block in parallel_map(blocks, |block| Ok(layout.read(block)))? {
        let Some(Rows { numbers, runs, marks }) = block else { return Ok(None) };
        let offset = all.numbers.len() / layout.columns.len();
        all.runs.extend(runs.into_iter().map(|(row, label)| (offset + row, label)));
        all.numbers.extend(numbers);
        all.marks.point |= marks.point;
        all.marks.comma |= marks.comma;
        all.marks.is_sure |= marks.is_sure;
    }
    let Marks { point, comma, is_sure } = all.marks;
    let is_unusual = if layout.delimiter == b';' { point } else { comma };
    Ok((!(point && comma) && (is_sure || !is_unusual)).then_some(all))
}

/// Takes whole lines, up to the first that ends at or past `least` bytes.
fn take_line<'a>(rest: &mut &'a [u8], least: usize) -> Option<&'a [u8]> {
    let from = least.min(rest.len());
    let end = memchr(b'\n', &rest[from..]).map_or(rest.len(), |at| from + at + 1);
    rest.split_off(..end).filter(|lines| !lines.is_empty())
}

impl Layout {
    fn read(&self, mut block: &[u8]) -> Option<Rows> {
        let (mut rows, mut cells) = (Rows::default(), Vec::with_capacity(self.width));
        while let Some(line) = take_line(&mut block, 0) {
            if line.trim_ascii().is_empty() {
                continue;
            }
            self.split(line.strip_suffix(b"\n").unwrap_or(line), &mut cells)?;
            let first = cells[0];
            if first.starts_with(b"#") {
                // With the right number of cells, it may be a label.
                (cells.len() != self.width && (first.starts_with(b"# ") || first == b"#"))
                    .then_some(())?;
                continue;
            }
            if cells.len() != self.width || cells.iter().all(|cell| cell.trim_ascii().is_empty()) {
                return None;
            }
            if let Some(label) = self.label.map(|column| cells[column].trim_ascii())
                && rows.runs.last().is_none_or(|(_, last)| last.as_bytes() != label)
            {
                let label = str::from_utf8(label).ok().filter(|text| !text.trim().is_empty())?;
                rows.runs.push((rows.numbers.len() / self.columns.len(), label.into()));
            }
            for &column in &self.columns {
                let cell = cells[column].trim_ascii();
                let is_missing = |code: &String| cell.eq_ignore_ascii_case(code.as_bytes());
                let missing = || self.missing.iter().any(is_missing).then_some(f64::NAN);
                rows.numbers.push(number(cell, &mut rows.marks).or_else(missing)?);
            }
        }
        Some(rows)
    }

    /// Splits a line whose quotes, if any, each enclose a whole cell without a delimiter.
    fn split<'a>(&self, line: &'a [u8], cells: &mut Vec<&'a [u8]>) -> Option<()> {
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        cells.clear();
        if self.delimiter == b' ' {
            cells.extend(line.split(|byte| b" \t".contains(byte)).filter(|cell| !cell.is_empty()));
        } else {
            cells.extend(line.split(|&byte| byte == self.delimiter));
        }
        if memchr2(b'"', b'\r', line).is_some() {
            for cell in cells.iter_mut() {
                let inner = cell.strip_prefix(b"\"").and_then(|cell| cell.strip_suffix(b"\""));
                *cell = inner.unwrap_or(cell);
                memchr2(b'"', b'\r', cell).is_none().then_some(())?;
            }
        }
        Some(())
    }
}

/// A finite number with either decimal mark.
fn number(cell: &[u8], marks: &mut Marks) -> Option<f64> {
    let mark = cell.iter().position(|byte| b".,".contains(byte));
    let value: f64 = match mark {
        Some(at) if cell[at] == b',' => {
            let mut buffer = [0; 40];
            let copy = buffer.get_mut(..cell.len())?;
            copy.copy_from_slice(cell);
            copy[at] = b'.';
            fast_float2::parse(copy).ok()?
        }
        _ => fast_float2::parse(cell).ok()?,
    };
    if let Some(at) = mark {
        *(if cell[at] == b',' { &mut marks.comma } else { &mut marks.point }) = true;
        let decimals = || cell[at + 1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        marks.is_sure = marks.is_sure || decimals() != 3;
    }
    value.is_finite().then_some(value)
}
