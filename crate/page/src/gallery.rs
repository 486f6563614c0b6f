//! The front page.

use leptos::prelude::*;

use crate::{asset, browser, catalogue};

/// After the three headline labs.
const INSPECTOR_PLACE: usize = 3;

#[component]
pub fn Gallery() -> impl IntoView {
    browser::set_state("done");
    document().set_title("safelab");
    let mut cards: Vec<_> =
        catalogue().iter().map(|spec| card(&spec.id, &spec.title, &spec.question)).collect();
    let inspector = "Drop a benchmark's files. Where did the model fail, and is the score right?";
    cards.insert(INSPECTOR_PLACE, card("inspect", "Benchmark inspection", inspector));
    view! {
        <main class="gallery">
            <h1>"Run the paper. Then question it."</h1>
            <p class="lede">
                "Recent research on safe machine learning, rebuilt small enough to run in this tab. "
                "Drag a constraint, and watch what the method does about it."
            </p>
            <ul class="cards">{cards}</ul>
            <ul class="promises">
                <li><h2>"Every result is a link"</h2><p>"Send it to a friend. Their browser recomputes it, and says whether the numbers match yours bit for bit."</p></li>
                <li><h2>"Every claim is tested"</h2><p>"Each lab states what its paper claims and gives a live verdict over seeds, also when the verdict is no. " <a href="#/claims">"See the claims board."</a></p></li>
                <li><h2>"Made for teaching"</h2><p>"Students predict, run and hand back a link. Any figure can go in your slides. " <a href="#/lessons">"Take or write a lesson."</a></p></li>
                <li><h2>"Small, and says so"</h2><p>"These are reconstructions at teaching size. A verdict is about them, not about the authors' own experiments."</p></li>
            </ul>
        </main>
    }
}

fn card(id: &'static str, title: &'static str, question: &'static str) -> impl IntoView {
    let picture = |theme: &str| asset(&format!("{id}-{theme}.svg"));
    view! {
        <li>
            <a href=format!("#/{id}")>
                <picture>
                    <source srcset=picture("dark") media="(prefers-color-scheme: dark)" />
                    <img src=picture("light") alt="" />
                </picture>
                <h2>{title}</h2>
                <p>{question}</p>
            </a>
        </li>
    }
}
