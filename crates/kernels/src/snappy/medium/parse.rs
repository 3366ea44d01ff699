//! Finds the elements in a stretch of input.
//!
//! Every byte is taken for a tag, giving a table from each position in a lane of 16 bytes to the next. Composing it with
//! itself gives the positions 2, 4 and 8 elements on. So one load leads from lane to lane, not from element to element.

use std::arch::x86_64::*;

use bytemuck::{Zeroable, cast, cast_ref};

use super::{CAPACITY, GROUP, LONG};
use crate::avx2;

pub const STRETCH: usize = 1024;
const LANE: usize = 16;
const CHUNK: usize = 2 * LANE;
/// The least input that can be parsed: a chunk, and a literal that starts at its end.
pub const REACH: usize = CHUNK + LONG;
/// Marks a literal in its head, and in an exit an element that has its length or distance in extra bytes.
const MARK: u8 = 0x80;

pub struct Elements {
    /// Both bytes have the length, and the top bit if it is a literal.
    pub heads: [u16; CAPACITY],
    /// The distance of a copy, or the position in the stretch of a literal's tag.
    pub operands: [u16; CAPACITY],
    pub count: usize,
    guesses: Guesses,
}

/// For each byte of the stretch, what would hold if an element started there.
struct Guesses {
    heads: Table,
    /// The low and the high byte of the operand.
    operands: [Table; 2],
    /// Where in its lane the element 1, 2 and 4 places on starts, or the last in the lane.
    jumps: [Table; 3],
    /// How many more elements start in its lane, negated.
    followers: Table,
    /// Where the first element after the lane starts, from the start of the lane.
    exits: Table,
}

#[repr(align(32))]
struct Table([u8; STRETCH]);

impl Table {
    const EMPTY: Self = Self([0; STRETCH]);

    fn set(&mut self, chunk: usize, bytes: __m256i) {
        self.0.as_chunks_mut::<CHUNK>().0[chunk] = cast(bytes);
    }

    avx2! {
        fn look_up(&self, lane: usize, positions: __m128i) -> __m128i {
            _mm_shuffle_epi8(cast(self.0.as_chunks::<LANE>().0[lane]), positions)
        }
    }
}

impl Elements {
    pub const EMPTY: Self = Self {
        heads: [0; CAPACITY],
        operands: [0; CAPACITY],
        count: 0,
        guesses: Guesses {
            heads: Table::EMPTY,
            operands: [Table::EMPTY; 2],
            jumps: [Table::EMPTY; 3],
            followers: Table::EMPTY,
            exits: Table::EMPTY,
        },
    };

    avx2! {
        /// Finds the elements at the start of `input`, which has at least [`REACH`] bytes, up to one that has extra
        /// bytes. Copies them to `stash`, and returns the bytes that they take.
        #[inline]
        pub fn parse(&mut self, input: &[u8], stash: &mut [u8]) -> usize {
            let chunks = (input.len() - LONG).min(STRETCH) / CHUNK;
            let input = &input[..chunks * CHUNK + LONG];
            stash[..input.len()].copy_from_slice(input);
            for chunk in 0..chunks {
                self.guesses.make(chunk, input[chunk * CHUNK..].first_chunk().expect("a copy's distance follows"));
            }
            let (guesses, mut count, mut read) = (&self.guesses, 0, 0);
            while read < chunks * CHUNK {
                let lane = read / LANE;
                // Both bytes of word `k` end up at the start of element `k`.
                let mut starts = _mm_set1_epi8((read % LANE) as i8);
                starts = _mm_blend_epi16::<0xf0>(starts, guesses.jumps[2].look_up(lane, starts));
                starts = _mm_blend_epi16::<0xcc>(starts, guesses.jumps[1].look_up(lane, starts));
                starts = _mm_blend_epi16::<0xaa>(starts, guesses.jumps[0].look_up(lane, starts));
                let (low, high) =
                    (guesses.operands[0].look_up(lane, starts), guesses.operands[1].look_up(lane, starts));
                let operands = _mm_blendv_epi8(low, high, _mm_set1_epi16(-256));
                self.heads[count..][..8].copy_from_slice(cast_ref::<_, [u16; 8]>(&guesses.heads.look_up(lane, starts)));
                self.operands[count..][..8].copy_from_slice(cast_ref::<_, [u16; 8]>(&operands));
                count += (1 - isize::from(guesses.followers.0[read] as i8)) as usize;
                let exit = guesses.exits.0[read];
                if exit >= MARK {
                    (count, read) = (count - 1, lane * LANE + _mm_extract_epi8::<15>(starts) as usize);
                    break;
                }
                read = lane * LANE + usize::from(exit);
            }
            self.heads[count..][..GROUP].fill(u16::from_le_bytes([MARK; 2]));
            self.operands[count..][..GROUP].fill(0);
            self.count = count;
            read
        }
    }
}

impl Guesses {
    avx2! {
        #[inline]
        fn make(&mut self, chunk: usize, input: &[u8; CHUNK + 2]) {
            let bytes = |byte: u8| _mm256_set1_epi8(byte as i8);
            let load = |skip: usize| -> __m256i { bytemuck::pod_read_unaligned(&input[skip..][..CHUNK]) };
            let positions: __m256i = cast(std::array::from_fn::<u8, CHUNK, _>(|at| at as u8));
            let in_lane = _mm256_and_si256(positions, bytes(15));
            let tags = load(0);
            let (kinds, upper) =
                (_mm256_and_si256(tags, bytes(3)), _mm256_and_si256(_mm256_srli_epi16::<2>(tags), bytes(63)));
            let (literals, brief) = (_mm256_cmpeq_epi8(kinds, __m256i::zeroed()), _mm256_cmpeq_epi8(kinds, bytes(1)));

            let lengths = _mm256_add_epi8(_mm256_and_si256(upper, bytes(7)), bytes(4));
            let lengths = _mm256_blendv_epi8(_mm256_add_epi8(upper, bytes(1)), lengths, brief);
            self.heads.set(chunk, _mm256_or_si256(lengths, _mm256_and_si256(literals, bytes(MARK))));
            let [low, high] = ((chunk * CHUNK) as u16).to_le_bytes();
            let above = _mm256_blendv_epi8(load(2), _mm256_and_si256(_mm256_srli_epi16::<5>(tags), bytes(7)), brief);
            self.operands[0].set(chunk, _mm256_blendv_epi8(load(1), _mm256_add_epi8(positions, bytes(low)), literals));
            self.operands[1].set(chunk, _mm256_blendv_epi8(above, bytes(high), literals));

            // A literal of more than 60 bytes has its length in extra ones, and the last kind of copy its distance.
            let sizes = _mm256_shuffle_epi8(_mm256_set1_epi32(i32::from_le_bytes([0, 2, 3, 62])), kinds);
            let sizes = _mm256_blendv_epi8(sizes, _mm256_add_epi8(upper, bytes(2)), literals);
            let next = _mm256_add_epi8(in_lane, sizes);
            let mut followers = _mm256_cmpgt_epi8(bytes(LANE as u8), next);
            let mut jump = _mm256_blendv_epi8(in_lane, next, followers);
            for table in &mut self.jumps {
                table.set(chunk, jump);
                followers = _mm256_add_epi8(followers, _mm256_shuffle_epi8(followers, jump));
                jump = _mm256_shuffle_epi8(jump, jump);
            }
            self.followers.set(chunk, followers);
            self.exits
                .set(chunk, _mm256_shuffle_epi8(_mm256_or_si256(next, _mm256_cmpgt_epi8(sizes, bytes(61))), jump));
        }
    }
}
