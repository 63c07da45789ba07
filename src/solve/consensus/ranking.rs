//! The best few hypotheses so far.

/// Models by rising cost.
pub struct Ranking<M> {
    entries: Vec<(f64, M)>,
    places: usize,
}

impl<M> Ranking<M> {
    pub fn new(places: usize) -> Self {
        Self { entries: Vec::with_capacity(places + 1), places }
    }

    /// The highest cost that still earns a place.
    #[inline]
    pub fn bar(&self) -> f64 {
        self.entries.get(self.places - 1).map_or(f64::INFINITY, |last| last.0.next_down())
    }

    #[inline]
    pub fn offer(&mut self, cost: f64, model: M) {
        if cost <= self.bar() {
            let place = self.entries.partition_point(|entry| entry.0 <= cost);
            self.entries.insert(place, (cost, model));
            self.entries.truncate(self.places);
        }
    }

    pub fn into_entries(self) -> impl Iterator<Item = (f64, M)> {
        self.entries.into_iter()
    }

    pub fn into_models(self) -> impl Iterator<Item = M> {
        self.into_entries().map(|entry| entry.1)
    }
}
