use comfy_table::{CellAlignment, Table, presets};

use crate::console::printable;

/// Aligned columns under a header. `is_numeric` picks those that align right.
pub fn table<S: AsRef<str>>(
    header: &[S],
    rows: impl IntoIterator<Item = Vec<String>>,
    is_numeric: impl Fn(usize) -> bool,
) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(header.iter().map(|name| printable(name.as_ref())));
    for row in rows {
        table.add_row(row.iter().map(|cell| printable(cell).replace('\n', "\\n").replace('\t', "\\t")));
    }
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if is_numeric(index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}
