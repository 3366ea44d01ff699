//! The driver's side: it takes the steps of a cut in turn, and hands out the tasks of those that are for workers.

use std::sync::Arc;

use dunnart_frontend::{FileTarget, Request};
use dunnart_plan::{Cut, Input, Query, Stage, Step, Work, explain, too_large};
use dunnart_vector::{Batch, Error, Field, Result, Table};
use futures::lock::Mutex;

use super::share::{Pile, borders};
use super::witness::{Facts, Witness};
use super::{Listings, Placed, Terms, Ticket, from_json, to_json, transit};
use crate::write::Staged;
use crate::{Rows, Run, Session, Source};

/// A query that has been cut. Once [`next`](Self::next) gives no more tasks, any way to run its source finishes it.
pub struct Division {
    session: Session,
    run: Run,
    request: String,
    terms: Terms,
    facts: Facts,
    listings: Arc<Listings>,
    answers: Vec<Vec<u8>>,
    cut: Cut,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    step: usize,
    /// Each stand-in whose rows are here, and those rows.
    tables: Vec<[Arc<dyn Table>; 2]>,
    /// A place for the result of each task that is out.
    results: Vec<Option<Rows>>,
    staged: Option<Arc<Staged>>,
}

/// The tasks of one stage. Each is the ticket, its own number, the `common` attachments and then its own.
pub struct Tasks {
    pub ticket: String,
    pub common: Vec<Vec<u8>>,
    pub own: Vec<Vec<Vec<u8>>>,
    /// How many rows are dealt to each.
    pub rows: Vec<usize>,
    /// The columns of each of a task's own attachments.
    pub dealt: Vec<Vec<Field>>,
    /// See [`Stage::is_result`].
    pub is_result: bool,
    /// Whether they may have rows to skip, or doubts.
    pub reads_text: bool,
}

impl Session {
    /// `terms` is the JSON of how to cut.
    pub async fn divide(self, source: Source, terms: String) -> Result<Division> {
        let (terms, request) = (from_json(terms.as_bytes())?, Request::from_json(&source.json)?);
        let (run, listings) = (source.run, Arc::<Listings>::default());
        run.placed(|placed| placed.listings = Some(Arc::clone(&listings)));
        let mut witness = Witness::new(source.scope, Facts::default(), true);
        witness.facts.get_mut().now = self.clock()?.now();
        witness.open_files(&request).await?;
        let mut answers = Vec::new();
        let cut = loop {
            let mut question = match witness.cut(&request, &terms)? {
                Ok(cut) => break cut,
                Err(question) => question.reading(witness.held.get_mut()),
            };
            question.output.truncate(1);
            let answer = self.rows(&self.optimize(question)?, &run).await?;
            answers.push(transit::encode(&answer, 0..usize::MAX, &run).await?);
            witness.learn(&answer);
        };
        let progress = Mutex::new(Progress { tables: witness.held.into_inner(), ..Progress::default() });
        let facts = witness.facts.into_inner();
        Ok(Division { session: self, run, request: source.json, terms, facts, listings, answers, cut, progress })
    }
}

impl Division {
    /// All results of the tasks that it last gave must have been [accepted](Self::accept).
    pub async fn next(&self) -> Result<Option<Tasks>> {
        let mut progress = self.progress.lock().await;
        if !progress.results.is_empty() {
            let results = progress.results.drain(..).collect::<Option<_>>();
            let results = results.ok_or_else(|| Error::internal("the cluster gave no result for a fragment"))?;
            self.finish_step(&mut progress, results)?;
        }
        while let Some(Step { work, .. }) = self.cut.steps.get(progress.step) {
            match work {
                Work::Workers(stage) => return self.tasks(stage, &mut progress).await.map(Some),
                Work::Driver(query) => {
                    let rows = self.rows(query, &progress).await?;
                    self.finish_step(&mut progress, vec![rows])?;
                }
            }
        }
        let last = self.cut.last.clone().reading(&std::mem::take(&mut progress.tables));
        self.run.placed(|placed| (placed.last, placed.staged) = (Some(last), progress.staged.take()));
        Ok(None)
    }

    /// Takes what the worker of the task numbered `part` gave. A second result of one task is dropped.
    pub async fn accept(&self, part: usize, result: Vec<u8>) -> Result<()> {
        let progress = &mut *self.progress.lock().await;
        let Some(place @ None) = progress.results.get_mut(part) else { return Ok(()) };
        let fields = self.cut.steps[progress.step].result.fields();
        *place = Some(match &progress.staged {
            Some(staged) => staged.adopt(part, from_json(&result)?).await.map(|()| Rows::default())?,
            None => transit::decode(result, fields, &self.session.0.budget, &self.run).await?,
        });
        Ok(())
    }

