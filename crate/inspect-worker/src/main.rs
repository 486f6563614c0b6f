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
/// An archive's entries, in order of name, come from a few places in turn.
const KEPT_BLOCKS: usize = 8;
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

struct Block {
    file: usize,
    start: u64,
    bytes: Vec<u8>,
}

struct CachedFile {
    file: BrowserFile,
    number: usize,
    size: u64,
    /// The blocks last used, of any file, the newest first.
    blocks: Rc<RefCell<Vec<Block>>>,
}

impl CachedFile {
    fn read_block(&self, start: u64, end: u64) -> io::Result<Block> {
        let end = end.min(self.size);
        match self.file.read(start as f64, end as f64) {
            Ok(bytes) if bytes.len() as u64 == end - start => Ok(Block { file: self.number, start, bytes }),
            other => {
                let cause = other.err().and_then(|cause| cause.as_string());
                Err(io::Error::other(cause.unwrap_or("it has changed or moved since it was chosen".into())))
            }
        }
    }
}

impl Source for CachedFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let (mut blocks, end) = (self.blocks.borrow_mut(), offset + buffer.len() as u64);
        let mut take = |reach: u64| {
            let reaches = |block: &Block| {
                block.start <= offset && end <= block.start + block.bytes.len() as u64 + reach
            };
            let place = blocks.iter().position(|block| block.file == self.number && reaches(block))?;
            Some(blocks.remove(place))
        };
        let block = match take(0) {
            Some(block) => block,
            // Only a reader that is moving forwards gains from a large block, and it is done with its last one.
            None if take(BLOCK_BYTES).is_some() => self.read_block(offset, end.max(offset + BLOCK_BYTES))?,
            None => self.read_block(offset, end.max(offset + BLOCK_BYTES / 32))?,
        };
        buffer.copy_from_slice(&block.bytes[(offset - block.start) as usize..][..buffer.len()]);
        blocks.truncate(KEPT_BLOCKS - 1);
        if block.bytes.len() as u64 <= BLOCK_BYTES {
            blocks.insert(0, block);
        }
        Ok(())
    }
}

#[wasm_bindgen]
pub struct Inspector {
    session: Session,
    blocks: Rc<RefCell<Vec<Block>>>,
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
        Ok(Self { session, blocks: Rc::default(), files: 0 })
    }

    /// `progress` gets the share that is read and, once, an encoded reply with the first rows.
    pub fn load(&mut self, link: &str, files: Vec<BrowserFile>, progress: &Function) -> Result<(), JsError> {
        let view = View::parse(link)?.narrowed(&[]);
        let input = |file: BrowserFile| {
            self.files += 1;
            Input::new(
                &file.path(),
                CachedFile {
                    size: file.size() as u64,
                    file,
                    number: self.files,
                    blocks: self.blocks.clone(),
                },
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
