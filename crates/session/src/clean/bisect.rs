//! Finds the few bad items among many, with few trials.

use afterpass_protocol::Result;

pub enum Answer<Why> {
    Yes,
    No(Why),
    /// Leaves the items that are still untried neither kept nor dropped.
    Stop,
}

pub struct Sifted<T, Why> {
    pub kept: Vec<T>,
    pub dropped: Vec<(T, Why)>,
    pub stopped: bool,
}

/// Adds to `kept` as many `items` as `trial` allows: all at once, else half by half. `trial` sees
/// what is kept so far followed by the items in question, so its last `Yes` was for the result.
pub fn sift<T: Copy, Why>(
    kept: Vec<T>,
    items: &[T],
    mut trial: impl FnMut(&[T]) -> Result<Answer<Why>>,
) -> Result<Sifted<T, Why>> {
    let mut sifted = Sifted { kept, dropped: Vec::new(), stopped: false };
    let mut groups = if items.is_empty() { Vec::new() } else { vec![items] };
    while let Some(group) = groups.pop() {
        match (trial(&[&sifted.kept, group].concat())?, group) {
            (Answer::Yes, _) => sifted.kept.extend(group),
            (Answer::No(why), [item]) => sifted.dropped.push((*item, why)),
            (Answer::No(_), _) => {
                let (first, second) = group.split_at(group.len() / 2);
                groups.extend([second, first]);
            }
            (Answer::Stop, _) => return Ok(Sifted { stopped: true, ..sifted }),
        }
    }
    Ok(sifted)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is dropped of `0..count`, and the number of trials.
    fn dropped(count: u32, fails: impl Fn(&[u32]) -> bool) -> (Vec<u32>, u32) {
        let (items, mut trials) = (Vec::from_iter(0..count), 0);
        let sifted = sift(Vec::new(), &items, |chosen| {
            trials += 1;
            Ok(if fails(chosen) { Answer::No(()) } else { Answer::Yes })
        });
        let Sifted { kept, dropped, .. } = sifted.unwrap();
        assert_eq!(kept.len() + dropped.len(), items.len());
        (dropped.into_iter().map(|(item, ())| item).collect(), trials)
    }

    #[test]
    fn exactly_the_bad_items_are_dropped() {
        for bits in 0..128_u32 {
            let bad = Vec::from_iter((0..7).filter(|item| bits >> item & 1 == 1));
            assert_eq!(dropped(7, |chosen| chosen.iter().any(|item| bad.contains(item))).0, bad);
        }
    }

    #[test]
    fn trials_grow_with_the_logarithm() {
        assert_eq!(dropped(0, |_| false).1, 0);
        assert_eq!(dropped(64, |_| false).1, 1);
        assert_eq!(dropped(64, |chosen| chosen.contains(&41)), (vec![41], 13));
    }

    #[test]
    fn of_two_that_only_fail_together_one_stays() {
        assert_eq!(dropped(6, |chosen| chosen.contains(&1) && chosen.contains(&4)).0, [4]);
    }
}
