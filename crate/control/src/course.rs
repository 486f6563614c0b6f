//! Long training as a chain of stages, several chains at a time.

use safelab_engine::{Run, Stage};
use safelab_experiment::Error;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// All that one training depends on, and how to take it a round further.
pub trait Course: Serialize {
    type Round: Stage;
    /// What has been learned so far. The last one is cached, so it should drop what only training needs.
    type Progress: Serialize + DeserializeOwned;

    fn begin(&self) -> Self::Progress;

    /// `None` once it has finished or diverged.
    fn next(&self, progress: &Self::Progress) -> Option<Self::Round>;

    fn absorb(&self, progress: &mut Self::Progress, output: <Self::Round as Stage>::Output);
}

/// Sees every course that has begun, in order, after each round.
pub type Watch<'a, P> = &'a dyn Fn(&[Option<P>]);

/// Finishes every course. The first `leading` ones are those that scenes also ask for: they go first,
/// in step with any scene, and are kept in the cache while the others pass through it.
pub async fn train<C: Course>(
    run: &Run<'_>,
    courses: &[C],
    leading: usize,
    watch: Watch<'_, C::Progress>,
) -> Result<Vec<C::Progress>, Error> {
    let name = std::any::type_name::<C>();
    let mut all: Vec<Option<C::Progress>> = Vec::new();
    for course in courses {
        all.push(run.recall(name, course)?);
    }
    let missing: Vec<usize> = (0..courses.len()).filter(|&index| all[index].is_none()).collect();
    let first = missing.iter().filter(|&&index| index < leading).count();
    let (first_wave, later) = missing.split_at(first.next_multiple_of(run.workers()).min(missing.len()));
    for wave in [first_wave].into_iter().chain(later.chunks(run.workers())) {
        wave.iter().for_each(|&index| all[index] = Some(courses[index].begin()));
        loop {
            let next = |&index: &usize| Some((index, courses[index].next(all[index].as_ref()?)?));
            let (active, rounds): (Vec<usize>, Vec<C::Round>) = wave.iter().filter_map(next).unzip();
            let outputs = match active.first() {
                None => break,
                Some(&index) if index < leading => run.shared_stages(name, rounds).await?,
                Some(_) => run.stages(rounds).await?,
            };
            for (index, output) in active.into_iter().zip(outputs) {
                courses[index].absorb(all[index].as_mut().expect("the wave has begun"), output);
            }
            watch(&all);
        }
        for index in wave.iter().copied().chain(0..leading) {
            keep(run, name, &courses[index], &mut all[index]).await?;
        }
    }
    for index in missing.into_iter().rev() {
        keep(run, name, &courses[index], &mut all[index]).await?;
    }
    Ok(all.into_iter().flatten().collect())
}

/// Makes a finished course the newest entry in the cache.
async fn keep<C: Course>(
    run: &Run<'_>,
    name: &str,
    course: &C,
    slot: &mut Option<C::Progress>,
) -> Result<(), Error> {
    let finished = slot.take().expect("the course has finished");
    *slot = Some(run.remember(name, course, async { Ok(finished) }).await?);
    Ok(())
}
