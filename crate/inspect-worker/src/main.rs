//! The inspector's compute module: holds the open files, and answers the page. `www/inspect/worker.js` drives it.

use std::cell::RefCell;
use std::io;
use std::rc::Rc;

use js_sys::Function;
use safelab_inspect::screen::Request;
use safelab_inspect::{Input, Session, Source, View, samples};
use wasm_bindgen::prelude::*;

/// A read from a browser's file costs about a millisecond however small it is, so small ones share a block.
const BLOCK_BYTES: u64 = 4 << 20;
const PREVIEW_ROWS: usize = 40;

#[wasm_bindgen]
extern "C" {
    pub type BrowserFile;
    #[wasm_bindgen(method, getter)]
    fn path(this: &BrowserFile) -> String;
    #[wasm_bindgen(method, getter)]
    fn size(this: &BrowserFile) -> f64;
    #[wasm_bindgen(method, catch)]
    fn read(this: &BrowserFile, start: f64, end: f64) -> Result<Vec<u8>, JsValue>;
}

/// The last block read from any file.
#[derive(Default)]
struct Block {
    file: Option<usize>,
    start: u64,
    bytes: Vec<u8>,
}

struct CachedFile {
    file: BrowserFile,
    number: usize,
    size: u64,
    block: Rc<RefCell<Block>>,
}

impl Source for CachedFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let (mut block, end) = (self.block.borrow_mut(), offset + buffer.len() as u64);
        let block_end = block.start + block.bytes.len() as u64;
        let is_same_file = block.file == Some(self.number);
        if !is_same_file || offset < block.start || end > block_end {
            // Only a reader that is moving forwards gains from a large block.
            let is_onward = is_same_file && (block.start..block_end + BLOCK_BYTES).contains(&offset);
            let last =
                end.max(offset + if is_onward { BLOCK_BYTES } else { BLOCK_BYTES / 32 }).min(self.size);
            let moved = || "it has changed or moved since it was chosen".to_owned();
            let bytes = match self.file.read(offset as f64, last as f64) {
                Ok(bytes) if bytes.len() as u64 == last - offset => bytes,
                other => {
                    let cause = other.err().and_then(|cause| cause.as_string());
                    return Err(io::Error::other(cause.unwrap_or_else(moved)));
                }
            };
            *block = Block { file: Some(self.number), start: offset, bytes };
        }
        buffer.copy_from_slice(&block.bytes[(offset - block.start) as usize..][..buffer.len()]);
        Ok(())
    }
}

#[wasm_bindgen]
pub struct Inspector {
    session: Session,
    block: Rc<RefCell<Block>>,
    files: usize,
}

#[wasm_bindgen]
impl Inspector {
    /// Opens the link's sample, if it names one.
    #[wasm_bindgen(constructor)]
    pub fn new(link: &str) -> Result<Self, JsError> {
        let view = View::parse(link)?;
        let mut session = Session::new(&view);
        if !view.get("sample").is_empty() {
            session.load(samples::inputs(view.get("sample"))?, &mut |_, _| ());
        }
        Ok(Self { session, block: Rc::default(), files: 0 })
    }

    /// `progress` gets the share that is read and, once, an encoded reply with the first rows.
    pub fn load(&mut self, link: &str, files: Vec<BrowserFile>, progress: &Function) -> Result<(), JsError> {
        let view = View::parse(link)?.narrowed(&[]);
        let input = |file: BrowserFile| {
            self.files += 1;
            Input::new(
                &file.path(),
                CachedFile { size: file.size() as u64, file, number: self.files, block: self.block.clone() },
            )
        };
        let (inputs, mut has_previewed) = (files.into_iter().map(input).collect(), false);
        self.session.load(inputs, &mut |session, share| {
            let preview = (!has_previewed)
                .then(|| session.answer(&view, &Request::Rows { start: 0, count: PREVIEW_ROWS }));
            let preview = preview.and_then(|reply| postcard::to_stdvec(&reply).ok());
            has_previewed = true;
            _ = progress.call2(&JsValue::NULL, &share.into(), &preview.into());
        });
        Ok(())
    }

    /// Takes an encoded view and request, and gives an encoded reply.
    pub fn answer(&mut self, question: &[u8]) -> Result<Vec<u8>, JsError> {
        let (view, request): (View, Request) = postcard::from_bytes(question)?;
        Ok(postcard::to_stdvec(&self.session.answer(&view, &request))?)
    }

    /// As JSON.
    pub fn report(&mut self, link: &str) -> Result<String, JsError> {
        Ok(serde_json::to_string(&self.session.report(&View::parse(link)?)?)?)
    }
}

fn main() {
    console_error_panic_hook::set_once();
}
