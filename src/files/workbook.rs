//! The filled cells of a workbook's sheets. A cell far from the others costs no more than they do.

use std::collections::HashSet;
use std::fmt::Display;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use calamine::{Data, Reader, SheetType, SheetVisible, Sheets, Xlsx, XlsxError};

use crate::error::{Error, Result, require_at_most};
use crate::runtime::checkpoint;

const MAX_CELLS: usize = 1 << 26;

/// What a cell holds.
pub enum Cell {
    Number(f64),
    Text(String),
    /// An error such as `#REF!`.
    Fault(String),
    /// A formula that was saved without its value.
    Uncalculated,
}

/// Filled cells by row and column, both from 0, in reading order.
pub type Sheet = Vec<((u32, u32), Cell)>;

/// An open xlsx, xlsb, xls or ods file.
pub struct Workbook(Sheets<BufReader<File>>);

impl Workbook {
    pub fn open(path: &Path) -> Result<Self> {
        calamine::open_workbook_auto(path).map(Self).map_err(unreadable)
    }

    /// The name of each sheet of cells, and whether it is shown.
    pub fn sheets(&self) -> Vec<(String, bool)> {
        let sheets = self.0.sheets_metadata().iter().filter(|one| one.typ == SheetType::WorkSheet);
        sheets.map(|one| (one.name.clone(), one.visible == SheetVisible::Visible)).collect()
    }

    pub fn read(&mut self, name: &str) -> Result<Sheet> {
        let mut sheet = match &mut self.0 {
            Sheets::Xlsx(book) => read_xlsx(book, name)?,
            Sheets::Xlsb(book) => {
                let mut reader = book.worksheet_cells_reader(name).map_err(unreadable)?;
                let mut sheet = Sheet::new();
                while let Some(cell) = reader.next_cell().map_err(unreadable)? {
                    add(&mut sheet, cell.get_position(), content(cell.get_value().clone().into()))?;
                }
                sheet
            }
            // Only whole ranges can be read from these formats.
            book => {
                let range = book.worksheet_range(name).map_err(unreadable)?;
                let (top, left) = range.start().unwrap_or_default();
                let mut sheet = Sheet::new();
                for (row, column, value) in range.used_cells() {
                    let place = (top + row as u32, left + column as u32);
                    add(&mut sheet, place, content(value.clone()))?;
                }
                sheet
            }
        };
        sheet.sort_by_key(|&(place, _)| place);
        Ok(sheet)
    }
}

fn read_xlsx(book: &mut Xlsx<BufReader<File>>, name: &str) -> Result<Sheet> {
    let (mut sheet, mut valueless) = (Sheet::new(), HashSet::new());
    let mut reader = match book.worksheet_cells_reader(name) {
        Err(XlsxError::NotAWorksheet(_)) => return Ok(sheet),
        opened => opened.map_err(unreadable)?,
    };
    let formats = reader.styles().iter().map(|style| style.number_format.as_ref());
    let signs: Vec<_> = formats.map(|format| shown_sign(&format?.format_code)).collect();
    while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(unreadable)? {
        let (place, value) = (cell.get_position(), Data::from(cell.get_value().clone()));
        if value == Data::Empty {
            valueless.insert(place);
        }
        let shown = match (content(value), signs.get(style)) {
            (Some(Cell::Number(x)), Some(Some(sign))) => Some(Cell::Text(format!("{sign}{x}"))),
            (other, _) => other,
        };
        add(&mut sheet, place, shown)?;
    }
    drop(reader);
    if !valueless.is_empty() {
        let mut reader = book.worksheet_cells_reader(name).map_err(unreadable)?;
        while let Some(cell) = reader.next_cell_with_formula().map_err(unreadable)? {
            if cell.formula.is_some() && valueless.contains(&cell.pos) {
                add(&mut sheet, cell.pos, Some(Cell::Uncalculated))?;
            }
        }
    }
    Ok(sheet)
}

/// The `<` or `>` that a number format puts before each number, as laboratories mark a limit.
fn shown_sign(format: &str) -> Option<char> {
    format.trim_start_matches(['"', '\\', ' ']).chars().next().filter(|sign| "<>≤".contains(*sign))
}

fn content(value: Data) -> Option<Cell> {
    Some(match value {
        Data::Empty => return None,
        Data::String(text) if text.trim().is_empty() => return None,
        Data::Float(number) => Cell::Number(number),
        Data::Int(number) => Cell::Number(number as f64),
        Data::Error(error) => Cell::Fault(error.to_string()),
        // Never its serial number, which would pass for a coordinate.
        Data::DateTime(moment) => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            let date = format!("{year}-{month:02}-{day:02}");
            let time = format!("{hour:02}:{minute:02}:{second:02}");
            Cell::Text(match (moment.as_f64() < 1.0, moment.as_f64().fract() == 0.0) {
                (true, _) => time,
                (false, true) => date,
                (false, false) => format!("{date} {time}"),
            })
        }
        other => Cell::Text(other.to_string()),
    })
}

fn add(sheet: &mut Sheet, place: (u32, u32), cell: Option<Cell>) -> Result<()> {
    sheet.extend(cell.map(|cell| (place, cell)));
    require_at_most("the number of cells", sheet.len(), MAX_CELLS)?;
    if sheet.len().is_multiple_of(4096) { checkpoint() } else { Ok(()) }
}

fn unreadable(cause: impl Display) -> Error {
    Error::invalid("it", format!("is not a readable workbook: {cause}"))
}
