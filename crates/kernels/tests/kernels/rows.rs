//! Kernels that test, choose and look up values, against their plain loops.

use dunnart_kernels::{self as kernels, BITMAP_PADDING, Lane, at_each_level};
use proptest::collection::vec;
use proptest::prelude::*;

fn words_of(bits: impl IntoIterator<Item = bool>) -> Vec<u64> {
    let bits: Vec<bool> = bits.into_iter().collect();
    bits.chunks(64).map(|bits| bits.iter().rev().fold(0, |word, &bit| word << 1 | u64::from(bit))).collect()
}

/// Values, each with a bit. The share of set bits runs from none to all.
fn marked() -> impl Strategy<Value = Vec<(i128, bool)>> {
    (0..=8_u8).prop_flat_map(|share| vec((any::<i128>(), (0..8_u8).prop_map(move |roll| roll < share)), 0..400))
}

fn check_width<T: Lane>(rows: &[(i128, bool)]) {
    let values: Vec<T> = rows.iter().map(|&(value, _)| T::from_i128(value)).collect();
    let words = words_of(rows.iter().map(|&(_, bit)| bit));
    let chosen: Vec<u32> = (0..rows.len() as u32).filter(|&at| rows[at as usize].1).collect();
    let kept: Vec<T> = chosen.iter().map(|&at| values[at as usize]).collect();
    let mut sorted = values.clone();
    sorted.sort();
    at_each_level(|| {
        assert_eq!(kernels::count_ones(&words), chosen.len());
        assert_eq!(kernels::positions(&words), chosen);
        assert_eq!(kernels::compress(&values, &words), kept);
        assert_eq!(kernels::gather(&values, &chosen), kept);
        assert_eq!(kernels::bounds(&values), sorted.first().copied().zip(sorted.last().copied()));
        let negative = |value: T| value < T::default();
        assert_eq!(kernels::test(&values, negative), words_of(values.iter().copied().map(negative)));
        let less = values.iter().zip(&sorted).map(|(a, b)| a < b);
        assert_eq!(kernels::test_pairs(&values, &sorted, |a, b| a < b), words_of(less));
        let narrowed: Vec<i16> = values.iter().map(|value| value.to_i128() as i16).collect();
        assert_eq!(kernels::convert::<T, i16>(&values), narrowed);
        let sums: Vec<T> = values.iter().zip(&sorted).map(|(a, b)| a.plus(*b)).collect();
        let mut updated = values.clone();
        kernels::update(&mut updated, &sorted, T::plus);
        assert_eq!((kernels::zip(&values, &sorted, T::plus), updated), (sums.clone(), sums));
        assert_eq!(kernels::ascends(&values), values == sorted);
        assert_eq!(kernels::ascends_strictly(&sorted), sorted.windows(2).all(|pair| pair[0] != pair[1]));
    });
}

proptest! {
    #![proptest_config(crate::seeded(64))]

    #[test]
    fn every_width_agrees_with_the_plain_loop(rows in marked()) {
        check_width::<i8>(&rows);
        check_width::<i16>(&rows);
        check_width::<i32>(&rows);
        check_width::<i64>(&rows);
        check_width::<i128>(&rows);
    }

    #[test]
    fn one_descent_is_found_anywhere(len in 2..700_i32, at in 0..700_i32) {
        let mut values: Vec<i32> = (0..len).collect();
        values.swap((at % (len - 1)) as usize, (at % (len - 1)) as usize + 1);
        at_each_level(|| assert!(!kernels::ascends(&values)));
    }

    /// Small steps take the windowed path, and large ones gather.
    #[test]
    fn a_bitmap_is_probed_by_distance(
        bits in vec(any::<u32>(), 0..200),
        base in -5000..5000,
        steps in prop_oneof![vec(0..8, 0..400), vec(-3..40, 0..400), vec(-3000..3000, 0..400), vec(any::<i32>(), 0..400)],
    ) {
        let walk = |key: &mut i32, step: &i32| Some(std::mem::replace(key, key.wrapping_add(*step)));
        let keys: Vec<i32> = steps.iter().scan(base - 70, walk).collect();
        let bit = |key: &i32| {
            let at = key.wrapping_sub(base) as u32;
            bits.get(at as usize / 32).is_some_and(|word| word >> (at % 32) & 1 == 1)
        };
        let padded = [&bits[..], &[0; BITMAP_PADDING]].concat();
        at_each_level(|| assert_eq!(kernels::probe_bitmap(&padded, base, &keys), words_of(keys.iter().map(bit))));
    }

    #[test]
    fn verdicts_refine_the_set_bits(rows in marked()) {
        let verdicts = words_of(rows.iter().filter(|(_, set)| *set).map(|(value, _)| *value > 0));
        at_each_level(|| {
            let mut words = words_of(rows.iter().map(|&(_, set)| set));
            kernels::refine(&mut words, &verdicts);
            assert_eq!(words, words_of(rows.iter().map(|&(value, set)| set && value > 0)));
        });
    }
}

#[test]
fn running_totals_leave_out_the_own_count() {
    let mut counts = [3, 0, 2, 5];
    kernels::running_totals(&mut counts);
    assert_eq!(counts, [0, 3, 3, 5]);
}

#[test]
#[should_panic(expected = "beyond")]
fn a_position_past_the_end_is_refused() {
    kernels::gather(&[1, 2, 3], &[0, 3]);
}

#[test]
fn an_assembly_is_written_by_many_threads() {
    let assembly = kernels::Assembly::new(1000, 64);
    std::thread::scope(|threads| {
        for part in 0..assembly.parts() {
            let assembly = &assembly;
            threads.spawn(move || assembly.write(part, assembly.range(part).start..));
        }
    });
    assert_eq!(assembly.finish(), (0..1000).collect::<Vec<_>>());
}

#[test]
#[should_panic(expected = "in full")]
fn an_assembly_with_a_gap_is_refused() {
    let assembly = kernels::Assembly::new(4, 2);
    assembly.write(0, 0..2);
    assembly.write(1, 0..1);
    assembly.finish();
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn spans_are_copied_back_to_back(
        bytes in vec(any::<u8>(), 0..200),
        cuts in vec((any::<u8>(), 0..50_usize), 0..100),
        room in 0..3000_usize,
    ) {
        let span = |&(start, len): &(u8, usize)| {
            let start = usize::from(start) % (bytes.len() + 1);
            (start as u32, bytes.len().min(start + len) as u32)
        };
        let (starts, ends): (Vec<u32>, Vec<u32>) = cuts.iter().map(span).unzip();
        let (mut expected, mut expected_ends) = (vec![7], vec![1]);
        for (&start, &end) in starts.iter().zip(&ends) {
            expected.extend_from_slice(&bytes[start as usize..end as usize]);
            expected_ends.push(expected.len() as u32);
        }
        at_each_level(|| {
            let (mut out, mut offsets) = (Vec::with_capacity(room), vec![1]);
            out.push(7);
            kernels::append_spans(&bytes, (&starts, &ends), &mut out, &mut offsets);
            assert_eq!((&out, &offsets), (&expected, &expected_ends));
        });
    }
}
