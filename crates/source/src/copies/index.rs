//! Who has each feature, and what it weighs: the fewer have it, the more.

use foldhash::HashSet;
use rayon::prelude::*;

use super::Work;
use super::course::CourseCode;
use super::features::{Feature, PerView, View, features};
use super::tokens::Tokens;

/// In a smaller class, a majority may be one copy.
pub const MIN_MAJORITY: usize = 5;

/// It leaves out the features of the course's code, and sets aside those that most of the class has.
pub struct Index {
    /// Sorted by feature.
    pub shared: Vec<SharedFeature>,
    /// The works that have each of `shared`, one feature after the other.
    holders: Vec<u32>,
    /// For each work, the positions in `shared` of its features that count in a similarity.
    pub shared_of_work: Vec<Vec<u32>>,
    /// For each work, the weight of all its features, shared or not.
    pub weights_of_work: Vec<PerView>,
    /// The features that most of the class has.
    pub common: HashSet<Feature>,
    /// For each work, how many of those it has.
    pub common_counts: Vec<usize>,
    /// For each work, its features of [`View::Uses`], whether common or not.
    pub uses_of_work: Vec<Vec<Feature>>,
}

/// A feature that several works have.
pub struct SharedFeature {
    pub feature: Feature,
    pub weight: f32,
    /// A position in `Index::holders`.
    first_holder: u32,
    pub holder_count: u32,
}

/// A feature and a work that has it. A class has millions, which sort fastest as one number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Posting(u64);

impl Posting {
    fn new(feature: Feature, work: usize) -> Self {
        Self(u64::from(feature.0) << 32 | work as u64)
    }

    fn feature(self) -> Feature {
        Feature((self.0 >> 32) as u32)
    }

    fn work(self) -> usize {
        self.0 as u32 as usize
    }
}

impl Index {
    pub fn new(works: &[Work], course: &CourseCode) -> Self {
        let class = ClassSize::of(works);
        let weights: Vec<f32> = (0..=class.all).map(|count| class.weight(count)).collect();
        let mut index = Self {
            shared: Vec::new(),
            holders: Vec::new(),
            shared_of_work: vec![Vec::new(); works.len()],
            weights_of_work: vec![PerView::default(); works.len()],
            common: HashSet::default(),
            common_counts: vec![0; works.len()],
            uses_of_work: vec![Vec::new(); works.len()],
        };
        let postings = sorted_postings(works, course);
        for of_feature in postings.chunk_by(|one, next| one.feature() == next.feature()) {
            let feature = of_feature[0].feature();
            if feature.view() == View::Uses as usize {
                for posting in of_feature {
                    index.uses_of_work[posting.work()].push(feature);
                }
            }
            if class.most_have(of_feature, works) {
                index.common.insert(feature);
                for posting in of_feature {
                    index.common_counts[posting.work()] += 1;
                }
            } else {
                index.add(of_feature, weights[of_feature.len()]);
            }
        }
        index
    }

    /// Takes all the postings of one feature.
    fn add(&mut self, postings: &[Posting], weight: f32) {
        let feature = postings[0].feature();
        let is_shared = postings.len() > 1;
        if feature.is_scored() {
            for posting in postings {
                self.weights_of_work[posting.work()][feature.view()] += weight;
                if is_shared {
                    self.shared_of_work[posting.work()].push(self.shared.len() as u32);
                }
            }
        }
        if is_shared {
            self.shared.push(SharedFeature {
                feature,
                weight,
                first_holder: self.holders.len() as u32,
                holder_count: postings.len() as u32,
            });
            let works = postings.iter().map(|posting| posting.work() as u32);
            self.holders.extend(works);
        }
    }

    pub fn work_count(&self) -> usize {
        self.shared_of_work.len()
    }

    pub(crate) fn holders_of(&self, shared: &SharedFeature) -> &[u32] {
        &self.holders[shared.first_holder as usize..][..shared.holder_count as usize]
    }

    pub fn find(&self, feature: Feature) -> Option<&SharedFeature> {
        let position = self.shared.binary_search_by_key(&feature, |it| it.feature);
        Some(&self.shared[position.ok()?])
    }

    pub(crate) fn total_weight(&self, work: usize) -> f32 {
        self.weights_of_work[work].iter().sum()
    }
}

fn sorted_postings(works: &[Work], course: &CourseCode) -> Vec<Posting> {
    let postings_of = |(position, work): (usize, &Work)| {
        features(&Tokens::of(&work.files), &course.names)
            .into_iter()
            .filter(|feature| !course.features.contains(feature))
            .map(move |feature| Posting::new(feature, position))
    };
    let numbered = works.par_iter().enumerate();
    let mut postings: Vec<Posting> = numbered.flat_map_iter(postings_of).collect();
    postings.par_sort_unstable();
    postings
}

/// How many works have any source.
struct ClassSize {
    all: usize,
    this_year: usize,
}

impl ClassSize {
    fn of(works: &[Work]) -> Self {
        let with_source = || works.iter().filter(|work| work.has_source());
        Self {
            all: with_source().count(),
            this_year: with_source().filter(|work| !work.is_earlier).count(),
        }
    }

    /// The inverse document frequency, scaled so that a feature of one or two works weighs 1.
    fn weight(&self, holder_count: usize) -> f32 {
        let rarity = |count: usize| ((self.all + 1) as f32 / count.max(2) as f32).ln();
        rarity(holder_count) / rarity(2)
    }

    /// Whether most of all works have a feature, or most of this year's.
    fn most_have(&self, postings: &[Posting], works: &[Work]) -> bool {
        if is_majority(postings.len(), self.all) {
            return true;
        }
        // The first test only saves the counting.
        let of_this_year = postings.iter().filter(|it| !works[it.work()].is_earlier);
        is_majority(postings.len(), self.this_year)
            && is_majority(of_this_year.count(), self.this_year)
    }
}

fn is_majority(some: usize, all: usize) -> bool {
    some >= MIN_MAJORITY && some > all * 2 / 3
}
