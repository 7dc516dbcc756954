//! One part of a run that several machines share.

#[derive(Clone, Copy, Debug)]
pub struct Shard {
    /// From 0.
    index: usize,
    count: usize,
}

impl Shard {
    /// Items are dealt out in turn, since hard ones tend to be neighbours.
    pub fn holds(self, item: usize) -> bool {
        item % self.count == self.index
    }
}

impl std::str::FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text
            .split_once('/')
            .and_then(|(number, count)| Some((number.parse().ok()?, count.parse().ok()?)));
        match numbers {
            Some((number @ 1.., count)) if number <= count => Ok(Self { index: number - 1, count }),
            _ => Err("expected I/N with I from 1 to N, such as 2/8"),
        }
    }
}
