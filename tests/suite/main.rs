//! Tests of the built command. They are one program, so that they link once and share the cores.

mod support;
