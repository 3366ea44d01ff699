//! The protobuf messages of a profile, with only the fields that it uses. A map is a list of its entries, as on the wire.

use prost::bytes::{Buf, BufMut};
use prost::encoding::{self, DecodeContext, WireType};
use prost::{DecodeError, Message};

/// Implements [`Message`] as prost's derive macro would. A field is an `Option` or a `Vec`, and `as` names its encoding.
macro_rules! messages {
    ($($name:ident { $($tag:literal $field:ident: $shape:ident<$ty:ty> as $kind:ident,)* })*) => {$(
        #[derive(Default)]
        pub(super) struct $name {
            $(pub $field: $shape<$ty>,)*
        }

        impl Message for $name {
            fn encode_raw(&self, out: &mut impl BufMut) {
                $(self.$field.iter().for_each(|value| encoding::$kind::encode($tag, value, out));)*
            }

            fn encoded_len(&self) -> usize {
                0 $(+ self.$field.iter().map(|value| encoding::$kind::encoded_len($tag, value)).sum::<usize>())*
            }

            fn merge_field(
                &mut self,
                tag: u32,
                wire: WireType,
                input: &mut impl Buf,
                context: DecodeContext,
            ) -> Result<(), DecodeError> {
                match tag {
                    $($tag => messages!(@merge $shape $kind, wire, self.$field, input, context),)*
                    _ => encoding::skip_field(wire, tag, input, context),
                }
            }

            fn clear(&mut self) {
                *self = Self::default();
            }
        }
    )*};
    (@merge Option $kind:ident, $wire:expr, $field:expr, $($rest:expr),*) => {
        encoding::$kind::merge($wire, $field.get_or_insert_default(), $($rest),*)
    };
    (@merge Vec $kind:ident, $wire:expr, $field:expr, $($rest:expr),*) => {
        encoding::$kind::merge_repeated($wire, &mut $field, $($rest),*)
    };
}

messages! {
    SegmentHeader {
        5 offsets: Vec<Vec<u8>> as bytes,
    }
    Header {
        1 properties: Option<Properties> as message,
        2 columns: Vec<ColumnEntry> as message,
        4 length: Option<u64> as uint64,
        5 paths: Vec<PathEntry> as message,
    }
    Properties {
        4 creation_timestamp: Option<u64> as uint64,
        5 dataset_timestamp: Option<u64> as uint64,
        6 tags: Vec<TextEntry> as message,
        7 metadata: Vec<TextEntry> as message,
    }
    TextEntry {
        1 key: Option<String> as string,
        2 value: Option<String> as string,
    }
    ColumnEntry {
        1 name: Option<String> as string,
        2 chunks: Option<Offsets> as message,
    }
    Offsets {
        1 offsets: Vec<u64> as uint64,
    }
    PathEntry {
        1 index: Option<u32> as uint32,
        2 path: Option<String> as string,
    }
    ChunkHeader {
        1 kind: Option<u32> as uint32,
        3 length: Option<u32> as uint32,
    }
    Chunk {
        1 components: Vec<ComponentEntry> as message,
    }
    ComponentEntry {
        1 index: Option<u32> as uint32,
        2 component: Option<Box<Component>> as message,
    }
    Component {
        1 type_id: Option<u32> as uint32,
        2 n: Option<i64> as int64,
        3 d: Option<f64> as double,
        4 frequent_items: Option<Sketch> as message,
        5 hll: Option<Sketch> as message,
        6 kll: Option<Sketch> as message,
    }
    Sketch {
        1 image: Option<Vec<u8>> as bytes,
    }
}
