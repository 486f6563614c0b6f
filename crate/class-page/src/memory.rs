//! A student's work in a lesson, kept for the life of the tab: phones often reload one that was in the background.

use leptos::prelude::*;

/// The lesson that is being taken. Without one, nothing is kept.
#[derive(Clone)]
pub struct Taking(pub String);

/// Text that starts as it was last left. Where storage is blocked, it starts empty.
pub fn remembered(name: &str) -> RwSignal<String> {
    let storage = || window().session_storage().ok().flatten();
    let key = use_context::<Taking>().map(|Taking(lesson)| format!("safelab {name} {lesson}"));
    let text = RwSignal::new(key.as_ref().and_then(|key| storage()?.get_item(key).ok()?).unwrap_or_default());
    Effect::new(move |_| storage()?.set_item(key.as_ref()?, &text.read()).ok());
    text
}
