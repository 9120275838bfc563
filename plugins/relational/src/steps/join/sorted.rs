//! A join of inputs that are in key order, which holds only the rows of one key.

use samovar_sdk::{Flow, Input, Output, Plan, Result, Setup, Transform};

use super::Layout;
use crate::batches::NONE;
use crate::matching::{Pairing, Zipped, Zipper};

pub struct Sorted {
    layout: Layout,
    zipper: Zipper,
    batch_bytes: usize,
}

impl Sorted {
    pub fn new(layout: Layout, nulls_match: bool, setup: &Setup) -> (Plan, Self) {
        let right = layout.right_reads.iter().map(|&column| setup.fields_at("right")[column].clone());
        let sides =
            [(layout.left.clone(), layout.left_keys.clone()), (right.collect(), layout.right_keys.clone())];
        let zipper = Zipper::new(sides, Pairing::All { nulls_match });
        (layout.holding_plan(), Self { layout, zipper, batch_bytes: setup.context.batch_bytes })
    }
}

impl Transform for Sorted {
    fn push(&mut self, input: Input, _: &mut Output) -> Result<()> {
        self.zipper.feed(input.port, Some(input.batch));
        Ok(())
    }

    fn close(&mut self, port: usize, _: &mut Output) -> Result<()> {
        self.zipper.feed(port, None);
        Ok(())
    }

    fn advance(&mut self, output: &mut Output) -> Result<Flow> {
        let mut pairs = match self.zipper.next(self.batch_bytes) {
            Zipped::Pairs(pairs) => pairs,
            Zipped::Wants(side) => return Ok(Flow::Inputs(vec![side])),
            Zipped::Done => return Ok(Flow::End),
        };
        let Layout { keeps_left, keeps_right, .. } = self.layout;
        pairs.retain(|&[left, right]| (right != NONE || keeps_left) && (left != NONE || keeps_right));
        let (left, right) = (self.zipper.take(0, &pairs), self.zipper.take(1, &pairs));
        output.emit(0, self.layout.combine(left, right, |row| pairs[row][0] != NONE));
        Ok(Flow::More)
    }
}
