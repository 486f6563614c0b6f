//! `#/mark`: reruns a class's links.

use leptos::prelude::*;
use safelab_experiment::Error;
use safelab_lesson::{Lesson, Marks};
use safelab_page::catalogue;
use safelab_page::figure::table;
use safelab_page::host::host;

use crate::batch::Batch;
use crate::source::{Source, TextFile};
use crate::{alert, refused, title};

pub fn page(source: Source) -> AnyView {
    let no_homework = || Error::Input("this lesson sets no homework".into());
    let parsed = Lesson::parse(&source.text, catalogue());
    let (name, homework) = match parsed
        .and_then(|lesson| Ok((lesson.title.clone(), lesson.homework().cloned().ok_or_else(no_homework)?)))
    {
        Ok(found) => found,
        Err(error) => return refused(error),
    };
    title("Mark homework");
    let (class, marks, problem, batch) =
        (RwSignal::new(String::new()), RwSignal::new(None::<Marks>), RwSignal::new(None), Batch::new());
    let mark = move |_| {
        let start = |read: Marks| {
            let jobs = read
                .rows
                .iter()
                .enumerate()
                .filter_map(|(row, marked)| Some((row, marked.experiment.clone().ok()?)))
                .collect();
            marks.set(Some(read));
            // Impatient, so that one student's settings cannot hold up the class for hours.
            batch.start(jobs, false, move |row, result| {
                marks.write().iter_mut().zip([result]).for_each(|(marks, result)| marks.record(row, result))
            });
        };
        problem.set(Marks::read(&homework, &class.read(), catalogue()).map(start).err());
    };
    let opened =
        Callback::new(move |read: Result<String, Error>| problem.set(read.map(|read| class.set(read)).err()));
    let export = move |_| {
        marks
            .read()
            .iter()
            .for_each(|marks| host().download("marks.csv", "text/csv", &format!("\u{FEFF}{}", marks.csv())))
    };
    view! {
        <main class="tool">
            <h1>"Mark “" {name} "”"</h1>
            <p class="caveat">"Each link is checked against that student's own problem, then rerun here. What a link says about its results is not trusted."</p>
            <textarea rows="6" wrap="off" aria-label="The class's links" placeholder="Paste the links, or rows of a spreadsheet that hold them" bind:value=class></textarea>
            <div class="buttons">
                <button class="primary" on:click=mark>"Mark"</button>
                <TextFile label="Open a CSV…" opened />
                <button disabled=move || marks.read().is_none() || batch.is_running() on:click=export>"Download marks"</button>
                {batch.view()}
            </div>
            {move || problem.get().map(alert)}
            <div class="marks">{move || marks.read().as_ref().map(|marks| table(marks.table()))}</div>
        </main>
    }
    .into_any()
}
