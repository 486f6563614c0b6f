//! The front page.

use leptos::prelude::*;
use safelab_experiment::LabSpec;

use crate::{asset, browser, catalogue};

#[component]
pub fn Gallery() -> impl IntoView {
    browser::set_state("done");
    document().set_title("safelab");
    view! {
        <main class="gallery">
            <h1>"Run the paper. Then question it."</h1>
            <p class="lede">
                "Recent research on safe machine learning, rebuilt small enough to run in this tab. "
                "Drag a constraint, and watch what the method does about it."
            </p>
            <ul class="cards">{catalogue().iter().map(|spec| card(spec)).collect_view()}</ul>
            <ul class="promises">
                <li><h2>"Every result is a link"</h2><p>"Send it to a friend. Their browser recomputes it, and says whether the numbers match yours bit for bit."</p></li>
                <li><h2>"Every claim is tested"</h2><p>"Each lab states what its paper claims and gives a live verdict over seeds, also when the verdict is no."</p></li>
                <li><h2>"Small, and says so"</h2><p>"These are reconstructions at teaching size. A verdict is about them, not about the authors' own experiments."</p></li>
            </ul>
        </main>
    }
}

fn card(spec: &'static LabSpec) -> impl IntoView {
    let picture = |theme: &str| asset(&format!("{}-{theme}.svg", spec.id));
    view! {
        <li>
            <a href=format!("#/{}", spec.id)>
                <picture>
                    <source srcset=picture("dark") media="(prefers-color-scheme: dark)" />
                    <img src=picture("light") alt="" />
                </picture>
                <h2>{spec.title.as_str()}</h2>
                <p>{spec.question.as_str()}</p>
            </a>
        </li>
    }
}
