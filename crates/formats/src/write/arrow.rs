//! Arrow IPC, as a file or as a stream. A group is a record batch.

use dunnart_vector::arrow::{to_arrow, to_arrow_field};
use dunnart_vector::{Field, Result};
use polars_arrow::array::{Array, ListArray, MapArray, PrimitiveArray, StructArray};
use polars_arrow::datatypes::{ArrowDataType, ArrowSchema, Field as ArrowField};
use polars_arrow::io::ipc::format::ipc::{Footer, MetadataVersion, planus};
use polars_arrow::io::ipc::write::common_sync::{write_continuation, write_message};
use polars_arrow::io::ipc::write::{self as ipc, Block, EncodedData};
use polars_arrow::io::ipc::{ARROW_MAGIC_V2, ARROW_MAGIC_V2_PADDED, IpcField};
use polars_arrow::types::months_days_ns;
use polars_parquet::write::ZstdLevel;

use super::{Codec, Encoder, Group, rejected};

pub struct ArrowOptions {
    /// None, LZ4 or zstd.
    pub codec: Codec,
    pub level: Option<i32>,
    /// A stream has no footer.
    pub is_stream: bool,
}

pub struct ArrowEncoder {
    fields: Vec<Field>,
    schema: ArrowSchema,
    ipc_fields: Vec<IpcField>,
    options: ipc::WriteOptions,
    is_stream: bool,
}

impl ArrowEncoder {
    pub fn new(fields: Vec<Field>, options: &ArrowOptions) -> Result<Self> {
        let compression = match options.codec {
            Codec::Zstd => {
                Some(ipc::Compression::ZSTD(ZstdLevel::try_new(options.level.unwrap_or(1)).map_err(rejected)?))
            }
            Codec::Lz4 => Some(ipc::Compression::LZ4),
            _ => None,
        };
        let schema: ArrowSchema = fields.iter().map(to_arrow_field).collect();
        Ok(Self {
            fields,
            ipc_fields: ipc::default_ipc_fields(schema.iter_values()),
            schema,
            options: ipc::WriteOptions { compression },
            is_stream: options.is_stream,
        })
    }
}

/// The library cannot write intervals. A record batch names no types, so it gets others that have the same buffers.
fn disguised(array: Box<dyn Array>) -> Box<dyn Array> {
    let (any, validity) = (array.as_any(), array.validity().cloned());
    let list = |offsets, elements: &dyn Array| {
        let elements = disguised(elements.to_boxed());
        let ty = ListArray::<i32>::default_datatype(elements.dtype().clone());
        ListArray::<i32>::new(ty, offsets, elements, validity.clone()).boxed()
    };
    if let Some(intervals) = any.downcast_ref::<PrimitiveArray<months_days_ns>>() {
        let bits: Vec<i128> = bytemuck::pod_collect_to_vec(intervals.values());
        PrimitiveArray::new(ArrowDataType::Int128, bits.into(), validity).boxed()
    } else if let Some(lists) = any.downcast_ref::<ListArray<i32>>() {
        list(lists.offsets().clone(), &**lists.values())
    } else if let Some(maps) = any.downcast_ref::<MapArray>() {
        list(maps.offsets().clone(), &**maps.field())
    } else if let Some(structs) = any.downcast_ref::<StructArray>() {
        let members: Vec<_> = structs.values().iter().cloned().map(disguised).collect();
        let fields = members.iter().map(|member| ArrowField::new("".into(), member.dtype().clone(), true)).collect();
        StructArray::new(ArrowDataType::Struct(fields), array.len(), members, validity).boxed()
    } else {
        array
    }
}

impl Encoder for ArrowEncoder {
    /// The lengths of a message's metadata and body.
    type Note = (usize, usize);

    fn group_size(&self) -> (usize, usize) {
        (64 * 1024, 16 << 20)
    }

    fn head(&self) -> Result<Vec<u8>> {
        let mut out = if self.is_stream { Vec::new() } else { ARROW_MAGIC_V2_PADDED.to_vec() };
        let ipc_message = ipc::schema_to_bytes(&self.schema, &self.ipc_fields, None);
        write_message(&mut out, &EncodedData { ipc_message, arrow_data: Vec::new() }).map_err(rejected)?;
        Ok(out)
    }

    fn part(&self, group: &Group, _: usize) -> Result<(Vec<u8>, Self::Note)> {
        let (mut message, mut buffers, mut nodes, mut offset) = (EncodedData::default(), Vec::new(), Vec::new(), 0);
        for (at, Field { name, ty }) in self.fields.iter().enumerate() {
            let array = to_arrow(&group.column(at, name, ty)?, ty)?;
            let (body, compression) = (&mut message.arrow_data, self.options.compression);
            ipc::write(&*disguised(array), &mut buffers, body, &mut nodes, &mut offset, true, compression);
        }
        ipc::commit_encoded_arrays(group.rows, &self.options, Vec::new(), buffers, nodes, None, &mut message);
        let mut out = Vec::with_capacity(message.ipc_message.len() + message.arrow_data.len() + 128);
        let lengths = write_message(&mut out, &message).map_err(rejected)?;
        Ok((out, lengths))
    }

    fn tail(&self, parts: Vec<(u64, Self::Note)>) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        write_continuation(&mut out, 0).map_err(rejected)?;
        if self.is_stream {
            return Ok(out);
        }
        let block = |(offset, (metadata, body)): (u64, Self::Note)| Block {
            offset: offset as i64,
            meta_data_length: metadata as i32,
            body_length: body as i64,
        };
        let footer = Footer {
            version: MetadataVersion::V5,
            schema: Some(Box::new(ipc::schema::serialize_schema(&self.schema, &self.ipc_fields, None))),
            dictionaries: Some(Vec::new()),
            record_batches: Some(parts.into_iter().map(block).collect()),
            custom_metadata: None,
        };
        let mut builder = planus::Builder::new();
        let footer = builder.finish(&footer, None);
        Ok([&out, footer, &(footer.len() as u32).to_le_bytes(), &ARROW_MAGIC_V2].concat())
    }
}
