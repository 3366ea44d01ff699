//! Runs the body of a lambda on the elements of many lists at once.

use dunnart_vector::{Code, DataType, Error, Ints, Mask, Result, Value, Vector};

use super::Evaluator;
use crate::call::is_constant;
use crate::cast::cast;
use crate::lambda::{ACCUMULATOR, ELEMENT, FIRST_CAPTURE, HigherOrder, INDEX, Lambda};
use crate::lists::{DenseLists, parts};

/// A batch with more elements is done in parts, so that what the body computes stays small.
const ELEMENTS_AT_ONCE: usize = 1 << 20;

pub(super) struct LambdaRun<'a> {
    pub lambda: &'a Lambda,
    pub body: &'a mut Evaluator,
    pub list_type: &'a DataType,
    pub ty: &'a DataType,
}

impl LambdaRun<'_> {
    pub fn run(&mut self, args: &[Vector]) -> Result<Vector> {
        let (lists, rows) = (&args[0], args[0].len());
        let sliced = |rows: std::ops::Range<usize>| args.iter().map(|arg| arg.slice(rows.clone())).collect::<Vec<_>>();
        if rows > 1 && !self.lambda.volatile && args.iter().all(is_constant) {
            return Ok(self.run(&sliced(0..1))?.repeat(0, rows));
        }
        if self.lambda.function == HigherOrder::Fold {
            return self.fold(args);
        }
        if rows > 1 && parts(lists).0.total() > ELEMENTS_AT_ONCE {
            return Vector::concat(&[&self.run(&sliced(0..rows / 2))?, &self.run(&sliced(rows / 2..rows))?]);
        }
        Ok(self.each(&DenseLists::new(lists)?, self.lambda.captures(args))?.and_valid(lists.validity().cloned()))
    }

    fn each(&mut self, lists: &DenseLists, captures: &[Vector]) -> Result<Vector> {
        // The elements also stand in for the parameters that the body does not read.
        let mut columns = vec![lists.elements.clone(); FIRST_CAPTURE];
        if let Some(first) = self.lambda.first_index {
            columns[INDEX.0 as usize] = Ints::narrow(lists.indexes(first.into())).into();
        }
        if !captures.is_empty() {
            let parents = lists.parents();
            columns.extend(captures.iter().map(|capture| capture.take(&parents)));
        }
        let count = lists.elements.len();
        if self.lambda.function == HigherOrder::Filter {
            return Ok(lists.filter(&self.body.select(&columns, count)?));
        }
        let results = self.body.run(&columns, count)?.remove(0);
        if self.lambda.function == HigherOrder::Transform {
            return Ok(Vector::list(lists.spans.clone(), results));
        }
        let is_exists = self.lambda.function == HigherOrder::Exists;
        let decisive = if is_exists { results.truths() } else { results.valid_rows().and_not(&results.bools()) };
        let decided = lists.any(&decisive);
        let validity = results.validity().map(|valid| decided.or(&lists.any(&valid.not()).not()));
        Ok(Vector::from(if is_exists { decided } else { decided.not() }).and_valid(validity))
    }

    /// Each step takes one element from every list that has one left. A row leaves when its list ends.
    fn fold(&mut self, args: &[Vector]) -> Result<Vector> {
        let valid = args[0].valid_rows();
        if !valid.any() {
            return Ok(Vector::nulls(self.ty, valid.len()));
        }
        let args: Vec<Vector> = args.iter().map(|arg| arg.filter(&valid)).collect();
        let (mut spans, elements) = parts(&args[0]);
        let mut columns = vec![args[0].clone(); FIRST_CAPTURE];
        columns.extend_from_slice(self.lambda.captures(&args));
        let mut accumulator = if self.lambda.has_initial { args[1].clone() } else { self.first_elements(&args[0])? };

        let mut rows: Vec<u32> = (0..spans.len() as u32).collect();
        let (mut results, mut places, mut ended) = (Vec::new(), vec![0; rows.len()], 0..);
        for step in u32::from(!self.lambda.has_initial).. {
            let goes_on = dunnart_kernels::test_pairs(spans.starts(), spans.ends(), |start, end| end - start > step);
            let goes_on = Mask::from_words(goes_on, rows.len());
            if !goes_on.all() {
                let ends = goes_on.not();
                ends.ones().zip(&mut ended).for_each(|(at, place)| places[rows[at] as usize] = place);
                results.push(accumulator.filter(&ends).detached()?);
                if !goes_on.any() {
                    break;
                }
                rows = dunnart_kernels::compress(&rows, goes_on.words());
                (spans, accumulator) = (spans.filter(&goes_on), accumulator.filter(&goes_on));
                columns[FIRST_CAPTURE..].iter_mut().for_each(|capture| *capture = capture.filter(&goes_on));
            }
            columns[ELEMENT.0 as usize] = elements.take(&dunnart_kernels::map(spans.starts(), |start| start + step));
            columns[ACCUMULATOR.0 as usize] = accumulator;
            if let Some(first) = self.lambda.first_index {
                let index = Value::Int(i128::from(first) + i128::from(step));
                columns[INDEX.0 as usize] = Vector::constant(&DataType::Int64, &index, rows.len())?;
            }
            accumulator = self.body.run(&columns, rows.len())?.remove(0);
        }
        let folded = Vector::concat(&results.iter().collect::<Vec<_>>())?.take(&places);
        Ok(if valid.all() { folded } else { folded.spread(&valid).and_valid(Some(valid)) })
    }

    fn first_elements(&self, lists: &Vector) -> Result<Vector> {
        let (spans, elements) = parts(lists);
        if spans.iter().any(|span| span.is_empty()) {
            return Err(Error::new(Code::InvalidArgument, "an empty list cannot be reduced without an initial value")
                .with_hint("give the initial value after the lambda"));
        }
        cast(&elements.take(spans.starts()), &self.list_type.element().expect("a list has elements"), self.ty, false)
    }
}
