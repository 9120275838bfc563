//! Tells a title from a header, going by the shape of a file's first rows.
//!
//! Taking data for a title would lose it, so that needs evidence. Without any, the user is asked.

use super::reading::Sample;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HeaderAt {
    Row(usize),
    /// This row, or else the first.
    Perhaps(usize),
}

pub fn find_header(rows: &[Sample]) -> HeaderAt {
    let widths = || rows[rows.len() / 2..].iter().map(|row| row.cells.len());
    let usual = |width: &usize| (widths().filter(|other| other == width).count(), *width);
    let width = widths().max_by_key(usual).unwrap_or(0);
    let fullest = rows.iter().filter(|row| row.cells.len() == width).map(Sample::filled).max().unwrap_or(0);
    // A header of two columns may leave the first unnamed.
    let is_wide = |row: &Sample| 2 * row.filled() > fullest || fullest == 2 && !row.is_filled(0);
    let Some(at @ 1..) = rows.iter().position(is_wide).filter(|&at| rows[at].cells.len() == width) else {
        return HeaderAt::Row(0);
    };

    let (above, header, below) = (&rows[..at], &rows[at], &rows[at + 1..]);
    let most_below =
        |holds: &dyn Fn(&Sample) -> bool| 2 * below.iter().filter(|row| holds(row)).count() > below.len();
    let are_lone = above.iter().all(|row| row.filled() == 1);
    let heads_figures =
        !header.has_figures() && (0..width).any(|column| most_below(&|row| row.is_figure(column)));
    let is_plain_title = are_lone && fullest > 2 && !header.is_figure(0) && (at == 1 || most_below(&is_wide));
    let is_set_apart = header.follows_gap && (are_lone || !header.has_figures());
    let is_side_note = at > 1 && !below.iter().any(is_wide);
    // One column of numbers with decimal commas looks like two.
    let is_data = header.has_figures() && (at > 1 || !are_lone || fullest == 2 && header.is_figure(0));
    if heads_figures || is_plain_title || is_set_apart && !header.is_figure(0) {
        HeaderAt::Row(at)
    } else if is_side_note || is_data {
        HeaderAt::Row(0)
    } else {
        HeaderAt::Perhaps(at)
    }
}
