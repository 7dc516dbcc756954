//! Circuits for operators on words. A word lists its bits from the least significant.

use lockstep_term::Bv;

use super::aig::{Aig, Lit};

pub type Word = Vec<Lit>;

pub fn literal(value: &Bv) -> Word {
    (0..value.width()).map(|bit| Lit::FALSE.negate_if(value.bit(bit))).collect()
}

pub fn complement(a: &[Lit]) -> Word {
    a.iter().map(|&bit| !bit).collect()
}

pub fn reversed(a: &[Lit]) -> Word {
    a.iter().rev().copied().collect()
}

/// Truncates, or pads with `fill`.
pub fn resized(a: &[Lit], width: usize, fill: Lit) -> Word {
    (0..width).map(|bit| a.get(bit).copied().unwrap_or(fill)).collect()
}

pub fn sign(a: &[Lit]) -> Lit {
    a[a.len() - 1]
}

impl Aig {
    pub fn all(&mut self, bits: &[Lit]) -> Lit {
        match bits {
            [] => Lit::TRUE,
            [only] => *only,
            _ => {
                let (low, high) = bits.split_at(bits.len().next_power_of_two() / 2);
                let (low, high) = (self.all(low), self.all(high));
                self.and(low, high)
            }
        }
    }

    pub fn bitwise(
        &mut self,
        a: &[Lit],
        b: &[Lit],
        gate: impl Fn(&mut Aig, Lit, Lit) -> Lit,
    ) -> Word {
        a.iter().zip(b).map(|(&a, &b)| gate(self, a, b)).collect()
    }

    pub fn choose(&mut self, condition: Lit, a: &[Lit], b: &[Lit]) -> Word {
        self.bitwise(a, b, |aig, a, b| aig.mux(condition, a, b))
    }

    pub fn equal(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        let same = self.bitwise(a, b, |aig, a, b| !aig.xor(a, b));
        self.all(&same)
    }

    /// Adds `b` and the carry to `sum`, and returns the carry out.
    pub fn add_to(&mut self, sum: &mut [Lit], b: &[Lit], mut carry: Lit) -> Lit {
        for (a, &b) in sum.iter_mut().zip(b) {
            (*a, carry) = self.full_adder(*a, b, carry);
        }
        carry
    }

    pub fn add(&mut self, a: &[Lit], b: &[Lit], carry: Lit) -> Word {
        let mut sum = a.to_vec();
        self.add_to(&mut sum, b, carry);
        sum
    }

    pub fn carry_out(&mut self, a: &[Lit], b: &[Lit], carry: Lit) -> Lit {
        a.iter().zip(b).fold(carry, |carry, (&a, &b)| self.majority(a, b, carry))
    }

    pub fn unsigned_less(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        !self.carry_out(a, &complement(b), Lit::TRUE)
    }

    pub fn signed_less(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        let top = a.len() - 1;
        let below = self.unsigned_less(&a[..top], &b[..top]);
        self.majority(sign(a), !sign(b), below)
    }

    pub fn signed_add_overflows(&mut self, a: &[Lit], b: &[Lit], carry: Lit) -> Lit {
        let top = a.len() - 1;
        let into_sign = self.carry_out(&a[..top], &b[..top], carry);
        let out = self.majority(sign(a), sign(b), into_sign);
        self.xor(into_sign, out)
    }

    pub fn multiply(&mut self, a: &[Lit], b: &[Lit]) -> Word {
        let variable_bits = |word: &[Lit]| word.iter().filter(|bit| !bit.is_constant()).count();
        let (a, b) = if (variable_bits(a), a.first()) < (variable_bits(b), b.first()) {
            (b, a)
        } else {
            (a, b)
        };
        let mut product = vec![Lit::FALSE; a.len()];
        if variable_bits(b) > 0 {
            for (shift, &bit) in b.iter().enumerate().filter(|&(_, &bit)| bit != Lit::FALSE) {
                let row: Word = a[..a.len() - shift].iter().map(|&a| self.and(a, bit)).collect();
                self.add_to(&mut product[shift..], &row, Lit::FALSE);
            }
            return product;
        }
        // A run of three or more ones in a literal costs one subtraction and one addition.
        let is_set = |bit: usize| b.get(bit) == Some(&Lit::TRUE);
        let mut in_run = false;
        for shift in 0..b.len() {
            if is_set(shift) != in_run {
                in_run = is_set(shift + 1) && (in_run || is_set(shift + 2));
                let row = if in_run { complement(a) } else { a.to_vec() };
                self.add_to(&mut product[shift..], &row, Lit::FALSE.negate_if(in_run));
            }
        }
        product
    }

