//! Snappy, against the `snap` crate.

use dunnart_kernels::at_each_level;
use dunnart_kernels::snappy::{SLACK, decompress};
use proptest::collection::vec;
use proptest::prelude::*;

/// Both decoders give the same bytes, or both refuse.
fn check(stream: &[u8], length: usize) -> bool {
    let expected = snap::raw::decompress_len(stream).ok().filter(|&stated| stated == length);
    let expected = expected.and_then(|_| snap::raw::Decoder::new().decompress_vec(stream).ok());
    at_each_level(|| {
        let mut output = vec![0xaa; length + SLACK + 64];
        let result = decompress(stream, &mut output, length).ok().map(|()| &output[..length]);
        assert!(result == expected.as_deref());
        assert_eq!(output[length + SLACK..], [0xaa; 64]);
    });
    expected.is_some()
}

/// A valid stream of elements that no compressor would choose, and its length. Each is a kind, a length and a distance.
fn stream_of(elements: &[(u8, usize, usize)]) -> (Vec<u8>, usize) {
    let (mut body, mut written) = (Vec::new(), 0);
    for &(kind, length, distance) in elements {
        let (copied, distance) = (length.min(64), distance.min(written));
        let tag = (copied as u8 - 1) << 2;
        match kind {
            _ if kind < 30 || written == 0 => {
                let long_form = [61 << 2, (length - 1) as u8, 0];
                body.extend(if length > 60 { &long_form } else { std::slice::from_ref(&tag) });
                body.extend((written..written + length).map(|at| (at * 31 + distance) as u8));
                written += length - copied;
            }
            99 => body.extend([tag | 3].into_iter().chain((distance as u32).to_le_bytes())),
            60.. if (4..12).contains(&length) && distance < 2048 => {
                body.extend([(distance >> 8 << 5 | (length - 4) << 2 | 1) as u8, distance as u8]);
            }
            _ => body.extend([tag | 2, distance as u8, (distance >> 8) as u8]),
        }
        written += copied;
    }
    let header = [written as u8 | 128, (written >> 7) as u8 | 128, (written >> 14) as u8];
    ([&header[..], &body].concat(), written)
}

/// Limits on lengths and distances, which pick the copy loop, lie at and just past each threshold.
fn streams() -> impl Strategy<Value = (Vec<u8>, usize)> {
    let longest = prop::sample::select(vec![1_usize, 8, 9, 16, 17, 32, 33, 64, 70]);
    let distances = prop::sample::select(vec![1..9_usize, 15..19, 1..70, 1..200, 63..67, 64..3000, 1..65_536]);
    // The last kind ends a batch, so only streams without it fill theirs.
    let kinds = prop::sample::select(vec![0..100_u8, 0..99, 0..30, 30..99]);
    let elements = |(kinds, longest, distances)| vec((kinds, 1..=longest, distances), 0..1500);
    (kinds, longest, distances).prop_flat_map(elements).prop_map(|elements| stream_of(&elements))
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn every_kind_of_element((stream, length) in streams()) {
        prop_assert!(check(&stream, length));
        prop_assert!(!check(&stream, length + 1));
    }

    #[test]
    fn changed_and_cut_streams((stream, length) in streams(), changes in vec(any::<(usize, u8)>(), 20)) {
        for (at, byte) in changes {
            let at = at % stream.len();
            check(&stream[..at], length);
            for byte in [byte, 0] {
                check(&[&stream[..at], &[byte], &stream[at + 1..]].concat(), length);
            }
        }
    }

    #[test]
    fn compressed_integers(steps in vec(any::<u32>(), 0..20_000), bits in 1..32_u32, sorted: bool) {
        let mut value = 0_u64;
        let plain = steps.iter().flat_map(|step| {
            value = u64::from(step >> bits) + if sorted { value } else { 0 };
            value.to_le_bytes()
        });
        let plain: Vec<u8> = plain.collect();
        prop_assert!(check(&snap::raw::Encoder::new().compress_vec(&plain).unwrap(), plain.len()));
    }
}

#[test]
fn a_copy_may_reach_the_first_byte_and_no_further() {
    let (stream, length) = stream_of(&[[(0, 50, 0); 4].as_slice(), &[(40, 8, 200)], &[(0, 50, 0); 4]].concat());
    assert!(check(&stream, length));
    for distance in [201, 0] {
        let mut changed = stream.clone();
        changed[3 + 4 * 51 + 1] = distance;
        assert!(!check(&changed, length));
    }
}
