//! The Recipe screen in the real window.