    /// Whether set bits `i` of `a` and `j` of `b` exist with `i + j` at least the width.
    fn product_is_too_long(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        let (mut any_high, mut too_long) = (Lit::FALSE, Lit::FALSE);
        for (&high, &low) in a.iter().rev().zip(&b[b.len().min(1)..]) {
            any_high = self.or(any_high, high);
            let pair = self.and(any_high, low);
            too_long = self.or(too_long, pair);
        }
        too_long
    }

    /// Where the lengths of the operands leave it open, one more bit of the product decides.
    pub fn multiply_overflows(&mut self, a: &[Lit], b: &[Lit], signed: bool) -> Lit {
        let width = a.len();
        let extend =
            |word: &[Lit]| resized(word, width + 1, if signed { sign(word) } else { Lit::FALSE });
        let product = self.multiply(&extend(a), &extend(b));
        if !signed {
            let too_long = self.product_is_too_long(a, b);
            return self.or(too_long, product[width]);
        }
        let [a, b] = [a, b].map(|word| {
            word[..width - 1].iter().map(|&bit| self.xor(bit, sign(word))).collect::<Word>()
        });
        let (too_long, sign_lost) =
            (self.product_is_too_long(&a, &b), self.xor(product[width], product[width - 1]));
        self.or(too_long, sign_lost)
    }

    /// The unsigned quotient and remainder, by long division.
    pub fn divide(&mut self, a: &[Lit], b: &[Lit]) -> (Word, Word) {
        let width = a.len();
        let not_b = complement(b);
        // A divisor that cannot be zero keeps the remainder as short as itself.
        let longest = match b.iter().rposition(|&bit| bit != Lit::FALSE) {
            Some(top) if b.contains(&Lit::TRUE) => top + 1,
            _ => width,
        };
        let (mut quotient, mut remainder) = (vec![Lit::FALSE; width], Word::new());
        for position in (0..width).rev() {
            remainder.insert(0, a[position]);
            let mut difference = remainder.clone();
            let no_borrow = self.add_to(&mut difference, &not_b, Lit::TRUE);
            let short_enough = self.all(&not_b[remainder.len()..]);
            quotient[position] = self.and(no_borrow, short_enough);
            remainder.truncate(longest);
            remainder = self.choose(quotient[position], &difference, &remainder);
        }
        (quotient, resized(&remainder, width, Lit::FALSE))
    }

    pub fn shift_right(&mut self, a: &[Lit], amount: &[Lit], fill: Lit) -> Word {
        let width = a.len();
        let (stages, excess) = amount.split_at(width.next_power_of_two().ilog2() as usize);
        let mut word = a.to_vec();
        for (stage, &bit) in stages.iter().enumerate() {
            word = self.choose(bit, &resized(&word[1 << stage..], width, fill), &word);
        }
        let in_range = self.all(&complement(excess));
        self.choose(in_range, &word, &vec![fill; width])
    }

    /// The number of set bits, in as few bits as it needs.
    pub fn count_ones(&mut self, a: &[Lit]) -> Word {
        if a.len() == 1 {
            return a.to_vec();
        }
        let (low, high) = a.split_at(a.len() / 2);
        let width = a.len().ilog2() as usize + 1;
        let [low, high] =
            [low, high].map(|half| resized(&self.count_ones(half), width, Lit::FALSE));
        self.add(&low, &high, Lit::FALSE)
    }

    /// The number of trailing zeros, in as few bits as it needs.
    pub fn count_trailing_zeros(&mut self, a: &[Lit]) -> Word {
        let mut count = vec![Lit::FALSE; a.len().ilog2() as usize + 1];
        let mut none_yet = Lit::TRUE;
        for (position, &bit) in a.iter().chain(&[Lit::TRUE]).enumerate() {
            let first = self.and(none_yet, bit);
            none_yet = self.and(none_yet, !bit);
            for (_, digit) in
                count.iter_mut().enumerate().filter(|(index, _)| position >> index & 1 == 1)
            {
                *digit = self.or(*digit, first);
            }
        }
        count
    }
}