    /// Each plan as it would be optimized if one worker had all the rows.
    pub async fn explain(&self) -> Result<String> {
        let mut tables = self.progress.lock().await.tables.clone();
        let mut plans = Vec::new();
        for step in &self.cut.steps {
            match &step.work {
                Work::Driver(query) => plans.push(("On the driver", query)),
                Work::Workers(stage) => {
                    for (stand_in, input) in &stage.inputs {
                        match input {
                            Input::Blocks(table) => tables.push([stand_in, table].map(Arc::clone)),
                            Input::Rows(query) => plans.push(("Dealt out by the driver", query)),
                            Input::Broadcast(query) => plans.push(("Sent to each worker", query)),
                        }
                    }
                    plans.push(("In each fragment", &stage.fragment));
                }
            }
        }
        let describe = |(place, query): (&str, &Query)| {
            let text = explain(&self.session.optimize(query.clone().reading(&tables))?, &|_| None);
            Ok(text.lines().fold(format!("{place}:"), |all, line| all + "\n  " + line))
        };
        let texts = plans.into_iter().chain([("On the driver", &self.cut.last)]).map(describe);
        Ok(texts.collect::<Result<Vec<_>>>()?.join("\n"))
    }

    /// Frees the rows, and discards the files that were not committed.
    pub fn close(&self) {
        drop(self.run.placed(std::mem::take::<Placed>));
    }

    fn finish_step(&self, progress: &mut Progress, pieces: Vec<Rows>) -> Result<()> {
        let stand_in = &self.cut.steps[progress.step].result;
        let table = transit::table(stand_in.fields(), pieces, &self.session.0.budget)?;
        progress.tables.push([Arc::clone(stand_in), table]);
        progress.step += 1;
        Ok(())
    }

    async fn rows(&self, query: &Query, progress: &Progress) -> Result<Rows> {
        self.session.rows(&self.session.optimize(query.clone().reading(&progress.tables))?, &self.run).await
    }

    async fn tasks(&self, stage: &Stage, progress: &mut Progress) -> Result<Tasks> {
        if let Some(target) = self.terms.target.as_ref().filter(|_| stage.is_result) {
            progress.staged = self.session.stage(&stage.fragment, &FileTarget::from_json(target)?, &self.run).await?;
        }
        let (mut common, mut piles, mut dealt) = (self.answers.clone(), Vec::new(), Vec::new());
        for (_, input) in &stage.inputs {
            match input {
                Input::Blocks(table) => piles.push(Pile::Blocks(&**table)),
                Input::Rows(query) => {
                    let rows = self.rows(query, progress).await?;
                    let bytes = rows.batches.iter().flat_map(|batch| &batch.columns).map(|it| it.flat_bytes()).sum();
                    dealt.push((piles.len(), rows));
                    piles.push(Pile::Rows { rows: count(&dealt[dealt.len() - 1].1.batches), bytes });
                }
                Input::Broadcast(query) => {
                    let rows = self.rows(query, progress).await?;
                    if count(&rows.batches) > self.terms.broadcast_rows {
                        return Err(too_large("a subquery", count(&rows.batches), self.terms.broadcast_rows));
                    }
                    common.push(transit::encode(&rows, 0..usize::MAX, &self.run).await?);
                }
            }
        }
        let borders = borders(&piles, self.terms.fragments);
        let (mut own, mut rows) = (Vec::new(), Vec::new());
        for part in 0..borders[0].len() - 1 {
            let share = |pile: usize| borders[pile][part]..borders[pile][part + 1];
            let mut attachments = Vec::new();
            for (pile, rows) in &dealt {
                attachments.push(transit::encode(rows, share(*pile), &self.run).await?);
            }
            own.push(attachments);
            rows.push(piles.iter().enumerate().map(|(at, pile)| pile.rows_in(share(at))).sum());
        }
        progress.results.resize_with(own.len(), || None);
        let ticket = Ticket {
            request: self.request.clone(),
            terms: self.terms.clone(),
            facts: self.facts.clone(),
            listings: self.listings.0.lock().clone(),
            step: progress.step,
            fingerprint: stage.fingerprint(),
            borders,
            naming: progress.staged.as_ref().map(|staged| staged.naming.clone()),
        };
        let dealt = dealt.into_iter().map(|(_, rows)| rows.fields).collect();
        let (is_result, reads_text) = (stage.is_result, self.run.files().has_text());
        Ok(Tasks { ticket: to_json(&ticket), common, own, rows, dealt, is_result, reads_text })
    }
}

fn count(batches: &[Batch]) -> usize {
    batches.iter().map(|batch| batch.rows).sum()
}
