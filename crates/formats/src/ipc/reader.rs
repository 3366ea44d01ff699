//! Reads the columns of one record batch after another.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use dunnart_vector::{BlockReader, Bounds, Budget, Data, DataType, Reservation, Result, Rows, Vector};

use super::Files;
use super::file::InForce;
use super::schema::Column;
use crate::failure::{corrupt, failed};
use crate::store::{Fetches, Object};
use crate::widen::widen;

const PURPOSE: &str = "a record batch of a file";

/// A file, and a position in its [`dictionaries`](super::file::File::dictionaries).
pub type DictionaryKey = (usize, usize);

pub struct Dictionary {
    key: DictionaryKey,
    entries: Arc<Vector>,
    _memory: Reservation,
}

pub struct Reader {
    files: Arc<Files>,
    objects: HashMap<usize, Box<dyn Object>>,
    dictionaries: HashMap<DictionaryKey, Arc<Dictionary>>,
    block: usize,
    /// The whole columns of `block` that have been read from.
    decoded: HashMap<usize, Vector>,
    memory: Reservation,
}

impl Reader {
    pub async fn open(
        files: &Arc<Files>,
        fetches: Option<&Fetches>,
        blocks: &[usize],
        columns: &[usize],
        budget: &Budget,
    ) -> Result<Self> {
        let (mut objects, mut dictionaries) = (HashMap::new(), HashMap::new());
        for blocks in blocks.chunk_by(|a, b| files.blocks[*a].0 == files.blocks[*b].0) {
            let at = files.blocks[blocks[0]].0;
            let (file, places) = &files.files[at];
            for &block in blocks {
                let (_, in_force) = &file.batches[files.blocks[block].1];
                for own in columns.iter().filter_map(|&column| *places.get(column)?) {
                    for id in file.schema.columns[own].dictionary_ids() {
                        if let Some(key) = in_force.get(&id).map(|&version| (at, version))
                            && !dictionaries.contains_key(&key)
                        {
                            let found = dictionary(files, id, key, budget).await;
                            dictionaries.insert(key, found.map_err(|error| failed(error, &file.entry.path, None))?);
                        }
                    }
                }
            }
            let object = match (blocks, fetches) {
                (&[block], Some(fetches)) => fetches.take(block).await?,
                _ => files.store.open(&file.entry)?,
            };
            objects.insert(at, object);
        }
        let memory = budget.reservation(PURPOSE);
        Ok(Self { files: Arc::clone(files), objects, dictionaries, block: 0, decoded: HashMap::new(), memory })
    }

    /// Puts entries in place of the codes within a column of the type `ty`.
    fn looked_up(&self, vector: Vector, column: &Column, ty: &DataType, in_force: &InForce) -> Result<Vector> {
        if column.dictionary_ids().is_empty() {
            return Ok(vector);
        }
        if vector.is_empty() || vector.validity().is_some_and(|valid| !valid.any()) {
            return Ok(Vector::nulls(ty, vector.len()));
        }
        let found = match (vector.flatten().data(), column.dictionary, ty) {
            (Data::Int(codes), Some(id), _) => {
                let key = in_force.get(&id).map(|&version| (self.files.blocks[self.block].0, version));
                let entries = key.map(|key| &self.dictionaries[&key].entries);
                // Null slots were given a code that is in use.
                let holds = |entries: &&Arc<Vector>| Bounds::new(0, entries.len() as i128 - 1).contains(codes.bounds());
                let entries = entries.filter(holds).ok_or_else(|| corrupt("a code lies outside its dictionary"))?;
                Vector::dictionary(codes.clone(), Arc::clone(entries))
            }
            (Data::List { spans, elements }, None, _) => {
                let element = ty.element().expect("a list has elements");
                Vector::list(
                    spans.clone(),
                    self.looked_up((**elements).clone(), &column.children[0], &element, in_force)?,
                )
            }
            (Data::Struct(members), None, DataType::Struct(fields)) => {
                let members = members.iter().zip(&column.children).zip(fields.iter());
                let members =
                    members.map(|((member, own), field)| self.looked_up(member.clone(), own, &field.ty, in_force));
                Vector::structure(members.collect::<Result<_>>()?, vector.len())
            }
            _ => unreachable!("the vector is of its column's type"),
        };
        Ok(found.and_valid(vector.validity().cloned()))
    }

    /// `own` is a position in the file.
    fn decode(&mut self, own: usize, range: Range<usize>, rows: Rows<'_>, ty: &DataType) -> Result<Vector> {
        let (at, batch) = self.files.blocks[self.block];
        let (file, _) = &self.files.files[at];
        let (column, own_type) = (&file.schema.columns[own], &file.schema.fields[own].ty);
        if !self.decoded.contains_key(&own) {
            let (batch, in_force) = &file.batches[batch];
            let coded = batch.decode(own, column, &*self.objects[&at], &mut self.memory)?;
            self.decoded.insert(own, self.looked_up(coded, column, own_type, in_force)?);
        }
        widen(self.decoded[&own].slice(range).select(rows), own_type, ty)
    }
}

/// Batches tend to share a dictionary with those before them, so the latest of each id is kept.
async fn dictionary(files: &Files, id: i64, key: DictionaryKey, budget: &Budget) -> Result<Arc<Dictionary>> {
    if let Some(latest) = files.dictionaries.lock().get(&id).filter(|latest| latest.key == key) {
        return Ok(Arc::clone(latest));
    }
    let (file, _) = &files.files[key.0];
    let (batches, mut ranges, mut memory) = (&file.dictionaries[key.1], Vec::new(), budget.reservation(PURPOSE));
    batches.iter().for_each(|batch| batch.add_ranges(0, &mut ranges));
    let object = files.store.fetch(&file.entry, &ranges).await?;
    let pieces = batches.iter().map(|batch| batch.decode(0, &file.schema.dictionaries[&id], &*object, &mut memory));
    let entries = Vector::concat(&pieces.collect::<Result<Vec<_>>>()?.iter().collect::<Vec<_>>())?;
    let dictionary = Arc::new(Dictionary { key, entries: Arc::new(entries), _memory: memory });
    files.dictionaries.lock().insert(id, Arc::clone(&dictionary));
    Ok(dictionary)
}

impl BlockReader for Reader {
    fn read(&mut self, block: usize, column: usize, range: Range<usize>, rows: Rows<'_>) -> Result<Vector> {
        if block != self.block {
            self.block = block;
            self.decoded.clear();
            self.memory.resize(0)?;
        }
        let files = Arc::clone(&self.files);
        let ((file, places), field) = (&files.files[files.blocks[block].0], &files.fields[column]);
        let Some(&Some(own)) = places.get(column) else {
            return Ok(Vector::constant(&field.ty, files.implied_value(block, column), range.len())?.select(rows));
        };
        self.decode(own, range, rows, &field.ty).map_err(|error| failed(error, &file.entry.path, Some(&field.name)))
    }
}
