//! What an agent's steps add up to. The agent labs and the inspector both judge traces with this code.

pub mod loops;
pub mod resources;
pub mod timeline;
