//! The inspector inside a lesson. It is a page of its own, so it is framed.

use leptos::prelude::*;
use safelab_experiment::Error;
use safelab_lesson::Inspection;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;

use crate::lesson::{Place, Predictions};
use crate::panel::{after_prediction, outcome};
use crate::{alert, state};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = safelab, catch)]
    async fn run(link: &str) -> Result<JsValue, JsValue>;
}

async fn compare(inspection: &Inspection, guess: &str) -> Result<(String, bool), Error> {
    let json = run(&inspection.link).await.and_then(|report| js_sys::JSON::stringify(&report));
    let report = json.ok().and_then(|json| serde_json::from_str(&String::from(json)).ok());
    inspection.compare(&report.ok_or_else(|| Error::Internal("the inspector could not run".into()))?, guess)
}

pub fn view(inspection: Inspection, place: Place, predictions: Predictions) -> impl IntoView {
    let question = inspection.question.clone().map(|question| {
        let options = question.subject.options(None);
        (question, options)
    });
    after_prediction(question, place, predictions, move |guess| {
        let (found, address) = (RwSignal::new(None), format!("#/{}", inspection.link));
        if inspection.question.is_some() {
            state::report(move || if found.read().is_some() { "done" } else { "running" });
            let (inspection, guess) = (inspection.clone(), guess.clone());
            spawn_local(async move { _ = found.try_set(Some(compare(&inspection, &guess).await)) });
        }
        let shown = move |found| match found {
            Ok(found) => outcome(&guess, found).into_any(),
            Err(error) => alert(error).into_any(),
        };
        view! {
            {move || found.get().map(&shown)}
            <div class="excerpt">
                // A browser refuses a frame whose address is the page's own but for the fragment.
                <iframe class="inspector" title="The benchmark inspector" name="framed" src=format!("?{address}")></iframe>
                <p class="help"><a href=address target="_blank">"Open in a tab of its own"</a></p>
            </div>
        }
        .into_any()
    })
}
