//! Comparing texts that mostly start alike.

/// How many bytes two texts start with alike.
#[inline]
pub fn common_prefix(left: &[u8], right: &[u8]) -> usize {
    const CHUNK: usize = 32;
    let mut chunks = left.as_chunks::<CHUNK>().0.iter().zip(right.as_chunks::<CHUNK>().0);
    let Some(chunk) = chunks.position(|(left, right)| left != right) else {
        let start = left.len().min(right.len()) / CHUNK * CHUNK;
        return start
            + left[start..].iter().zip(&right[start..]).take_while(|(a, b)| a == b).count();
    };
    let start = chunk * CHUNK;
    let words = |text: &[u8]| -> [u128; 2] {
        std::array::from_fn(|half| u128::from_le_bytes(text[start..].as_chunks().0[half]))
    };
    let ([left_low, left_high], [right_low, right_high]) = (words(left), words(right));
    let bits = match (left_low ^ right_low).trailing_zeros() {
        u128::BITS => u128::BITS + (left_high ^ right_high).trailing_zeros(),
        bits => bits,
    };
    start + bits as usize / 8
}

#[cfg(test)]
mod tests {
    use super::common_prefix;

    #[test]
    fn it_ends_at_the_first_difference_or_with_the_shorter_text() {
        let text = [b'a'; 100];
        for length in 0..=text.len() {
            assert_eq!(common_prefix(&text, &text[..length]), length);
            for at in 0..length {
                let mut other = text[..length].to_vec();
                other[at] = b'b';
                assert_eq!(common_prefix(&other, &text), at);
            }
        }
    }
}
