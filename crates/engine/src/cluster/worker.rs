//! A worker's side: one fragment, which can be run again without harm.

use std::sync::Arc;

use dunnart_frontend::{FileTarget, Request};
use dunnart_plan::{Input, Step, Work};
use dunnart_vector::{Error, Field, Result};

use super::share::Share;
use super::witness::Witness;
use super::{Listings, Ticket, from_json, to_json, transit};
use crate::scope::Scope;
use crate::{Run, Session};

impl Session {
    /// Runs one of the [`Tasks`](super::Tasks) of a stage, and gives what the driver is to accept: rows as an Arrow IPC
    /// stream, unless it has written files.
    pub async fn fragment(self, ticket: String, part: usize, attachments: Vec<Vec<u8>>, run: Run) -> Result<Vec<u8>> {
        let Ticket { request, terms, facts, listings, step, fingerprint, borders, naming } =
            from_json(ticket.as_bytes())?;
        let (request, budget) = (Request::from_json(&request)?, &self.0.budget);
        let mut attachments = attachments.into_iter();
        run.placed(|placed| placed.listings = Some(Arc::new(Listings(listings.into()))));
        let mut witness = Witness::new(Scope::new(&self, Default::default(), &[], &run), facts, false);
        witness.open_files(&request).await?;
        let cut = loop {
            let fields = match witness.cut(&request, &terms)? {
                Ok(cut) => break cut,
                Err(question) => [Field::new("answer", question.output[0].ty.clone())],
            };
            let answer = transit::decode(attachments.next().ok_or_else(disagreement)?, &fields, budget, &run).await?;
            witness.learn(&answer);
        };
        let stage = match cut.steps.get(step) {
            Some(Step { work: Work::Workers(stage), .. }) if stage.fingerprint() == fingerprint => stage,
            _ => return Err(disagreement()),
        };

        // What all workers get comes before what this one does.
        let (mut inputs, mut shares) = (Vec::from_iter(&stage.inputs), borders.iter());
        inputs.sort_by_key(|(_, input)| !matches!(input, Input::Broadcast(_)));
        let mut tables = Vec::new();
        for (stand_in, input) in inputs {
            let share = if let Input::Broadcast(_) = input { None } else { shares.next() };
            let table = match (input, share) {
                (Input::Blocks(table), Some(share)) => Share::of(Arc::clone(table), share[part]..share[part + 1]),
                _ => {
                    let bytes = attachments.next().ok_or_else(disagreement)?;
                    let rows = transit::decode(bytes, stand_in.fields(), budget, &run).await?;
                    transit::table(stand_in.fields(), vec![rows], budget)?
                }
            };
            tables.push([Arc::clone(stand_in), table]);
        }
        let query = stage.part(part, borders[0].len() - 1)?.reading(&tables);
        if let Some((target, naming)) = terms.target.zip(naming) {
            let written = self.write_share(query, &FileTarget::from_json(&target)?, naming, part, &run).await?;
            return Ok(to_json(&written).into_bytes());
        }
        let rows = self.rows(&self.optimize(query)?, &run).await?;
        transit::encode(&rows, 0..usize::MAX, &run).await
    }
}

fn disagreement() -> Error {
    Error::internal("a worker made another plan of the query than the driver did")
}
